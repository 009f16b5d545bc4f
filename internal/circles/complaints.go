package circles

import (
	"regexp"
	"strings"
	"sync"

	"reins/internal/safetext"
	"reins/internal/testrun"
)

// Complaints are the lines of a command's output that say what is wrong, each made Steady. Two failures
// with the same complaints are the same failure.
type Complaints []string

var patterns = sync.OnceValue(func() (p struct{ specific, vague, fleeting, place *regexp.Regexp }) {
	// A failed test by its name, or a compiler's error. A pipe may have hidden the exit status of either.
	p.specific = regexp.MustCompile(`^(?:--- FAIL: |FAILED \S+::|\(fail\) |(?:FAIL|ERROR): \w+ \(|FAIL +\S+ > |● .* › |not ok \d|rspec \./|test \S+ \.\.\. FAILED|` +
		`\[  FAILED  \] \w+\.|── (?:Failure|Error) |error\[E\d+\]|\S+[:(]\d+[:,]\d+\)?:? (?:- )?(?:fatal )?error\b|\S+\.go:\d+:\d+: )`)
	// Many runners only put a mark or a number before the name of a failed test.
	p.vague = regexp.MustCompile(`(?i)\b(?:\w*error|exception|fatal|panic|failed)\b.*\w|^(?:[●✕✗✖×]|\d+\)) `)
	p.fleeting = regexp.MustCompile(`[(\[]?\b\d+(?:\.\d+)? ?[mµn]?s\b[)\]]?|0x[0-9a-f]+|(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?`)
	p.place = regexp.MustCompile(`[:(]\d+(?:[:,]\d+)?|(?i:line|pid|process) \d+`)
	return p
})

// Steady leaves out what changes while a failure stays the same: times, addresses and places in a file.
// A number in a name stays.
func Steady(text string) string {
	return patterns().place.ReplaceAllString(patterns().fleeting.ReplaceAllString(text, ""), "")
}

// Read returns a command's complaints, and the first as it was printed. Only where the command is known
// to have failed will vague ones do.
func Read(command, printed string, exitFailed bool, summary testrun.Summary) (first string, all Complaints) {
	testsFailed := summary.Certain && summary.Failure != ""
	first, all = linesLike(patterns().specific, printed)
	if len(all) == 0 && (exitFailed || testsFailed) {
		first, all = linesLike(patterns().vague, printed)
	}
	if len(all) == 0 && testsFailed {
		return summary.Failure, Complaints{command + Steady(summary.Failure)}
	}
	return first, all
}

func linesLike(pattern *regexp.Regexp, printed string) (first string, all Complaints) {
	const longestLine, mostLines = 400, 200
	const jestsLog = "● Console"
	for line := range strings.Lines(printed) {
		line = strings.TrimSpace(line)
		if len(line) > longestLine || len(all) == mostLines || line == jestsLog || !pattern.MatchString(line) {
			continue
		}
		if len(all) == 0 {
			first = strings.Clone(safetext.Line(line))
		}
		all = append(all, Steady(line))
	}
	return first, all
}
