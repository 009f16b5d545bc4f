// Package circles notices an agent that meets the same failure again and again, although it edits files between.
package circles

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/testrun"
)

// Circle is a failure that has come back.
type Circle struct {
	// Failure is a line of it, such as the name of a test.
	Failure string
	// Times counts its sightings that had an edit between them, and First is the event of the first.
	Times, First int
}

// Tracker follows one session's commands and edits. The zero value is ready for use.
type Tracker struct {
	open     []*failure
	commands int
}

type failure struct {
	Circle
	command string
	lines   Complaints
	// tests says that it is a test run's, and edited that a file has changed since it was last seen.
	tests, edited bool
	lastSeen      int
}

// Edited notes a change to a file.
func (t *Tracker) Edited() {
	for _, f := range t.open {
		f.edited = true
	}
}

var nudge = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:\W*\b(?:please|ok|okay|yes|continue|proceed|go on|go ahead|carry on|keep going|try again))+\W*$`)
})

// Prompted starts the counts again, unless the prompt is a bare "continue", which gives the agent nothing new to try.
func (t *Tracker) Prompted(text string) {
	if !nudge().MatchString(text) {
		*t = Tracker{}
	}
}

// Ran notes a shell command that ended at the event seq. It returns the circle that this adds a round to, or the zero one.
func (t *Tracker) Ran(seq int, command, printed string, exitFailed bool, summary testrun.Summary) Circle {
	const mostBetween = 25
	t.commands++
	command = BeforePipe(command)
	tests := summary.Certain && summary.Failure != ""
	now := &failure{Circle: Circle{Times: 1, First: seq}, command: command, tests: tests, lastSeen: t.commands}
	now.Failure, now.lines = Read(command, printed, exitFailed, summary)
	t.open = slices.DeleteFunc(t.open, func(f *failure) bool {
		mended := len(now.lines) == 0 && !exitFailed && (f.command == command || f.tests && summary.Certain && summary.Success != "")
		return mended || t.commands-f.lastSeen > mostBetween
	})
	if len(now.lines) == 0 {
		return Circle{}
	}
	at := slices.IndexFunc(t.open, func(f *failure) bool {
		return slices.ContainsFunc(f.lines, func(line string) bool { return slices.Contains(now.lines, line) })
	})
	if at < 0 {
		t.open = append(t.open, now)
		return Circle{}
	}
	before := t.open[at]
	t.open[at], now.First, now.Times = now, before.First, before.Times
	// A complaint that has gone is progress.
	if !before.edited || slices.ContainsFunc(before.lines, func(line string) bool { return !slices.Contains(now.lines, line) }) {
		return Circle{}
	}
	now.Times++
	return now.Circle
}

// BeforePipe is the same for two runs of a command whose output is only cut differently.
func BeforePipe(command string) string {
	command, _, _ = strings.Cut(command, "|")
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(command), "2>&1"))
}
