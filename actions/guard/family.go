package guard

import (
	"context"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/price"
)

// family is the sessions that share a guard, as seen from one of them.
type family struct {
	key event.SessionKey
	// members starts with the first session.
	members []event.Session
}

func (s *Service) family(ctx context.Context, key event.SessionKey) (family, error) {
	if key.IsZero() {
		return family{members: []event.Session{{}}}, nil
	}
	members, err := s.store.Sessions.Family(ctx, key)
	return family{key, members}, err
}

func (f family) find(key event.SessionKey) (event.Session, bool) {
	if at := slices.IndexFunc(f.members, func(m event.Session) bool { return m.Key == key }); at >= 0 {
		return f.members[at], true
	}
	return event.Session{}, false
}

func (f family) session() event.Session {
	session, _ := f.find(f.key)
	return session
}

// chain returns the first session and its successors.
func (f family) chain() []event.SessionKey {
	keys := []event.SessionKey{f.members[0].Key}
	for _, member := range f.members[1:] {
		if member.TopLevel() {
			keys = append(keys, member.Key)
		}
	}
	return keys
}

// crew returns the session and the subagents that work for it.
func (f family) crew() []event.Session {
	below := map[string][]event.Session{}
	for _, member := range f.members {
		if !member.TopLevel() && member.Key != f.key {
			below[member.Parent] = append(below[member.Parent], member)
		}
	}
	crew := []event.Session{f.session()}
	for i := 0; i < len(crew); i++ {
		crew = append(crew, below[crew[i].Key.ID]...)
	}
	return crew
}

// succeeded reports whether another session has taken this one's place.
func (f family) succeeded() bool {
	return slices.ContainsFunc(f.members, func(m event.Session) bool { return m.Relation.Succeeds() && m.Parent == f.key.ID })
}

func (f family) usage() event.Usage {
	var usage event.Usage
	for _, member := range f.members {
		usage.Add(member.Usage)
	}
	return usage
}

func (f family) elapsed(now time.Time) time.Duration {
	var longest time.Duration
	for _, member := range f.members {
		// A fork's copied history is older than the fork.
		if began := latest(member.StartedAt, member.Began); !began.IsZero() {
			longest = max(longest, now.Sub(began))
		}
	}
	return longest
}

func (f family) spent(prices *price.Table, now time.Time) Spent {
	usage := f.usage()
	return Spent{Cost: prices.Cost(usage), Tokens: usage.Total().Tokens.Total(), Elapsed: f.elapsed(now)}
}
