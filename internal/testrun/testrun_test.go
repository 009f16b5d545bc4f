package testrun_test

import (
	"strings"
	"testing"

	"reins/internal/testrun"
)

func TestSummariesAreKnownWithoutTheirCommand(t *testing.T) {
	t.Parallel()
	for want, outputs := range map[string][]string{
		"passed": {
			"?   \tshop/cmd\t[no test files]\nok  \tshop/a\t0.1s\nok  \tshop/b\t0.1s [no tests to run]",
			"===== 41 passed, 1 xfailed, 2 warnings in 6.02s =====", "Ran 7 tests in 0.003s\n\nOK (skipped=1)",
			"Tests:       5 passed, 5 total", " Test Files  2 passed (2)\n      Tests  9 passed | 1 skipped (10)",
			"  12 passing (40ms)", " 27 pass\n 0 fail", "ℹ tests 3\nℹ pass 3\nℹ fail 0", "ok | 4 passed | 0 failed (12ms)", "  5 passed (3.1s)",
			"test result: ok. 4 passed; 0 failed; 0 ignored\n\ntest result: ok. 0 passed; 0 failed; 0 ignored",
			"     Summary [   0.021s] 14 tests run: 14 passed, 1 skipped", "12 examples, 0 failures, 1 pending",
			"5 runs, 9 assertions, 0 failures, 0 errors, 0 skips", "1 doctest, 8 tests, 0 failures",
			"[INFO] Tests run: 8, Failures: 0, Errors: 0, Skipped: 1", "OK (3 tests, 5 assertions)",
			"Passed!  - Failed:     0, Passed:    12, Skipped:     0, Total:    12, Duration: 1 s",
			"100% tests passed, 0 tests failed out of 4", "[  PASSED  ] 6 tests.", "All tests passed (9 assertions in 2 test cases)",
			"Executed 3 tests, with 0 failures (0 unexpected) in 0.1 (0.2) seconds", "00:02 +14: All tests passed!",
			"[info] Tests: succeeded 4, failed 0, canceled 0, ignored 0, pending 0", "Tests Passed: 4, Failed: 0, Skipped: 0",
			"[ FAIL 1 | WARN 0 | SKIP 0 | PASS 3 ]\n[ FAIL 0 | WARN 2 | SKIP 0 | PASS 9 ]",
			"web:test: Tests:       5 passed, 5 total", "[test:unit] ok  \tshop\t(cached)", "api-1  | ==== 3 passed in 0.2s ====",
			"    ✔  All specs passed!   00:10  9  9  -  -  -", "1 feature passed, 0 failed, 0 skipped\n3 scenarios passed, 0 failed, 0 skipped",
			"3 scenarios (3 passed)", "SUCCESS! -- 4 Passed | 0 Failed | 0 Pending | 0 Skipped", "# TOTAL: 5\n# PASS:  4\n# XFAIL: 1\n# FAIL:  0\n# ERROR: 0",
			`{"Action":"pass","Package":"shop","Test":"TestA","Elapsed":0}`, "ℹ pass 3\nℹ fail 0\nℹ cancelled 0",
			"test result: ok. 4 passed; 0 failed; 0 ignored\nerror: could not compile `shop` (lib) due to 1 previous error",
		},
		"failed": {
			"      Tests  9 passed (9)\n     Errors  1 error", "ℹ pass 2\nℹ fail 0\nℹ cancelled 1", "== 2 errors in 0.12s ==", "1 warning, 1 error in 62.1s (0:01:02)",
			"    ✖  1 of 3 failed (33%)   00:10  9  8  1  -  -", "2 scenarios passed, 1 failed, 0 skipped", "3 scenarios (1 failed, 2 passed)",
			"Tests: 5, Assertions: 4, Errors: 1.", "FAIL! -- 3 Passed | 1 Failed | 0 Pending | 0 Skipped", "# PASS:  4\n# FAIL:  1", "# PASS:  4\n# ERROR: 1",
			`{"Time":"2026-03-01T10:00:00Z","Action":"fail","Package":"shop","Elapsed":0.1}`,
			"ok  \tshop/a\t0.1s\nFAIL\tshop/b [build failed]\nFAIL", "1 failed, 19 passed in 0.4s", "1 passed, 2 errors in 0.4s", "FAILED (failures=1)",
			"Tests:       1 failed, 4 passed, 5 total", "  12 passing (40ms)\n  1 failing", " 1346 pass\n 114 fail", "# pass 3\n# fail 1",
			"test result: FAILED. 3 passed; 1 failed; 0 ignored", "12 examples, 1 failure", "5 runs, 9 assertions, 0 failures, 1 errors, 0 skips",
			"[ERROR] Tests run: 8, Failures: 0, Errors: 2, Skipped: 0", "Tests: 3, Assertions: 5, Failures: 1.", "9 tests completed, 2 failed",
			"Failed!  - Failed:     1, Passed:    11, Skipped:     0, Total:    12", "75% tests passed, 1 tests failed out of 4", "[  FAILED  ] 2 tests, listed below:",
			"Executed 3 tests, with 1 failure (0 unexpected) in 0.1 (0.2) seconds", "00:02 +13 -1: Some tests failed.",
			"[ FAIL 0 | WARN 0 | SKIP 0 | PASS 1 ][ FAIL 2 | WARN 0 | SKIP 0 | PASS 9 ]",
		},
		"empty": {
			"Ran 1 test in 0.000s\n\nOK (skipped=1)", "There are no tests to run", "# PASS:  0\n# SKIP:  2", "2 scenarios (2 skipped)",
			"testing: warning: no tests to run\nPASS\nok  \tshop\t0.1s [no tests to run]", "==== no tests ran in 0.01s ====", "==== 8 deselected in 0.01s ====",
			"Ran 0 tests in 0.000s\n\nOK", "No tests found, exiting with code 0", "  0 passing (1ms)", " 0 pass\n 0 fail", "Tests:       3 skipped, 3 total",
			"test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 9 filtered out", "0 examples, 0 failures", "[ FAIL 0 | WARN 0 | SKIP 2 | PASS 0 ]",
			"[INFO] Tests run: 0, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
		},
		"no run": {"BUILD SUCCESSFUL in 2s", "OK", "All checks passed!", "Found 3 errors in 2 files.", "[main 1a2b3c4] Make 3 tests pass", "FAILED: obj/a.o"},
	} {
		for _, printed := range outputs {
			s, got := testrun.Read(printed), "empty"
			switch {
			case !s.Certain:
				got = "no run"
			case s.Failure != "":
				got = "failed"
			case s.Success != "":
				got = "passed"
			}
			if got != want {
				t.Errorf("%q is %s, want %s: %+v", printed, got, want, s)
			}
		}
	}
}

