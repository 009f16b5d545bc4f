package observe

import (
	"context"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

// Shown is the settings that a screen last showed, and where the log stood then.
type Shown struct {
	Settings event.Settings `json:"settings,omitzero"`
	Logged   event.Settings `json:"logged,omitzero"`
	Prompts  int            `json:"prompts,omitempty"`
}

// Update takes in a screen, unless a dialog or the like hides the settings.
func (s *Shown) Update(from agent.Inheritance, screen tmux.Screen, session event.Session) {
	if from.Shown == nil {
		return
	}
	if settings := from.Shown(screen); settings != (event.Settings{}) {
		*s = Shown{settings, session.Settings, session.Prompts}
	}
}

// Predecessor combines the screen and the log. Whichever spoke last is right.
func (s Shown) Predecessor(session event.Session) agent.Predecessor {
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
	unknown  bool
}

// noteSettings journals the settings that a live agent shows, so that they are known after a crash.
func (o *Observer) noteSettings(ctx context.Context, key event.SessionKey, seen Sighting, polling bool) error {
	from, r, last := o.agents[key.Agent].Controller.Inheritance, o.records[key], o.glances[key]
	if from.Shown == nil || seen.Pane.IsZero() || seen.Doubt != "" || r.Process != seen.Process || r.Stopped {
		return nil
	}
	every := 15 * time.Second
	if seen.Busy() || last.unknown { // an unknown screen may only have been starting
		every = 3 * time.Second
	}
	screen := seen.Screen
	if screen.Text == "" && polling && time.Since(last.at) > every {
		screen, _ = seen.Pane.Read(ctx) // the next look tries again
	} else if screen.Text == "" || screen.Text == last.text && o.revision == last.revision {
		return nil
	}
	o.glances[key] = glance{time.Now(), screen.Text, o.revision, o.matchesNoRule(key, screen)}
	session, err := o.store.Sessions.GetOrBlank(ctx, key)
	if err != nil {
		return err
	}
	before := r.Shown
	if r.Shown.Update(from, screen, session); r.Shown == before {
		return nil
	}
	return o.amend(ctx, key, func(latest *Record) { latest.Shown = r.Shown })
}
