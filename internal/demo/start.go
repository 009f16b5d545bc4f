package demo

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"reins/actions"
	"reins/internal/event"
	"reins/store"
)

// Start implements actions.Starter. Whatever the prompt, the new agent looks around and asks to run a command.
func (s *stage) Start(_ context.Context, dir, prompt string) error {
	if !store.InFolder(dir, s.home) {
		return errors.New("the demo's agents work only in its own folders, such as ~/" + billingProject)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	a := &actor{log: s.newLog(filepath.Base(dir), now), state: event.StateIdle, plan: []step{
		grep("TODO", "README.md:12:TODO: describe the set-up"),
		bash("make test", "ok  \tall\t0.912s", 1).asking(),
		finish("I am only a script, so I changed nothing. A real agent would have done the task by now."),
	}}
	a.log.cwd = dir
	a.title, _ = actions.Unmarked(prompt)
	a.log.title(a.title)
	a.hear(prompt, now)
	s.actors = append(s.actors, a)
	return s.flush()
}
