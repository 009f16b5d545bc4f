package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
)

// Ambiguous is the error for a name that fits several sessions.
type Ambiguous struct {
	Name       string
	Candidates []event.Session
}

func (e *Ambiguous) Error() string {
	const mostShown = 10
	var text strings.Builder
	fmt.Fprintf(&text, "%q fits %d sessions; name one of them:", e.Name, len(e.Candidates))
	for _, s := range e.Candidates[:min(len(e.Candidates), mostShown)] {
		fmt.Fprintf(&text, "\n  %s  %s  %.60s", s.Key.ID, s.Key.Agent, safetext.Line(s.Title))
	}
	return text.String()
}

// Candidates returns the sessions that a name fits, newest first. The name is an id, the start of
// one, either after "AGENT:", or "." for the top-level sessions of the working directory.
func (a *App) Candidates(ctx context.Context, name string) ([]event.Session, error) {
	if name == "." {
		return a.sessionsHere(ctx)
	}
	if name == "" {
		return nil, nil
	}
	sessions, err := a.Store.Sessions.List(ctx, store.SessionFilter{IDPrefix: name, WithEmpty: true})
	if agentName, id, found := strings.Cut(name, ":"); err == nil && len(sessions) == 0 && found && id != "" {
		name = id
		sessions, err = a.Store.Sessions.List(ctx, store.SessionFilter{Agent: event.Agent(agentName), IDPrefix: id, WithEmpty: true})
	}
	sessions = preferring(sessions, func(s event.Session) bool { return s.Key.ID == name })
	return preferring(sessions, func(s event.Session) bool { return s.LastSeq > 0 }), err
}

// preferring returns the candidates that pass, or all if none does.
func preferring[T any](candidates []T, passes func(T) bool) []T {
	if !slices.ContainsFunc(candidates, passes) {
		return candidates
	}
	return slices.DeleteFunc(candidates, func(candidate T) bool { return !passes(candidate) })
}

// sessionsHere tries the directory by its true name too, which is the one that agents log.
func (a *App) sessionsHere(ctx context.Context) ([]event.Session, error) {
	sessions, err := a.Store.Sessions.List(ctx, store.SessionFilter{Cwd: a.Cwd})
	if resolved, _ := filepath.EvalSymlinks(a.Cwd); err == nil && len(sessions) == 0 && resolved != "" {
		sessions, err = a.Store.Sessions.List(ctx, store.SessionFilter{Cwd: resolved})
	}
	return slices.DeleteFunc(sessions, func(s event.Session) bool { return !s.TopLevel() }), err
}

// Resolve returns the one session that a name means for reading; "." is the newest one here.
func (a *App) Resolve(ctx context.Context, name string) (event.Session, error) {
	sessions, err := a.Candidates(ctx, name)
	switch {
	case err != nil:
		return event.Session{}, err
	case len(sessions) == 0:
		if forgotten, _ := a.WasForgotten(ctx, name); forgotten { // only words the error
			return event.Session{}, fmt.Errorf("session %q was forgotten, and is %w", name, store.ErrNotFound)
		}
		return event.Session{}, a.NoSession(name)
	case len(sessions) > 1 && name != ".":
		return event.Session{}, &Ambiguous{Name: name, Candidates: sessions}
	}
	return sessions[0], nil
}

// NoSession is the error for a name that fits no session.
func (a *App) NoSession(name string) error {
	if name == "." && a.Store.Privacy.Excludes(a.Cwd) {
		return fmt.Errorf("the config excludes %s, so its sessions are %w", a.Cwd, store.ErrNotFound)
	}
	if name == "." {
		return fmt.Errorf("a session that started in %s is %w; `reins sessions` lists those that are", a.Cwd, store.ErrNotFound)
	}
	return fmt.Errorf("session %q is %w; `reins sessions` lists those that are", name, store.ErrNotFound)
}
