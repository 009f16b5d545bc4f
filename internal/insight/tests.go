package insight

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/safetext"
)

// Outcome is how a test run ended.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// Unfinished is a run whose end is not in the log.
	Unfinished Outcome = "unfinished"
	// Unknown is a run whose verdict and exit status were both hidden, as by a pipe into grep.
	Unknown Outcome = "unknown"
)

// TestRun is a shell command that ran tests.
type TestRun struct {
	Ref
	Command string  `json:"command"`
	Outcome Outcome `json:"outcome"`
	// Evidence is the line of output that told the outcome, or empty if the exit status did.
	Evidence string `json:"evidence"`
}

// testRunners are the programs that do nothing but run tests.
func testRunners() []string {
	return []string{"pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "ava", "ctest", "rspec", "phpunit",
		"gotestsum", "bats"}
}

// testWords are words of which every command that isTest knows has one.
func testWords() []string {
	return append(testRunners(), "test", "tests", "nextest", "make check", "verify")
}

func isTest(c command) bool {
	if slices.ContainsFunc(c.args, func(arg string) bool {
		return slices.Contains([]string{"--help", "--version", "--collect-only", "--no-run", "--list", "-list"}, arg)
	}) {
		return false
	}
	program, operands := c.args[0], c.operands()
	switch program {
	case "go", "cargo", "dotnet", "mix", "swift", "deno", "flutter", "dart", "playwright", "bazel", "forge", "stack", "cabal", "rails":
		return len(operands) > 0 && (operands[0] == "test" || operands[0] == "nextest")
	case "npm", "pnpm", "yarn", "bun":
		return !slices.ContainsFunc(operands, func(o string) bool { return o == "add" || o == "install" || o == "i" || o == "remove" }) &&
			slices.ContainsFunc(operands, func(o string) bool { return isTestTarget(o) || slices.Contains(testRunners(), o) })
	case "make", "just", "task", "rake", "gradle", "gradlew", "mvn", "mvnw", "sbt", "zig", "xcodebuild", "turbo", "composer":
		return slices.ContainsFunc(operands, func(o string) bool {
			return isTestTarget(o) || program == "make" && o == "check" || strings.HasPrefix(program, "mvn") && o == "verify"
		})
	case "node", "tsx":
		return slices.Contains(c.args, "--test")
	case "python", "python3":
		return len(operands) > 1 && operands[0] == "manage.py" && operands[1] == "test"
	}
	return slices.Contains(testRunners(), program)
}

func isTestTarget(name string) bool {
	return name == "test" || name == "tests" || strings.HasPrefix(name, "test:") || strings.HasPrefix(name, "test-") || strings.HasSuffix(name, ":test")
}

// The lines with which test runners sum up.
var (
	failedLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:FAIL(?:ED)?\b|--- FAIL|test result: FAILED|BUILD FAILED|\[\w+\] BUILD FAILURE|Failed!|error: could not compile|` +
			`make.*\*\*\* |[#ℹ] fail [1-9]|[1-9]\d* (?:fail|failing)$|` +
			`(?:=+ |Tests?:? +|Test (?:Files|Suites):? +|\d+% tests |\d+ \w+, ).*\b[1-9]\d* (?:tests? )?(?:failed|failures?|errors? in)\b|[1-9]\d* (?:failed|errors? in)\b)`)
	})
	passedLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:ok +\t|ok  |PASS$|OK(?:$| \()|test result: ok|BUILD SUCCESSFUL|\[\w+\] BUILD SUCCESS|Passed!|[#ℹ] fail 0|0 fail$|` +
			`100% tests passed|(?:=+ |Tests?:? +|Test (?:Files|Suites):? +)?[1-9]\d* pass(?:ed|ing)\b|\d+ \w+, 0 failures)`)
	})
)

// testRunOf reads the output first, since agents pipe it through tail or grep, which hides the exit status.
func testRunOf(ref Ref, c command, script []command, ended commandOutcome) TestRun {
	run := TestRun{Ref: ref, Command: strings.Join(c.args, " "), Outcome: Unknown}
	failure, success := verdictLines(ended.printed)
	statusTells := ended.exited && !c.masked
	switch {
	case statusTells && !ended.failed && (failure == "" || success != ""):
		run.Outcome, run.Evidence = Passed, success
	case failure != "":
		run.Outcome, run.Evidence = Failed, failure
	case statusTells && (success == "" || isTest(script[len(script)-1])): // else the failure is a later command's
		run.Outcome = Failed
	case ended.running:
		run.Outcome = Unfinished
	case success != "":
		run.Outcome, run.Evidence = Passed, success
	}
	return run
}

// verdictLines returns the last lines that tell of failure and of success, preferring one that says more than a word.
func verdictLines(printed string) (failure, success string) {
	const longestLine = 300
	for line := range strings.Lines(printed) {
		line = strings.TrimSpace(line)
		if len(line) > longestLine || !mayBeVerdict(line) {
			continue
		}
		if failedLine().MatchString(line) {
			failure = moreTelling(failure, line)
		} else if passedLine().MatchString(line) {
			success = moreTelling(success, line)
		}
	}
	return safetext.Line(strings.Trim(failure, "= ")), safetext.Line(strings.Trim(success, "= "))
}

// mayBeVerdict spares most lines the regular expressions.
func mayBeVerdict(line string) bool {
	return line != "" && strings.IndexByte("F-tB[em#=TPoO0123456789\xe2", line[0]) >= 0
}

func moreTelling(earlier, line string) string {
	if earlier != "" && !strings.ContainsAny(line, " \t") {
		return earlier
	}
	return strings.Clone(line)
}
