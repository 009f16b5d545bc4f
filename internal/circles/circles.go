// Package circles notices an agent that meets the same failure again and again, although it edits files between.
package circles

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/safetext"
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
	// lines are its complaints, without their numbers.
	lines []string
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

// Ran notes a shell command that ended at the event seq. It returns the circle that this adds a round to, or the zero one.
func (t *Tracker) Ran(seq int, command, printed string, exitFailed bool, summary testrun.Summary) Circle {
	const mostBetween = 25
	t.commands++
	command, _, _ = strings.Cut(command, "|")
	command = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(command), "2>&1"))
	tests := summary.Certain && summary.Failure != ""
	now := &failure{Circle: Circle{Times: 1, First: seq}, command: command, tests: tests, lastSeen: t.commands}
	now.read(printed, exitFailed || tests)
	if len(now.lines) == 0 && tests {
		now.Failure, now.lines = summary.Failure, []string{command + patterns().duration.ReplaceAllString(summary.Failure, "")}
	}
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

var patterns = sync.OnceValue(func() (p struct{ specific, vague, duration, place *regexp.Regexp }) {
	// A failed test by its name, or a compiler's error. A pipe may have hidden the exit status of either.
	p.specific = regexp.MustCompile(`^(?:--- FAIL: |FAILED \S+::|\(fail\) |(?:FAIL|ERROR): \w+ \(|FAIL +\S+ > |● .* › |not ok \d|rspec \./|test \S+ \.\.\. FAILED|` +
		`\[  FAILED  \] \w+\.|── (?:Failure|Error) |error\[E\d+\]|\S+[:(]\d+[:,]\d+\)?:? (?:- )?(?:fatal )?error\b|\S+\.go:\d+:\d+: )`)
	p.vague = regexp.MustCompile(`(?i)\b(?:\w*error|exception|fatal|panic|failed)\b.*\w`)
	p.duration = regexp.MustCompile(`[(\[]?\d+(?:\.\d+)? ?[mµn]?s\b[)\]]?|0x[0-9a-f]+`)
	p.place = regexp.MustCompile(`[:(]\d+(?:[:,]\d+)?|line \d+`)
	return p
})

// read collects the lines that say what is wrong. Only where the command is known to have failed will a vague one do.
func (f *failure) read(printed string, failed bool) {
	const longestLine, mostLines = 400, 200
	for _, pattern := range []*regexp.Regexp{patterns().specific, patterns().vague} {
		for line := range strings.Lines(printed) {
			line = strings.TrimSpace(line)
			if len(line) > longestLine || len(f.lines) == mostLines || !pattern.MatchString(line) {
				continue
			}
			if len(f.lines) == 0 {
				f.Failure = strings.Clone(safetext.Line(line))
			}
			f.lines = append(f.lines, patterns().place.ReplaceAllString(patterns().duration.ReplaceAllString(line, ""), ""))
		}
		if len(f.lines) > 0 || !failed {
			return
		}
	}
}
