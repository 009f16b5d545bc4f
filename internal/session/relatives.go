package session

import (
	"context"
	"errors"
	"slices"

	"reins/internal/event"
	"reins/store"
)

// Archive is where sessions are read from. store.Sessions is one.
type Archive interface {
	Get(context.Context, event.SessionKey) (event.Session, error)
	GetOrLink(context.Context, event.SessionKey) (event.Session, error)
	Below(ctx context.Context, key event.SessionKey, relations ...event.Relation) ([]event.Session, error)
}

// Relatives finds a session's relatives in an archive. Unless a method says otherwise, a session
// that is not there gives store.ErrNotFound.
type Relatives struct{ archive Archive }

// RelativesIn returns the relatives in an archive.
func RelativesIn(archive Archive) Relatives { return Relatives{archive} }

func successions() []event.Relation {
	return []event.Relation{event.RelationContinuation, event.RelationReset, event.RelationRestart}
}

// WithSubagents returns a session, then its subagents, then theirs.
func (r Relatives) WithSubagents(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	s, err := r.archive.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	below, err := r.archive.Below(ctx, key, event.RelationSubagent)
	return NewTree(below).WithSubagents(s), err
}

// Chain returns the sessions that read as one history with key, oldest first: those that it
// succeeded by reset, restart or continuation, itself, and its latest line of successors.
func (r Relatives) Chain(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	chain, err := loadAncestors(ctx, r.archive.Get, key, event.Relation.Succeeds)
	if err != nil {
		return nil, err
	}
	below, err := r.archive.Below(ctx, key, successions()...)
	for tree := NewTree(below); ; {
		next := tree.below(chain[len(chain)-1], chain[0], event.Relation.Succeeds)
		if len(next) == 0 {
			return chain, err
		}
		chain = append(chain, next[len(next)-1])
	}
}

// Lineage is Tree.Lineage over the whole archive.
func (r Relatives) Lineage(ctx context.Context, key event.SessionKey, order func(a, b event.Session) int) ([]event.Session, error) {
	line, err := loadAncestors(ctx, r.archive.Get, key, anyRelation)
	if err != nil {
		return nil, err
	}
	below, err := r.archive.Below(ctx, line[0].Key)
	return NewTree(append(line, below...)).Lineage(line[len(line)-1], order), err
}

// Resets returns the sessions that led to key by resets, oldest first, and then key's own. Any of
// them may lack a log.
func (r Relatives) Resets(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	return loadAncestors(ctx, r.archive.GetOrLink, key, func(r event.Relation) bool { return r == event.RelationReset })
}

// Family returns the sessions that share a budget with key: the first one that it succeeded or
// works for, and then all of that one's successors and subagents. Any of them may lack a log, and
// then holds only its key and its parent.
func (r Relatives) Family(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	sharing := append(successions(), event.RelationSubagent)
	line, err := loadAncestors(ctx, r.archive.GetOrLink, key, func(r event.Relation) bool { return slices.Contains(sharing, r) })
	if err != nil {
		return nil, err
	}
	below, err := r.archive.Below(ctx, line[0].Key, sharing...)
	return append(line, slices.DeleteFunc(below, func(s event.Session) bool { return holds(line, s.Key) })...), err
}

func loadAncestors(ctx context.Context, get func(context.Context, event.SessionKey) (event.Session, error),
	key event.SessionKey, follow func(event.Relation) bool) ([]event.Session, error) {
	s, err := get(ctx, key)
	if err != nil {
		return nil, err
	}
	line := ancestors(s, follow, func(key event.SessionKey) (parent event.Session, found bool) {
		parent, err = get(ctx, key)
		return parent, err == nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return line, nil
	}
	return line, err
}
