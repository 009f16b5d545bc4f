package testrun

import (
	"regexp"
	"strings"
	"sync"
)

type result int

const (
	silent result = iota
	passed
	failed
	empty
	// counted is a line whose numbers give the result.
	counted
	// unbuilt is a compiler that gave up. After tests that passed, it is a linter's.
	unbuilt
	// begun is a task that has tests and prints no numbers.
	begun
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
			`There are no tests to run`, `# PASS: +0$`, // ExUnit, automake
			`No tests? (?:files? )?(?:found|to run|were found|executed|ran|is available|matches)\b`),
		newForm(passed, true,
			`ok\s+\S+\s+(?:[\d.]+s|\(cached\))`,                       // Go
			`OK \([1-9]\d* tests?\b`,                                  // PHPUnit, JUnit
			`All (?:[1-9]\d* tests passed|tests passed \(\d)`,         // Zig, tasty, Catch2
			`\d\d:\d\d \+\d+.*: All tests passed`,                     // Dart
			`\S* ?Test run with [1-9]\d* tests? .*passed after`,       // Swift
			`.*Executed [1-9]\d* of \d+ (?:\(skipped \d+\) )?SUCCESS`, // Karma
			`All specs passed!`, `# PASS: +\d+$`,                      // Cypress, automake
			`\{.*"Action":"pass".*"Test":`, // go test -json
			`All tests successful\.`,       // Perl
			`Testing \S+ tests passed`),    // Julia
		newForm(failed, true,
			`FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])`, `--- FAIL: `, // Go
			`FAILED \((?:failures|errors)=`,                // unittest
			`\d\d:\d\d \+\d+.*: Some tests failed`,         // Dart
			`\S* ?Test run with \d+ tests? .*failed after`, // Swift
			`.*Executed \d+ of \d+ \(\d+ FAILED\)`,         // Karma
			`\d+ of \d+ failed \(\d+%\)`, `FAIL! -- `,      // Cypress, Ginkgo
			`# (?:FAIL|ERROR|XPASS): +[1-9]\d*$`, `[#ℹ] cancelled [1-9]\d*$`, // automake, Node
			`\{.*"Action":"(?:build-)?fail"`,                             // go test -json
			`(?:\d+ \w+, )*[1-9]\d* errors? in [\d.]+s(?: \([\d:]+\))?$`, // pytest
			`Failed \d+/\d+ subtests`,                                    // Perl
			`ERROR: (?:LoadError: )?Some tests did not pass`),            // Julia
		newForm(counted, true,
			`\d+ (?:passed|failed|skipped|deselected|xfailed)\b.*(?: in [\d.]+ ?s| \([\d.]+m?s?\)$|; \d+ failed)`, // pytest, Playwright, Zig
			`(?:Tests|Test Suites|Test Files):? +\d+ (?:passed|failed|skipped|todo)`,                              // Jest, Vitest, Pest
			`\d+ (?:passing(?: \(.*)?|failing|pass|fail|tests? (?:passed|failed))$`,                               // Mocha, Bun, AVA
			`[#ℹ] (?:pass|fail) +\d+$`,                                                  // Node, tape
			`\d+ scenarios? (?:passed, |\(.*(?:passed|failed|skipped))`, `SUCCESS! -- `, // behave, Cucumber, Ginkgo
			`(?:ok|FAILED) \| \d+ passed`,                               // Deno
			`(?:test|Suite) result: `, `Summary \[.*\] +\S+ tests? run`, // Cargo, Foundry, nextest
			`\d+ (?:examples?|specs?|tests?|runs?|doctests?|propert\w+|success\w*)(?:,| /) .*\d+ failures?`, // RSpec, Jasmine, Minitest, ExUnit, Bats, busted
			`Tests(?: run)?: \d+, +(?:Failures|Assertions): `, `\d+ tests? completed, \d+ failed`,           // Maven, PHPUnit, Gradle
			`Tests: succeeded \d+`, `(?:Passed|Failed): Total \d+`, `\d+ failures, \d+ errors\.$`, // ScalaTest, sbt, Clojure
			`(?:Passed|Failed)! +- Failed: `, `Test summary: total: `, `Tests Passed: \d+`, // .NET, Pester
			`\d+% tests passed, `, `\[  (?:PASSED|FAILED)  \] \d+ tests?`, `test cases: +\d+ \|`, // CTest, GoogleTest, Catch2
			`Executed \d+ (?:tests?, with|out of \d+ tests?:) `, `\d+ out of \d+ tests failed`, // XCTest, Bazel, tasty
			`(?:Go test|Pytest|cargo test): \d+ (?:passed|failed)`, `DONE \d+ tests?\b`), // rtk, gotestsum
		newForm(failed, false, `FAIL(?:ED|URES!)?(?:\s|$)`, `BUILD FAIL`, `error: test failed`, `\(fail\) `, `not ok \d`, `Result: FAIL`, `\*\* TEST FAILED`, `Failed!`,
			`Errors +[1-9]\d* errors?$`, `(?:Fail|Unexpected Pass|Timeout): +[1-9]\d*$`), // Vitest, Meson
		newForm(empty, false, `> Task \S*(?::test|Test) (?:NO-SOURCE|SKIPPED)$`, `Tests are skipped\.`, // Gradle, Maven
			`\S+\s+coverage: 0\.0% of statements$`, `\{.*"Action":"skip"`, // Go
			`0 scenarios$`, `Error: no test specified`), // Cucumber, npm
		newForm(begun, false, `> Task \S*(?::test|Test)(?: UP-TO-DATE| FROM-CACHE)?$`),
		newForm(unbuilt, false, `error: could not compile `),
		newForm(passed, false, `ok(?: +\t|  )`, `PASS$`, `OK(?:$| \()`, `BUILD SUCCESS`, `Result: PASS`, `\*\* TEST SUCCEEDED`, `Passed!`, `Ok: +[1-9]\d*$`,
			`\{.*"Action":"pass"`),
		newForm(counted, false, `\d+ (?:passed|failed)\b`),
	}
})

// mayBeSummary spares most lines the regular expressions.
func mayBeSummary(line string) bool {
	for _, part := range []string{"pass", "Pass", "PASS", "fail", "Fail", "FAIL", " test", "ok ", "ok\t", "OK", "SUCCE", "skipped", "deselected", " error",
		"Tests", "Ok:", "Timeout:", "ERROR: ", "cancelled", "> Task ", "coverage: ", " scenario", "could not compile", `"skip"`} {
		if strings.Contains(line, part) {
			return true
		}
	}
	return false
}
