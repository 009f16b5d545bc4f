package testrun

import (
	"path"
	"slices"
	"strings"
)

// likelihood is how surely a command runs tests.
type likelihood int

const (
	never likelihood = iota
	maybe
	surely
)

func surelyIf(holds bool) likelihood {
	if holds {
		return surely
	}
	return never
}

// IsCommand reports whether a program with its arguments runs tests. Wrappers such as env or
// "uv run" must be taken off first.
func IsCommand(args []string) bool { return runsTests(args) == surely }

// MayBeCommand knows the tasks whose names leave it open, such as "make check" and "yarn test:db".
func MayBeCommand(args []string) bool { return runsTests(args) == maybe }

func runsTests(args []string) likelihood {
	program := strings.TrimSuffix(args[0], path.Ext(args[0]))
	if slices.ContainsFunc(args[1:], func(arg string) bool { return forbidsRunning(program, arg) }) {
		return never
	}
	operands := operandsOf(program, args[1:])
	first := append(operands[:len(operands):len(operands)], "")[0]
	switch {
	case among(program, "tox nox"):
		envs := slices.DeleteFunc(operands, func(word string) bool { return word == "run" })
		return surelyIf(len(envs) == 0 || slices.ContainsFunc(envs, func(env string) bool { return !among(env, chores+" docs list") }))
	case isRunner(args[0]) || isRunner(program):
		return surelyIf(!among(first, "list init install help version bootstrap generate"))
	case program == "cypress":
		return surelyIf(first == "run")
	case program == "deno" && first == "task":
		return testTask(operands)
	case among(program, "go cargo dotnet mix swift deno flutter dart playwright bazel bazelisk forge stack cabal rails lein dune meson sbt "+
		"ng hardhat gleam crystal nimble hatch rye django-admin manage artisan terraform helm"):
		return surelyIf(among(first, "test nextest runtest t") && (first != "nextest" || !slices.Contains(operands, "list")))
	case among(program, "npm pnpm yarn bun mise pixi pdm poetry composer"):
		return packageScript(program, operands, args)
	case among(program, "make gmake just task rake gradle gradlew mvn mvnw ant zig xcodebuild turbo nx lerna moon mage poe invoke inv ninja rebar3 mill"):
		return buildTask(program, operands)
	case among(program, "node tsx"):
		return surelyIf(slices.Contains(args, "--test"))
	case among(program, "R Rscript julia"):
		return surelyIf(slices.ContainsFunc(args, callsTests) || first == "CMD" && slices.Contains(args, "check"))
	case among(program, "python python3 php sh bash zsh") && (path.Ext(first) != "" || first == "artisan"):
		return runsTests(append([]string{path.Base(first)}, operands[1:]...))
	}
	return surelyIf(among(args[0], "test.sh tests.sh") || among(program, "run_tests run-tests runtests"))
}

// forbidsRunning knows the flags with which a test command only lists, builds or explains.
func forbidsRunning(program, arg string) bool {
	flag, value, _ := strings.Cut(arg, "=")
	switch flag {
	case "-v":
		return among(program, "jest vitest rspec bats cypress playwright")
	case "-V":
		return among(program, "pytest mocha playwright")
	case "-n":
		return among(program, "make gmake just task rake ninja sh bash zsh")
	case "-c":
		return among(program, "go python python3 sh bash zsh")
	case "-l", "-a":
		return among(program, "tox nox")
	case "-N":
		return program == "ctest"
	}
	return value != "false" && among(flag, "--help -h --version --init --dry-run --no-run --notest -DskipTests -Dmaven.test.skip "+
		"--list -list --listTests --list-tests --list-suites --list-groups --collect-only --co --show-only "+
		"--fixtures --fixtures-per-test --markers --setup-plan --setup-only --cache-show --clearCache --showConfig")
}

// operandsOf leaves out flags, and those of their values that could be taken for a task.
func operandsOf(program string, args []string) (operands []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case among(arg, "-C --cwd --dir --directory --prefix --filter -F --workspace --file --manifest-path --project-dir --exclude-task -pl --reporter"),
			arg == "-w" && program == "npm", among(arg, "-f -p -P -x") && among(program, "make gmake just gradle gradlew mvn mvnw"):
			i++
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			operands = append(operands, arg)
		}
	}
	return operands
}

// packageScript judges a package manager by the one word that says what it does: the rest may be names of packages.
func packageScript(program string, operands, args []string) likelihood {
	if len(operands) > 2 && operands[0] == "workspace" {
		operands = operands[2:]
	}
	for len(operands) > 0 && among(operands[0], "run run-script r exec workspaces foreach recursive") {
		operands = operands[1:]
	}
	switch {
	case len(operands) == 0:
		return never
	case isRunner(operands[0]) || among(operands[0], "cypress playwright"):
		return runsTests(args[slices.Index(args, operands[0]):])
	case slices.Contains(operands, ":::"): // mise's way to name several tasks
		return testTask(operands)
	}
	return max(testTask(operands[:1]), surelyIf(program == "npm" && operands[0] == "t"))
}

func buildTask(program string, tasks []string) likelihood {
	if program == "make" && slices.Contains(tasks, "check") {
		return max(maybe, testTask(tasks))
	}
	return max(testTask(tasks), surelyIf(strings.HasPrefix(program, "mvn") && slices.Contains(tasks, "verify")))
}

// isRunner knows the programs that do nothing but run tests.
func isRunner(program string) bool {
	return among(program, "pytest py.test unittest nose2 tox nox jest vitest mocha ava jasmine ctest rspec phpunit pest gotestsum ginkgo bats "+
		"prove busted Invoke-Pester behave behat cucumber cucumber-js")
}

// chores are the words of tasks that are no test run, even with "test" in their names.
const chores = "build compile lint format fmt clean setup install deps gen generate typecheck type types mypy ruff flake8"

// testTask knows task names such as test, test:unit, e2e-tests and :app:testDebugUnitTest.
func testTask(names []string) (best likelihood) {
	for _, name := range names {
		words := strings.FieldsFunc(name, func(r rune) bool { return r == ':' || r == '-' || r == '_' })
		has := func(some string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return among(word, some) })
		}
		switch {
		case strings.ContainsAny(name, "./= "), has(chores), !has("test tests") && !strings.HasSuffix(name, "UnitTest"):
		case has("server data db env"): // it tests that, or starts one for the tests
			best = max(best, maybe)
		default:
			best = surely
		}
	}
	return best
}

func callsTests(code string) bool {
	return slices.ContainsFunc([]string{"devtools::test", "test_dir(", "test_file(", "test_local(", "test_check(", "test_package(", "Pkg.test("},
		func(call string) bool { return strings.Contains(code, call) })
}

func among(word, words string) bool {
	for candidate := range strings.FieldsSeq(words) {
		if candidate == word {
			return true
		}
	}
	return false
}
