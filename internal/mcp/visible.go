package mcp

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/session"
	"reins/store"
)

// visible is the project's sessions, and the caller's own wherever that started. It lasts for one
// call, and reads only the sessions that the call asks about.
type visible struct {
	ctx    context.Context
	origin *server
	// self is the caller's session, or zero.
	self     event.SessionKey
	unlogged []event.Session
	// read has the sessions that were looked up, with the zero value for one that is not in the archive.
	read      map[event.SessionKey]event.Session
	trees     []session.Tree
	inProject map[string]bool
	// fault is the first read that failed, which fails the call. Until then that session is hidden.
	fault error
}

func newVisible(ctx context.Context, s *server, unlogged []event.Session) *visible {
	v := &visible{ctx: ctx, origin: s, unlogged: unlogged, read: map[event.SessionKey]event.Session{}, inProject: map[string]bool{}}
	for _, s := range unlogged {
		v.read[s.Key] = s
	}
	return v
}

func (v *visible) note(err error) { v.fault = cmp.Or(v.fault, err) }

func (v *visible) holds(dir string) bool {
	if _, known := v.inProject[dir]; !known {
		v.inProject[dir] = v.origin.options.All || v.origin.project.holds(dir)
	}
	return v.inProject[dir]
}

func (v *visible) admits(s event.Session) bool {
	return !s.Key.IsZero() && (s.Key == v.self || v.holds(s.Cwd))
}

func (v *visible) admitted(sessions []event.Session, err error) []event.Session {
	v.note(err)
	return slices.DeleteFunc(sessions, func(s event.Session) bool { return !v.admits(s) })
}

func (v *visible) get(key event.SessionKey) (_ event.Session, found bool) {
	s, known := v.read[key]
	if !known {
		var err error
		s, err = v.origin.Sessions.Get(v.ctx, key)
		if !errors.Is(err, store.ErrNotFound) {
			v.note(err)
		}
		if err != nil || s.LastSeq == 0 {
			s = event.Session{}
		}
		v.read[key] = s
	}
	if !v.admits(s) {
		return event.Session{}, false
	}
	return s, true
}

// session returns the zero value for one that is hidden.
func (v *visible) session(key event.SessionKey) event.Session {
	s, _ := v.get(key)
	return s
}

func (v *visible) hides(s event.Session) bool { return v.session(s.Key).Key.IsZero() }

func (v *visible) root(key event.SessionKey) event.Session { return v.treeOf(key).Root(v.session(key)) }

// treeOf returns a session's family.
func (v *visible) treeOf(key event.SessionKey) session.Tree {
	for _, tree := range v.trees {
		if _, found := tree.Get(key); found {
			return tree
		}
	}
	v.trees = append(v.trees, session.NewTree(slices.Collect(v.around([]event.SessionKey{key}))))
	return v.trees[len(v.trees)-1]
}

// named returns the sessions that a name fits, the latest to start first.
func (v *visible) named(name string) []event.Session {
	filters := []store.SessionFilter{{IDPrefix: name}}
	if agent, id, found := strings.Cut(name, ":"); found {
		filters = append(filters, store.SessionFilter{Agent: event.Agent(agent), IDPrefix: id})
	}
	sessions := v.admitted(slices.Clone(v.unlogged), nil)
	for _, filter := range filters {
		sessions = append(sessions, v.admitted(v.origin.Sessions.List(v.ctx, filter))...)
	}
	return session.Named(name, latestFirst(sessions))
}

// latestFirst orders sessions by their start, and drops repeats.
func latestFirst(sessions []event.Session) []event.Session {
	seen := map[event.SessionKey]bool{}
	sessions = slices.DeleteFunc(sessions, func(s event.Session) (repeat bool) {
		repeat, seen[s.Key] = seen[s.Key], true
		return repeat
	})
	slices.SortFunc(sessions, func(a, b event.Session) int { return byStart(b, a) })
	return sessions
}

// directories returns those of the project in which sessions started, or nil if all are shown.
func (v *visible) directories() []string {
	if v.origin.options.All {
		return nil
	}
	dirs, err := v.origin.Sessions.Directories(v.ctx)
	v.note(err)
	return append([]string{}, slices.DeleteFunc(dirs, func(dir string) bool { return !v.holds(dir) })...)
}

// recent yields the archive's sessions that were active since a time, the most recently active first.
func (v *visible) recent(since time.Time) iter.Seq[event.Session] {
	return func(yield func(event.Session) bool) {
		for s, err := range v.origin.Sessions.Recent(v.ctx, v.directories()) {
			v.note(err)
			if err != nil || s.UpdatedAt.Before(since) || !yield(s) {
				return
			}
		}
	}
}

// around yields some sessions with their families, the most recently active first.
func (v *visible) around(keys []event.SessionKey) iter.Seq[event.Session] {
	return slices.Values(v.admitted(v.origin.Sessions.Families(v.ctx, keys)))
}

// apart returns the sessions that the archive may not list among the project's.
func (v *visible) apart() []event.Session {
	return v.admitted(append(slices.Clone(v.unlogged), v.session(v.self)), nil)
}

func (v *visible) activeSince(since time.Time) []event.Session {
	return latestFirst(slices.AppendSeq(v.apart(), v.recent(since)))
}

// latestStarted returns at least the first count wanted sessions in the order of their start, the latest first.
// It stops reading candidates once they were last active before all of those began.
func (v *visible) latestStarted(candidates iter.Seq[event.Session], wanted func(event.Session) bool, count int) []event.Session {
	latest := latestFirst(slices.DeleteFunc(v.apart(), func(s event.Session) bool { return !wanted(s) }))
	for s := range candidates {
		if len(latest) >= count && s.UpdatedAt.Before(latest[count-1].StartedAt) {
			break
		}
		at, listed := slices.BinarySearchFunc(latest, s, func(a, b event.Session) int { return byStart(b, a) })
		if !listed && at < count && wanted(s) {
			latest = slices.Insert(latest, at, s)
		}
	}
	return latest
}
