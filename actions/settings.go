package actions

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

// shown is the settings that a screen last showed, and where the log stood then.
type shown struct {
	Settings event.Settings `json:"settings,omitzero"`
	Logged   event.Settings `json:"logged,omitzero"`
	Prompts  int            `json:"prompts,omitempty"`
}

// update takes in a screen, unless a dialog or the like hides the settings.
func (s *shown) update(from agent.Inheritance, screen tmux.Screen, session event.Session) {
	if from.Shown == nil {
		return
	}
	if settings := from.Shown(screen); settings != (event.Settings{}) {
		*s = shown{settings, session.Settings, session.Prompts}
	}
}

// predecessor combines the screen and the log. Whichever spoke last is right.
func (s shown) predecessor(session event.Session) agent.Predecessor {
	last := agent.Predecessor{Settings: session.Settings, Model: session.Model, Stale: s.Prompts != session.Prompts}
	last.Merge(s.Settings)
	// The log also knows how a name is spelt, where the screen capitalises it.
	if last.Stale || s.Logged != session.Settings || strings.EqualFold(last.Mode, session.Settings.Mode) {
		last.Merge(session.Settings)
	}
	return last
}

// glance is the last look at a session's screen for its settings.
type glance struct {
	at       time.Time
	text     string
	revision int64
}

// noteSettings journals the settings that a live agent shows, so that they are known after a crash.
func (o *observer) noteSettings(ctx context.Context, key event.SessionKey, seen sighting, polling bool) error {
	from, r, last := o.agents[key.Agent].Controller.Inheritance, o.records[key], o.glances[key]
	if from.Shown == nil || seen.pane.IsZero() || seen.Doubt != "" || r.Process != seen.Process || r.Stopped {
		return nil
	}
	every := 15 * time.Second
	if seen.busy() {
		every = 3 * time.Second
	}
	screen := seen.Screen
	if screen.Text == "" && polling && time.Since(last.at) > every {
		screen, _ = seen.pane.Read(ctx) // the next look tries again
	} else if screen.Text == "" || screen.Text == last.text && o.revision == last.revision {
		return nil
	}
	o.glances[key] = glance{time.Now(), screen.Text, o.revision}
	session, err := sessionOrBlank(ctx, o.store, key)
	if err != nil {
		return err
	}
	before := r.Shown
	if r.Shown.update(from, screen, session); r.Shown == before {
		return nil
	}
	return o.amend(ctx, key, func(latest *record) { latest.Shown = r.Shown })
}

// lookAtSettings reads the screen of an agent that is about to be stopped or replaced.
func (v *view) lookAtSettings(ctx context.Context) {
	if !v.seen.running() || v.seen.pane.IsZero() {
		return
	}
	if screen, err := v.seen.pane.Read(ctx); err == nil && screen.Reaches(v.seen.Process) == nil {
		v.record.Shown.update(v.agent.Controller.Inheritance, screen, v.session)
	}
}

// confine changes a successor's flags so that it may do no more than its predecessor last could.
func (v *view) confine(ctx context.Context, flags []string, resumed bool) []string {
	change := v.agent.Controller.Inheritance.Flags
	if change == nil {
		return flags
	}
	v.lookAtSettings(ctx)
	last := v.record.Shown.predecessor(v.session)
	last.Resumed = resumed
	slog.Debug("the successor's settings", "session", v.session.Key.ID, "logged", v.session.Settings,
		"shown", v.record.Shown.Settings, "stale", last.Stale, "chosen", last.Settings)
	return change(flags, last)
}
