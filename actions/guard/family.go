package guard

import (
	"context"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/price"
	"reins/internal/session"
)

// family is the sessions that share a guard, as seen from one of them.
type family struct {
	key event.SessionKey
	// members starts with the first session.
	members []event.Session
	tree    session.Tree
}

func (s *Service) family(ctx context.Context, key event.SessionKey) (family, error) {
	if key.IsZero() {
		return family{members: []event.Session{{}}}, nil
	}
	members, err := session.RelativesIn(s.store.Sessions).Family(ctx, key)
	return family{key, members, session.NewTree(members)}, err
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
func (f family) crew() []event.Session { return f.tree.WithSubagents(f.session()) }

// succeeded reports whether another session has taken this one's place.
func (f family) succeeded() bool { return len(f.tree.Successors(f.session())) > 0 }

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
