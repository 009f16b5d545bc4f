package store

import (
	"context"
	"errors"
	"slices"

	"reins/internal/event"
)

// Chain returns the sessions that read as one history with key, oldest first: those that it
// succeeded by reset, restart or continuation, itself, and its latest line of successors.
func (s Sessions) Chain(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	chain, err := s.ancestors(ctx, key, event.Relation.Succeeds)
	for err == nil {
		var children []event.Session
		children, err = s.Children(ctx, chain[len(chain)-1].Key)
		children = slices.DeleteFunc(children, func(child event.Session) bool {
			return !child.Relation.Succeeds() || holds(chain, child.Key)
		})
		if len(children) == 0 {
			break
		}
		chain = append(chain, children[len(children)-1])
	}
	return chain, err
}

// Lineage returns the whole family of key: its first ancestor, then every descendant of that,
// parents before their children.
func (s Sessions) Lineage(ctx context.Context, key event.SessionKey) ([]event.Session, error) {
	all := func(event.Relation) bool { return true }
	ancestors, err := s.ancestors(ctx, key, all)
	if err != nil {
		return nil, err
	}
	return s.Descendants(ctx, ancestors[0].Key, all)
}

// Descendants returns key and all that descends from it through relations that follow accepts.
func (s Sessions) Descendants(ctx context.Context, key event.SessionKey, follow func(event.Relation) bool) ([]event.Session, error) {
	root, err := s.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	family := []event.Session{root}
	for next := 0; next < len(family); next++ {
		children, err := s.Children(ctx, family[next].Key)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			// A session has one parent, so a circle can only close at the root.
			if follow(child.Relation) && child.Key != key {
				family = append(family, child)
			}
		}
	}
	return family, nil
}

// ancestors returns key last, after the ancestors that the archive has.
func (s *database) ancestors(ctx context.Context, key event.SessionKey, follow func(event.Relation) bool) ([]event.Session, error) {
	session, err := s.sessions().Get(ctx, key)
	if err != nil {
		return nil, err
	}
	line := []event.Session{session}
	for session.Parent != "" && follow(session.Relation) && !holds(line, session.ParentKey()) {
		session, err = s.sessions().Get(ctx, session.ParentKey())
		if errors.Is(err, ErrNotFound) {
			break
		} else if err != nil {
			return nil, err
		}
		line = append(line, session)
	}
	slices.Reverse(line)
	return line, nil
}

func holds(sessions []event.Session, key event.SessionKey) bool {
	return slices.ContainsFunc(sessions, func(s event.Session) bool { return s.Key == key })
}
