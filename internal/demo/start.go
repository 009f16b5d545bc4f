package demo

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reins/internal/event"
	"reins/store"
)

// start adds an agent. Whatever the prompt, it adds tax to the café's receipt; elsewhere, it only asks to run a command.
func (s *stage) start(dir, prompt string) error {
	a := &actor{plan: addTax(), afterSteer: addThanks()}
	if _, err := os.Stat(filepath.Join(dir, receiptFile)); err != nil {
		a = &actor{plan: []step{
			grep("TODO", "README.md:12:TODO: describe the set-up"),
			bash("make test", "ok  \tall\t0.912s", 1).asking(),
			finish("I am only a script, so I changed nothing. Start me in `~/" + cafeProject + "`, where I have work to do."),
		}}
	}
	a.title, _ = event.Unmarked(prompt)
	a.title = strings.TrimSpace(a.title)
	return s.enter(a, dir, prompt, func(now time.Time) *log { return s.newLogIn(dir, now) })
}

// enter puts an actor on the stage, and gives it its prompt.
func (s *stage) enter(a *actor, dir, prompt string, itsLog func(time.Time) *log) error {
	if !store.InFolder(dir, s.home) {
		return errors.New("the demo's agents work only in its own folders, such as " + Project(s.home))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	a.log, a.state, a.hurried = itsLog(now), event.StateIdle, s.fast
	a.log.title(a.title)
	a.hear(prompt, now)
	s.actors = append(s.actors, a)
	return s.flush()
}

// newLogIn is newLog for a directory at any depth.
func (s *stage) newLogIn(dir string, now time.Time) *log {
	l := s.newLog(filepath.Base(dir), now)
	l.cwd = dir
	return l
}

// rename gives a log that is still empty another id.
func (l *log) rename(id string) {
	l.id, l.path = id, filepath.Join(filepath.Dir(l.path), filepath.Base(id)+".jsonl")
}
