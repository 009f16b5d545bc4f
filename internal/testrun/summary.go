// Package testrun knows the commands that run tests, and the lines with which test frameworks sum up.
package testrun

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"reins/internal/safetext"
)

// Summary is what some output says about tests.
type Summary struct {
	// Failure, Success and Empty are the last lines that tell of failed tests, of passed ones, and of none at all.
	Failure, Success, Empty string
	// Certain says that only a test framework prints one of these lines, so that tests were run whatever the command.
	Certain bool
	// Recovered says that a success followed the last failure, which may then be text that a test printed.
	Recovered bool
}

var patterns = sync.OnceValue(func() (p struct{ prefix, testthat, unittest, numberFirst, wordFirst *regexp.Regexp }) {
	// What task runners, Maven and Docker put before each line.
	p.prefix = regexp.MustCompile(`^(?:\[[\w:@/. -]+\] +|[\w@/.-]+(?:[: ][\w:-]+)?: +|[\w.-]+ +\| +|#\d+ [\d.]+ +|[✓✔✗✘✖❌✅│|] *)`)
	p.testthat = regexp.MustCompile(`\[ FAIL \d+ \| WARN \d+ \| SKIP \d+ \| PASS \d+ \]`)
	p.unittest = regexp.MustCompile(`^Ran ([1-9]\d*) tests? in [\d.]+s`)
	p.numberFirst = regexp.MustCompile(`(?i)(?P<n>\d+) (?:tests? |scenarios? )?(?P<word>pass|succe|fail|error|skip|pending|deselected|test|example|spec|run|doctest)[a-z]*(?:[^:a-z]|$)`)
	p.wordFirst = regexp.MustCompile(`(?i)\b(?P<word>pass|succe|fail|error|skip|total|test|run)[a-z]*(?:[:=] *| +|  \] )(?P<n>\d+)`)
	return p
})

// Read finds the summaries in a command's output, which must have no colour codes.
func Read(printed string) Summary {
	var r reading
	for line := range strings.Lines(printed) {
		r.add(strings.Trim(line, "= \t\r\n"))
	}
	if r.testthat != "" {
		r.addTestthat(r.testthat)
	}
	if r.begun {
		r.Empty = ""
	}
	// "PASS", "OK" and "BUILD SUCCESS" are also printed after no test at all.
	if r.Success == "" && r.Empty == "" {
		r.Success = r.vagueSuccess
	}
	if r.Success == "" && r.Failure == "" {
		r.Failure = r.unbuilt
	}
	for _, line := range []*string{&r.Failure, &r.Success, &r.Empty} {
		*line = strings.Clone(safetext.Line(*line))
	}
	return r.Summary
}

// reading is a summary so far, with the lines whose meaning depends on the rest.
type reading struct {
	Summary
	vagueSuccess, testthat, unbuilt string
	// allSkipped is the line with which unittest would say that it skipped every test that it has just counted.
	allSkipped string
	begun      bool
}

func (r *reading) add(line string) {
	const longestLine = 300
	if strings.Contains(line, "[ FAIL ") {
		// testthat prints its line as it goes, and exits with 0 after failures: the last one decides.
		if all := patterns().testthat.FindAllString(line, -1); all != nil {
			r.testthat = all[len(all)-1]
			return
		}
	}
	if len(line) > longestLine || !mayBeSummary(line) {
		return
	}
	if ran := patterns().unittest.FindStringSubmatch(line); ran != nil {
		r.Certain, r.allSkipped = true, "OK (skipped="+ran[1]+")"
	}
	meaning, certain := classify(line)
	r.Certain = r.Certain || certain
	switch {
	case meaning == failed:
		r.Failure, r.Recovered = moreTelling(r.Failure, line), false
	case meaning == empty, line == r.allSkipped:
		r.Empty = line
	case meaning == passed && certain:
		r.Success, r.Recovered = line, true
	case meaning == passed:
		r.vagueSuccess, r.Recovered = moreTelling(r.vagueSuccess, line), true
	case meaning == unbuilt:
		r.unbuilt = line
	case meaning == begun:
		r.begun = true
	}
}

func (s *Summary) addTestthat(line string) {
	s.Certain = true
	switch count(line) {
	case failed:
		s.Failure, s.Recovered = line, false
	case passed:
		s.Success = line
	default:
		s.Empty = line
	}
}

func classify(line string) (_ result, certain bool) {
	for range 3 {
		for _, f := range forms() {
			if !f.pattern.MatchString(line) {
				continue
			}
			if f.result != counted {
				return f.result, f.certain
			}
			if r := count(line); r != silent {
				return r, f.certain
			}
			return passed, false // "0 fail" does not say that any test ran
		}
		prefix := patterns().prefix.FindString(line)
		if prefix == "" {
			break
		}
		line = strings.TrimLeft(line[len(prefix):], "= ")
	}
	return silent, false
}

// count reads a summary's numbers, which stand either before their words ("3 failed") or after them ("Failures: 3").
func count(line string) result {
	pattern := patterns().numberFirst
	if !pattern.MatchString(line) || strings.HasPrefix(line, "[  ") {
		pattern = patterns().wordFirst
	}
	counts := map[string]int{}
	for _, match := range pattern.FindAllStringSubmatch(line, -1) {
		n, _ := strconv.Atoi(match[pattern.SubexpIndex("n")]) // too many digits give the largest number
		switch word := strings.ToLower(match[pattern.SubexpIndex("word")]); word {
		case "fail", "error":
			counts["fail"] += n
		case "pass", "succe":
			counts["pass"] += n
		case "skip", "pending", "deselected":
			counts["skip"] += n
		default:
			counts["total"] += n
		}
	}
	passes, countsPasses := counts["pass"]
	total, countsAll := counts["total"]
	switch {
	case counts["fail"] > 0:
		return failed
	case passes > 0, !countsPasses && total > counts["skip"], strings.HasPrefix(line, "100% "):
		return passed
	case countsPasses || countsAll || counts["skip"] > 0:
		return empty
	}
	return silent
}

// moreTelling prefers the later line, unless that is a bare word.
func moreTelling(earlier, line string) string {
	if earlier != "" && !strings.ContainsAny(line, " \t") {
		return earlier
	}
	return line
}