func TestCommandsThatRunTests(t *testing.T) {
	t.Parallel()
	for want, commands := range map[bool][]string{
		true: {"mise run test", "mise test:ci", "just e2e-tests", "pnpm --filter web test", "gradlew :app:testDebugUnitTest", "cargo +nightly nextest run",
			"Rscript -e devtools::test()", "R CMD check .", "python manage.py test", "php artisan test", "bash scripts/run-tests.sh", "test.sh", "deno task test",
			"go -C api test ./...", "make -C api test", "gradlew test -x lint", "mvn verify -DskipTests=false", "yarn workspace web test", "npm -w web run test",
			"yarn jest", "pytest -v", "ctest -V", "tox run", "tox -e py312", "mise run lint ::: test", "cypress run", "behave", "cucumber-js"},
		false: {"mise run lint", "mise tasks", "npm run build:test", "npm install jest", "gradlew build -x test", "go test -c", "test -f x", "Rscript plot.R",
			"python test_data.py", "bun src/cli.ts eval --test-id x", "make -n test", "vitest list",
			"npm update vitest", "yarn upgrade jest", "poetry show pytest", "npm run lint test", "jest --clearCache", "vitest -v", "yarn vitest -v",
			"pytest --fixtures", "make -C test", "make check", "make test-server", "tox -e lint", "ctest -N", "cargo nextest list", "cypress open",
			"mvn verify -DskipTests=true", "mvn verify -Dmaven.test.skip=true"},
	} {
		for _, command := range commands {
			if testrun.IsCommand(strings.Fields(command)) != want {
				t.Errorf("%q runs tests: want %v", command, want)
			}
		}
	}
}
