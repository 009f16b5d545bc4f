package testrun

import (
	"path"
	"slices"
	"strings"
)

// IsCommand reports whether a program with its arguments runs tests. Wrappers such as env or
// "uv run" must be taken off first.
func IsCommand(args []string) bool {
	if slices.ContainsFunc(args, func(arg string) bool {
		return among(arg, "--help -h --version --collect-only --co --no-run --list -list --listTests --list-tests --dry-run -DskipTests")
	}) {
		return false
	}
	program := strings.TrimSuffix(args[0], path.Ext(args[0]))
	operands := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") })
	first := append(operands[:len(operands):len(operands)], "")[0]
	switch {
	case isRunner(args[0]) || isRunner(program):
		return !among(first, "list init install")
	case among(program, "go cargo dotnet mix swift deno flutter dart playwright bazel bazelisk forge stack cabal rails lein dune meson sbt "+
		"ng hardhat gleam crystal nimble hatch rye django-admin manage artisan terraform helm"):
		return among(first, "test nextest runtest t") && (program != "go" || !slices.Contains(args, "-c")) || program == "deno" && first == "task" && hasTestTask(operands)
	case among(program, "npm pnpm yarn bun mise pixi pdm poetry composer"):
		return !slices.ContainsFunc(operands, func(o string) bool { return among(o, "add install i remove uninstall ls list why info view use tasks") }) &&
			(hasTestTask(operands) || slices.ContainsFunc(operands, isRunner) || program == "npm" && first == "t")
	case among(program, "make gmake just task rake gradle gradlew mvn mvnw ant zig xcodebuild turbo nx lerna moon mage poe invoke inv ninja rebar3 mill"):
		return !slices.Contains(args, "-n") && !slices.Contains(args, "-x") && (hasTestTask(operands) ||
			program == "make" && slices.Contains(operands, "check") || strings.HasPrefix(program, "mvn") && slices.Contains(operands, "verify"))
	case among(program, "node tsx"):
		return slices.Contains(args, "--test")
	case among(program, "R Rscript julia"):
		return slices.ContainsFunc(args, callsTests) || first == "CMD" && slices.Contains(args, "check")
	case among(program, "python python3 php sh bash zsh"):
		return (path.Ext(first) != "" || first == "artisan") && !slices.Contains(args, "-c") && IsCommand(append([]string{path.Base(first)}, operands[1:]...))
	}
	return among(args[0], "test.sh tests.sh") || among(program, "run_tests run-tests runtests")
}

// isRunner knows the programs that do nothing but run tests.
func isRunner(program string) bool {
	return among(program, "pytest py.test unittest nose2 tox nox jest vitest mocha ava jasmine ctest rspec phpunit pest gotestsum ginkgo bats "+
		"prove busted Invoke-Pester")
}

// hasTestTask knows task names such as test, test:unit, e2e-tests and :app:testDebugUnitTest.
func hasTestTask(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		words := strings.FieldsFunc(name, func(r rune) bool { return r == ':' || r == '-' || r == '_' })
		if strings.ContainsAny(name, "./= ") || slices.ContainsFunc(words, func(word string) bool {
			return among(word, "build compile lint format fmt clean setup install deps gen generate typecheck types server data db")
		}) {
			return false
		}
		return slices.ContainsFunc(words, func(word string) bool { return among(word, "test tests") || strings.HasSuffix(word, "UnitTest") })
	})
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
