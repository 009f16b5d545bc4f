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
	members, err := s.store.Relatives.Family(ctx, key)
	// What another machine's sessions spend, or claim to succeed, must not move a guard here.
	members = slices.DeleteFunc(members, func(member event.Session) bool { return member.Host != "" && member.Key != key })
	return family{key, members, session.NewTree(members)}, err
}

func (f family) has(key event.SessionKey) bool {
	_, found := f.tree.Get(key)
	return found
}

func (f family) session() event.Session {
	s, _ := f.tree.Get(f.key)
	return s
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

// withSubagents returns the session and the subagents that work for it.
func (f family) withSubagents() []event.Session { return f.tree.WithSubagents(f.session()) }

// succeeded reports whether another session has taken this one's place.
func (f family) succeeded() bool { return len(f.tree.Successors(f.session())) > 0 }

func (f family) usage() event.Usage {
	var usage event.Usage
	for _, member := range f.members {
		usage.Add(member.Usage)
	}
	return usage
}

// spent measures some of the family's usage, and its time up to now.
func (f family) spent(prices *price.Table, usage event.Usage, now time.Time) Spent {
	spent := Spent{Cost: prices.Cost(usage), Tokens: usage.Total().Tokens.Total()}
	for _, member := range f.members {
		// A fork's copied history is older than the fork.
		if began := latest(member.StartedAt, member.Began); !began.IsZero() {
			spent.Elapsed = max(spent.Elapsed, now.Sub(began))
		}
	}
	return spent
}
