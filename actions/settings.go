package actions

import (
	"context"
	"log/slog"
)

// lookAtSettings reads the screen of an agent that is about to be stopped or replaced.
func (v *view) lookAtSettings(ctx context.Context) {
	if !v.seen.Running() || v.seen.Pane.IsZero() {
		return
	}
	if screen, err := v.seen.Pane.Read(ctx); err == nil && screen.Reaches(v.seen.Process) == nil {
		v.record.Shown.Update(v.agent.Controller.Inheritance, screen, v.session)
	}
}

// confine changes a successor's flags so that it may do no more than its predecessor last could.
func (v *view) confine(ctx context.Context, flags []string, resumed bool) []string {
	change := v.agent.Controller.Inheritance.Flags
	if change == nil {
		return flags
	}
	v.lookAtSettings(ctx)
	last := v.record.Shown.Predecessor(v.session)
	last.Resumed = resumed
	slog.Debug("the successor's settings", "session", v.session.Key.ID, "logged", v.session.Settings,
		"shown", v.record.Shown.Settings, "stale", last.Stale, "chosen", last.Settings)
	return change(flags, last)
}
