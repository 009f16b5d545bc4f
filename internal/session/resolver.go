package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/repository"
	"reins/store"
)

// Sources are what a Resolver asks.
type Sources struct {
	List func(context.Context, store.SessionFilter) ([]event.Session, error)
	// Running returns the sessions that run now, and those of them that have no log yet.
	Running func(context.Context) (running []event.SessionKey, unlogged []event.Session, _ error)
	// OfRun returns the latest session of the run that goes on in a directory.
	OfRun func(ctx context.Context, dir string) (_ event.Session, found bool)
	// Forgotten and Excludes say why a session is missing.
	Forgotten func(ctx context.Context, id string) (bool, error)
	Excludes  func(dir string) bool
}

// Resolver finds the session that the operator names.
type Resolver struct {
	// Dir is the directory that Here refers to.
	Dir     string
	sources Sources
}

// NewResolver returns a resolver for an operator who is in dir.
func NewResolver(dir string, sources Sources) Resolver { return Resolver{dir, sources} }

// Candidates returns the archived sessions that a name fits, newest first. Here fits the top-level
// sessions of this machine's directory and of its worktrees, of which it returns only the newest few.
func (r *Resolver) Candidates(ctx context.Context, name string) ([]event.Session, error) {
	if name == Here {
		const newest = 100
		if sessions, err := r.here(ctx, newest); err != nil || len(sessions) > 0 {
			return sessions, err
		}
	}
	return r.allCandidates(ctx, name)
}

func (r *Resolver) allCandidates(ctx context.Context, name string) ([]event.Session, error) {
	if name == Here {
		return r.here(ctx, 0)
	}
	for _, reading := range slices.Compact(withID(name)) {
		sessions, err := r.sources.List(ctx, store.SessionFilter{Agent: reading.Agent, IDPrefix: reading.ID, WithEmpty: true})
		if err != nil || len(sessions) > 0 {
			return preferring(r.fitting(name, sessions), func(s event.Session) bool { return s.LastSeq > 0 }), err
		}
	}
	return nil, nil
}

func (r *Resolver) here(ctx context.Context, limit int) (sessions []event.Session, _ error) {
	filters := []store.SessionFilter{{Own: true, Cwd: r.Dir}, {Own: true, Cwd: r.trueDir()}}
	if checkout := repository.Of(r.trueDir()); checkout.Repository != "" && checkout.Worktree == "" {
		filters = append(filters, store.SessionFilter{Own: true, WorktreesOf: checkout.Repository})
	}
	for _, filter := range slices.Compact(filters) {
		filter.Limit = limit
		found, err := r.sources.List(ctx, filter)
		if err != nil || limit > 0 && len(found) == limit && len(r.fitting(Here, slices.Clone(found))) == 0 {
			return nil, err // the newest that fits may lie behind so many subagents
		}
		sessions = append(sessions, found...)
	}
	slices.SortStableFunc(sessions, func(a, b event.Session) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return r.fitting(Here, sessions), nil
}

// IsHere reports whether a session started in dir, or in a worktree's copy of it. The root of a repository has all its worktrees.
func IsHere(s event.Session, dir string) bool {
	if s.Worktree != "" && (dir == s.Repository || dir == s.Repository+strings.TrimPrefix(s.Cwd, s.Worktree)) {
		return true
	}
	return dir != "" && s.Cwd == dir
}

func (r *Resolver) fitting(name string, sessions []event.Session) []event.Session {
	if name != Here {
		return fit(withID(name), sessions)
	}
	trueDir := r.trueDir()
	return slices.DeleteFunc(sessions, func(s event.Session) bool {
		return s.Host != "" || !s.TopLevel() || !IsHere(s, r.Dir) && !IsHere(s, trueDir)
	})
}

// withID leaves out the readings that have no id, so that an empty variable in a script names nothing.
func withID(name string) []event.SessionKey {
	return slices.DeleteFunc(readings(name), func(reading event.SessionKey) bool { return reading.ID == "" })
}

// trueDir is the directory without its links, which is the name that agents log.
func (r *Resolver) trueDir() string {
	if resolved, err := filepath.EvalSymlinks(r.Dir); err == nil {
		return resolved
	}
	return r.Dir
}

// Resolve returns the one session that a name means for reading. Here is the newest one.
func (r *Resolver) Resolve(ctx context.Context, name string) (event.Session, error) {
	sessions, err := r.Candidates(ctx, name)
	if err != nil {
		return event.Session{}, err
	}
	if len(sessions) == 0 {
		if forgotten, _ := r.sources.Forgotten(ctx, name); forgotten { // only words the error
			return event.Session{}, fmt.Errorf("session %q was forgotten, and is %w", name, store.ErrNotFound)
		}
	}
	return r.one(name, sessions, name == Here)
}

// ResolveLive returns the one session that a name means for an action: top-level ones first, and of
// those, running ones, which need have no log yet. With none running there, Here is the newest.
func (r *Resolver) ResolveLive(ctx context.Context, name string) (event.Session, error) {
	running, unlogged, err := r.sources.Running(ctx)
	if err != nil {
		return event.Session{}, err
	}
	sessions, err := r.allCandidates(ctx, name)
	if err != nil {
		return event.Session{}, err
	}
	unlogged = slices.DeleteFunc(unlogged, func(s event.Session) bool { return holds(sessions, s.Key) })
	for i := range unlogged {
		if unlogged[i].Host == "" {
			unlogged[i].Checkout = repository.Of(unlogged[i].Cwd)
		}
	}
	isRunning := func(s event.Session) bool { return slices.Contains(running, s.Key) }
	sessions = preferring(preferring(r.fitting(name, append(sessions, unlogged...)), event.Session.TopLevel), isRunning)
	noneRunsHere := name == Here && !slices.ContainsFunc(sessions, isRunning)
	if noneRunsHere {
		// A run's session has no process while the run is paused, and no directory if its agent is a command.
		if s, found := r.sources.OfRun(ctx, r.Dir); found {
			return s, nil
		}
	} else if name == Here { // an agent in the directory itself goes before those in its worktrees
		sessions = preferring(sessions, func(s event.Session) bool { return s.Cwd == r.Dir || s.Cwd == r.trueDir() })
	}
	return r.one(name, sessions, noneRunsHere)
}

func (r *Resolver) one(name string, sessions []event.Session, newestWins bool) (event.Session, error) {
	const listed = "`reins sessions` lists those that are"
	switch {
	case len(sessions) > 1 && !newestWins:
		return event.Session{}, &Ambiguous{Name: name, Candidates: sessions}
	case len(sessions) > 0:
		return sessions[0], nil
	case name != Here:
		return event.Session{}, fmt.Errorf("session %q is %w; %s, and `reins find` finds one by its title or its words", name, store.ErrNotFound, listed)
	case r.sources.Excludes(r.Dir):
		return event.Session{}, fmt.Errorf("the config excludes %s, so its sessions are %w; take it out of `exclude` to keep them", r.Dir, store.ErrNotFound)
	}
	return event.Session{}, fmt.Errorf("a session that started in %s is %w; %s", r.Dir, store.ErrNotFound, listed)
}
