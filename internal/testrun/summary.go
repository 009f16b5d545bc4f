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

type result int

const (
	silent result = iota
	passed
	failed
	empty
	// counted is a line whose numbers give the result.
	counted
)

// form is some lines that mean the same. Those that are not certain count only if the command runs tests.
type form struct {
	result  result
	certain bool
	pattern *regexp.Regexp
}

func newForm(r result, certain bool, patterns ...string) form {
	return form{r, certain, regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)`)}
}

// forms are tried in order.
var forms = sync.OnceValue(func() []form {
	return []form{
		newForm(empty, true,
			`ok\s+\S+\s.*\[no tests to run\]`, `\?\s+\S+\s+\[no test files\]`, // Go
			`no tests ran\b`, `Ran 0 tests\b`, // pytest, unittest
			`No tests? (?:files? )?(?:found|to run|were found|executed|ran|is available|matches)\b`),
		newForm(passed, true,
			`ok\s+\S+\s+(?:[\d.]+s|\(cached\))`,                       // Go
			`OK \([1-9]\d* tests?\b`,                                  // PHPUnit, JUnit
			`All (?:[1-9]\d* tests passed|tests passed \(\d)`,         // Zig, tasty, Catch2
			`\d\d:\d\d \+\d+.*: All tests passed`,                     // Dart
			`\S* ?Test run with [1-9]\d* tests? .*passed after`,       // Swift
			`.*Executed [1-9]\d* of \d+ (?:\(skipped \d+\) )?SUCCESS`, // Karma
			`All tests successful\.`,                                  // Perl
			`Testing \S+ tests passed`),                               // Julia
		newForm(failed, true,
			`FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])`, `--- FAIL: `, // Go
			`FAILED \((?:failures|errors)=`,                   // unittest
			`\d\d:\d\d \+\d+.*: Some tests failed`,            // Dart
			`\S* ?Test run with \d+ tests? .*failed after`,    // Swift
			`.*Executed \d+ of \d+ \(\d+ FAILED\)`,            // Karma
			`Failed \d+/\d+ subtests`,                         // Perl
			`ERROR: (?:LoadError: )?Some tests did not pass`), // Julia
		newForm(counted, true,
			`\d+ (?:passed|failed|skipped|deselected|xfailed)\b.*(?: in [\d.]+ ?s| \([\d.]+m?s?\)$|; \d+ failed)`, // pytest, Playwright, Zig
			`(?:Tests|Test Suites|Test Files):? +\d+ (?:passed|failed|skipped|todo)`,                              // Jest, Vitest, Pest
			`\d+ (?:passing(?: \(.*)?|failing|pass|fail|tests? (?:passed|failed))$`,                               // Mocha, Bun, AVA
			`[#ℹ] (?:pass|fail) +\d+$`,                                  // Node, tape
			`(?:ok|FAILED) \| \d+ passed`,                               // Deno
			`(?:test|Suite) result: `, `Summary \[.*\] +\S+ tests? run`, // Cargo, Foundry, nextest
			`\d+ (?:examples?|specs?|tests?|runs?|doctests?|propert\w+|success\w*)(?:,| /) .*\d+ failures?`, // RSpec, Jasmine, Minitest, ExUnit, Bats, busted
			`Tests(?: run)?: \d+, +(?:Failures|Assertions): `, `\d+ tests? completed, \d+ failed`,           // Maven, PHPUnit, Gradle
			`Tests: succeeded \d+`, `(?:Passed|Failed): Total \d+`, `\d+ failures, \d+ errors\.$`, // ScalaTest, sbt, Clojure
			`(?:Passed|Failed)! +- Failed: `, `Test summary: total: `, `Tests Passed: \d+`, // .NET, Pester
			`\d+% tests passed, `, `\[  (?:PASSED|FAILED)  \] \d+ tests?`, `test cases: +\d+ \|`, // CTest, GoogleTest, Catch2
			`Executed \d+ (?:tests?, with|out of \d+ tests?:) `, `\d+ out of \d+ tests failed`, // XCTest, Bazel, tasty
			`(?:Go test|Pytest|cargo test): \d+ (?:passed|failed)`, `DONE \d+ tests?\b`), // rtk, gotestsum
		newForm(failed, false, `FAIL(?:ED|URES!)?(?:\s|$)`, `BUILD FAIL`, `error: test failed`, `\(fail\) `, `not ok \d`, `Result: FAIL`, `\*\* TEST FAILED`, `Failed!`),
		newForm(passed, false, `ok(?: +\t|  )`, `PASS$`, `OK(?:$| \()`, `BUILD SUCCESS`, `Result: PASS`, `\*\* TEST SUCCEEDED`, `Passed!`),
		newForm(counted, false, `\d+ (?:passed|failed)\b`, `\d+ (?:\w+, \d+ )*errors? in [\d.]+s`),
	}
})

