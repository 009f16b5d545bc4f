package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/session"
	"reins/store"
)

// view is what one call may see.
type view struct {
	*server
	*visible
	live *observe.Snapshot
	// noSelf says why self is zero.
	noSelf error
	// notice says why the archive may be behind the logs.
	notice  string
	windows map[event.SessionKey]store.Window
}

// newView catches up, and finds the caller anew: a /clear gives the same process another session.
func (s *server) newView(ctx context.Context, meta map[string]any) (v *view, err error) {
	v = &view{server: s, windows: map[event.SessionKey]store.Window{}}
	if s.indexer != nil {
		v.notice = s.indexer.await(ctx, cmp.Or(s.options.patience, usualPatience))
	}
	v.live, err = s.Processes.Observe(ctx)
	if err != nil {
		return nil, err
	}
	v.visible = newVisible(store.WithRedaction(ctx, s.options.Redact), s, v.live.Unlogged())
	callers := v.callers(meta)
	if len(callers) == 1 {
		v.self = callers[0]
	}
	if _, found := v.get(v.self); !found {
		v.self, v.noSelf = event.SessionKey{}, v.explainNoSelf(callers)
	}
	return v, v.fault
}

// callers prefers the agent's own word to the process tree, in which one daemon may stand for many sessions.
func (v *view) callers(meta map[string]any) []event.SessionKey {
	for _, known := range v.Agents {
		if id, _ := meta[known.Controller.CallerKey].(string); id != "" && known.Controller.CallerKey != "" {
			return []event.SessionKey{{Agent: known.Name, ID: id}}
		}
	}
	process, _ := proc.Find(os.Getpid()) // the zero process has no ancestors
	return v.live.Above(process.ID)
}

func (v *view) explainNoSelf(callers []event.SessionKey) error {
	why := "no running agent whose session reins knows is among this server's parent processes"
	switch {
	case len(callers) == 1:
		why = fmt.Sprintf("the caller is %s session %s, whose log reins has not found", callers[0].Agent, callers[0].ID)
	case len(callers) > 1:
		why = fmt.Sprintf("the process that started this server has %d sessions, and did not say which one is calling", len(callers))
	}
	return fmt.Errorf(`cannot tell which session "." is: %s. Name a session by its id instead: list_sessions lists them, `+
		`and session_search finds one by something that was said in it`, why)
}

// resolve finds the session for an id, the start of one, either after "AGENT:", or "." or nothing
// for the caller. A session of another project gets the same error as one that does not exist.
func (v *view) resolve(name string) (event.Session, error) {
	if name == session.Here || name == "" {
		return v.session(v.self), v.noSelf
	}
	switch named := v.named(name); {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return event.Session{}, &session.Ambiguous{Name: name, Candidates: named}
	case v.options.All:
		return event.Session{}, fmt.Errorf("there is no session %.100q; list_sessions lists those that there are", name)
	}
	return event.Session{}, errors.Join(fmt.Errorf("there is no session %.100q in this project; list_sessions lists those that there are", name),
		fmt.Errorf("this server shows only %s, unless its operator starts it as `reins mcp --all`", v.project.roots[0]))
}

// byStart is an order that activity never changes, so that a cursor keeps its place in it.
func byStart(a, b event.Session) int {
	return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.Key.ID, b.Key.ID), cmp.Compare(a.Key.Agent, b.Key.Agent))
}

// lineage returns a session's whole family, as far as it is in view: each session, then its
// subagents, then its successors and forks.
func (v *view) lineage(s event.Session) []event.Session {
	return v.treeOf(s.Key).Lineage(s, func(a, b event.Session) int {
		switch {
		case a.TopLevel() == b.TopLevel():
			return byStart(a, b)
		case a.TopLevel():
			return 1
		}
		return -1
	})
}

// dropped says why an event is no longer in its model's context, or is empty if it still is.
type dropped string

func (v *view) dropped(ctx context.Context, e store.Event) (dropped, error) {
	window, err := v.window(ctx, e.Session)
	return map[store.Visibility]dropped{store.Compacted: "compacted", store.Rewound: "rewound"}[window.Of(e)], err
}

func (v *view) window(ctx context.Context, key event.SessionKey) (window store.Window, err error) {
	window, known := v.windows[key]
	if !known {
		window, err = v.Events.Window(ctx, key)
		v.windows[key] = window
	}
	return window, err
}