var patterns = sync.OnceValue(func() (p struct{ prefix, testthat, unittest, numberFirst, wordFirst *regexp.Regexp }) {
	// What task runners, Maven and Docker put before each line.
	p.prefix = regexp.MustCompile(`^(?:\[[\w:@/. -]+\] +|[\w@/.-]+(?:[: ][\w:-]+)?: +|[\w.-]+ +\| +|#\d+ [\d.]+ +|[✓✔✗✘❌✅│|] *)`)
	p.testthat = regexp.MustCompile(`\[ FAIL \d+ \| WARN \d+ \| SKIP \d+ \| PASS \d+ \]`)
	p.unittest = regexp.MustCompile(`^Ran [1-9]\d* tests? in [\d.]+s`)
	p.numberFirst = regexp.MustCompile(`(?i)(?P<n>\d+) (?:tests? )?(?P<word>pass|succe|fail|error|skip|pending|deselected|test|example|spec|run|doctest)[a-z]*(?:[^:a-z]|$)`)
	p.wordFirst = regexp.MustCompile(`(?i)\b(?P<word>pass|succe|fail|error|skip|total|test|run)[a-z]*(?:[:=] *| +|  \] )(?P<n>\d+)`)
	return p
})

// Read finds the summaries in a command's output, which must have no colour codes.
func Read(printed string) Summary {
	const longestLine = 300
	var s Summary
	var vagueSuccess, testthat string
	for line := range strings.Lines(printed) {
		line = strings.Trim(line, "= \t\r\n")
		if strings.Contains(line, "[ FAIL ") {
			// testthat prints its line as it goes, and exits with 0 after failures: the last one decides.
			if all := patterns().testthat.FindAllString(line, -1); all != nil {
				testthat = all[len(all)-1]
				continue
			}
		}
		if len(line) > longestLine || !mayBeSummary(line) {
			continue
		}
		r, certain := classify(line)
		s.Certain = s.Certain || certain || patterns().unittest.MatchString(line)
		switch {
		case r == failed:
			s.Failure, s.Recovered = moreTelling(s.Failure, line), false
		case r == passed && certain:
			s.Success, s.Recovered = line, true
		case r == passed:
			vagueSuccess, s.Recovered = moreTelling(vagueSuccess, line), true
		case r == empty:
			s.Empty = line
		}
	}
	if testthat != "" {
		s.addTestthat(testthat)
	}
	// "PASS", "OK" and "BUILD SUCCESS" are also printed after no test at all.
	if s.Success == "" && s.Empty == "" {
		s.Success = vagueSuccess
	}
	for _, line := range []*string{&s.Failure, &s.Success, &s.Empty} {
		*line = strings.Clone(safetext.Line(*line))
	}
	return s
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

// mayBeSummary spares most lines the regular expressions.
func mayBeSummary(line string) bool {
	for _, part := range []string{"pass", "Pass", "PASS", "fail", "Fail", "FAIL", " test", "ok ", "ok\t", "OK", "SUCCE", "skipped", "deselected", " error"} {
		if strings.Contains(line, part) {
			return true
		}
	}
	return false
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
