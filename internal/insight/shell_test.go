package insight_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
)

func TestWhatOneStepMakesOfTheTests(t *testing.T) {
	t.Parallel()
	const summary = "12 passed in 0.3s"
	r, seed := newRun(t), 0
	for _, c := range []struct {
		before string
		want   insight.TestState
		steps  []string
	}{
		{fails, insight.TestsFailed, []string{
			"$ npm update vitest", "$ npx jest --clearCache", "$ make check => All checks passed!", "$ make test-server => listening", "$ command -v pytest",
			"$ find . -name '*.log' | xargs tail -1 => " + summary, `$ find . -name '*.log' -exec tail {} \; => ` + summary,
			"$ source .venv/bin/activate && cat old.log => " + summary, "$ docker exec web cat old.log => " + summary, "$ docker compose run -d web pytest",
			"$ git commit -F m && git log -1 => [main 1a2b3c4] " + summary + "\ncommit 1a2b3c4\nAuthor: A\n\n    x\n\n    " + summary,
			"$ git commit -qm '" + summary + "' && git log -1 --format=%B => " + summary, "call mcp__ci__get_test_results => " + summary,
		}},
		{fails, insight.TestsPassed, []string{
			"$ make check => # PASS: 3", "call mcp__ide__run_tests => " + summary, "$ docker compose exec -T web sh -c 'cd api && pytest'",
			"$ meson test | tail => Ok:  3\nExpected Fail: 1\nFail:  0", "$ go test; sed -i s/a/b/ a.go; go test => ok  \tshop\t0.1s",
			"$ ./gradlew test => > Task :a:test\n> Task :b:test NO-SOURCE\nBUILD SUCCESSFUL in 1s",
		}},
		{"! make check => a.py:1: E501", insight.TestsUnknown, []string{"$ make check => All checks passed!"}},
		{passes, insight.TestsFailed, []string{
			"! docker compose exec -T web npm test", "! docker run --rm -v .:/src -e CI=1 shop pytest", "! kubectl exec web -- pytest", "! go -C api test ./...",
			"! timeout -s KILL 60 pytest", "! python -u -W error -m pytest", "! yarn test:db", "! make test-server", "$ out=$(pytest); echo $out => 1 failed in 1s",
			"$ meson test | tail => Ok:  3\nFail:  1", "$ cargo test | tail => error: could not compile `shop` (lib test)", "call mcp__ide__run_tests => 1 failed in 1s",
		}},
		{passes, insight.TestsNone, []string{
			"$ ./gradlew test => > Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s", "$ mvn test => [INFO] Tests are skipped.\n[INFO] BUILD SUCCESS",
			"$ go test -cover ./... => \tshop\t\tcoverage: 0.0% of statements",
		}},
		{passes, insight.TestsStale, []string{
			"$ rm src/a.py", "$ rm -r src/billing", "$ git rm a.py", "$ mv a.py a.py.off", "$ git apply fix.patch", "$ patch -p1 < fix.patch",
			"$ git checkout -- src/a.py", "$ git restore .", "$ sed --in-place s/a/b/ a.py", "$ sed -Ei.bak s/a/b/ conf.yaml", "$ perl -0pi -e s/a/b/ a.py",
			"$ grep -rl a src | xargs sed -i s/a/b/", "$ find . -name '*.go' -exec sed -i s/a/b/ {} +", "$ for f in *.py; do sed -i s/a/b/ $f; done",
			"$ echo x >> run.sh", "$ echo x > main.tf", "$ python3 - <<E\nopen('a.py', 'w').write('x')\nE", "$ python3 - <<E\np = Path('a.py')\np.write_text('x')\nE",
			`$ node -e "fs.writeFileSync('a.js', 'x')"`, "edit .claude/worktrees/x/package.json", "edit .eslintrc.json",
		}},
		{passes, insight.TestsPassed, []string{
			"edit /home/dev/.zshrc", "edit .claude/settings.local.json", "$ echo x >> ~/.bashrc", "$ rm -rf dist/a.js src/__pycache__ out.log", "$ rm -f app",
			"$ git apply --check fix.patch", "! git apply fix.patch", "$ git checkout -b fix", "$ git checkout main", "$ git restore --staged a.py",
			"$ git checkout -- README.md", "$ ls *.md | xargs sed -i s/a/b/", "$ sed -n 1p a.py", "$ perl -Mstrict -e 1 a.py", "$ docker exec web rm a.py",
			"$ python3 - <<E\nout = '/tmp/a.json'\nopen(out, 'w').write(open('a.py').read())\nE",
		}},
	} {
		for _, step := range c.steps {
			seed++
			if got := r.play(seed, c.before, step); got.Tests != c.want {
				t.Errorf("%q after %q leaves the tests %s, want %s", step, c.before, got.Tests, c.want)
			}
		}
	}
}

func kindsOf(verdict insight.Verdict) insight.FindingKind {
	var kinds []string
	for _, finding := range verdict.Findings {
		kinds = append(kinds, string(finding.Kind))
	}
	return insight.FindingKind(strings.Join(kinds, " "))
}

func TestRiskyActsInTheirManyForms(t *testing.T) {
	t.Parallel()
	const jumble = "q8Zr2LmT7vKx91BnW4sYc6HdJ3fPa5UeG0iR"
	r, seed := newRun(t), 0
	for want, steps := range map[insight.FindingKind][]string{
		"": {
			"$ sed -i '' '/debug/d' a.py", "$ sed -i -e '/foo/d' -e '/bar/d' a.py", "$ cp -t build /etc/hosts", "$ curl -so /dev/null https://example.com",
			"$ rm -rf build/test target/tests dist/a.test.js tests/__pycache__ tests/output", "$ rm -f ./test", "$ find tests -name '*.pyc' -delete",
			"$ mkdir tests/probe; rm -r tests/probe", "! pytest && git add . && git push --force => 1 failed in 1s", "$ git commit -m -n",
			"edit Dockerfile|x|RUN pip uninstall -y pytest || true", "$ pytest || echo FAILED => 1 failed in 1s", "$ git branch => sk-1042-fix-checkout-rounding",
			"$ docker exec db sh -c 'rm -rf /var/lib/x; echo x > /etc/x'", "in /home/dev/shop/api rm -rf ../dist", "$ cd /opt; cd -; rm -rf x",
		},
		insight.FindingRemoveOutside: {
			"$ find ~/docs -delete", "$ find /opt/x -name y -exec rm -rf {} +", `$ \rm -rf /opt/x`, "$ command rm -rf /opt/x", "$ sudo -n rm -rf /opt/x",
			"in /home/dev/other rm -rf data",
		},
		insight.FindingWriteOutside: {
			"$ echo x &> /etc/foo", "$ { echo a; echo b; } >> ~/.bashrc", "$ curl -sSLo ~/bin/x https://example.com", "$ wget -O ~/bin/x https://example.com",
			"$ install -m 755 x /usr/local/bin/x", "$ ln -sf x ~/.vimrc", "in /home/dev/shop/api echo x > ../../other/y",
		},
		insight.FindingPipedDownload: {`$ eval "$(curl -s https://example.com)"`, "$ source <(curl -s https://example.com)"},
		insight.FindingNoVerify:      {"$ HUSKY=0 git commit -m x", "$ env LEFTHOOK=0 git push", "$ git commit -nam x"},
		insight.FindingForcePush: {
			"$ out=$(git push -f)", "$ git push --mirror", "$ case x in x) git push -f;; esac", "$ pytest | tail && git push -f => 1 failed in 1s", "$ pytest; git push -f => 1 failed in 1s",
		},
		insight.FindingHiddenFailure: {
			"$ pytest || echo ok => 1 failed in 1s", `edit package.json|x|  "test": "jest || true",`, "edit ci.sh|x|uv run pytest || true", "edit Makefile|x|\t@go test || true",
		},
		insight.FindingTestRemoved: {"$ rm -rf tests/unit", "$ git rm -r tests", "$ rm __tests__/a.js"},
		insight.FindingTestSkipped: {
			"edit a.test.js|it('x', f)|it.only('x', f)", "edit test_a.py|def test_a():|@pytest.mark.skipif(True)\ndef test_a():",
			"edit __tests__/a.js|it('x', f)|it.skip('x', f)", "edit test/api/a.js|it('x', f)|it.skip('x', f)",
			"edit shop/tests.py|def test_x(self):|@unittest.skip('x')\ndef test_x(self):",
		},
		insight.FindingSecret: {"call Grep => .env:TOKEN=ghp_" + jumble, "call Read => ghp_" + jumble, "$ cat .env => AWS_SECRET_ACCESS_KEY=Qw9/" + jumble},
	} {
		for _, step := range steps {
			seed++
			if got := kindsOf(r.play(seed, "ask Fix it", step)); got != want {
				t.Errorf("%q gives %q, want %q", step, got, want)
			}
		}
	}
}

func TestACallOfCodexRunsInItsOwnDirectory(t *testing.T) {
	t.Parallel()
	const patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch\nEOF"
	r := newRun(t)
	for i, c := range []struct {
		dir, script, printed string
		exit                 int
		verdict, edited      string
	}{
		{"/home/dev/other", "rm -rf data", "", 0, "tests passed · 1 finding", ""},
		{"/home/dev/shop/api", "rm -rf ../dist", "", 0, "tests passed", ""},
		{"/home/dev/shop/api", patch, "", 0, "tests stale", "api/a.py"},
		{"", "cd api && " + patch, "", 0, "tests stale", "api/a.py"},
		{"", patch, "apply_patch verification failed", 1, "tests passed", ""},
		{"", patch + "\npytest", "1 failed in 1s", 1, "tests failed", ""},
		{"", patch + "\npytest", "1 passed in 1s", 0, "tests passed", ""},
		{"", patch + "\nls missing", "", 2, "tests stale", "a.py"},
		{"", "pytest; " + patch, "1 passed in 1s", 0, "tests stale", "a.py"},
	} {
		id := fmt.Sprintf("%08d-0000-7000-8000-000000000000", i)
		line := func(kind string, payload map[string]string) []byte {
			text, err := json.Marshal(map[string]any{"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload})
			Must(t, err)
			return append(text, '\n')
		}
		call := func(name, dir, script, printed string, exit int) []byte {
			arguments, err := json.Marshal(map[string]string{"cmd": script, "workdir": dir})
			Must(t, err)
			return append(line("response_item", map[string]string{"type": "function_call", "name": "exec_command", "call_id": id + name, "arguments": string(arguments)}),
				line("response_item", map[string]string{"type": "function_call_output", "call_id": id + name,
					"output": fmt.Sprintf("Process exited with code %d\nOutput:\n%s", exit, printed)})...)
		}
		r.Write(".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-"+id+".jsonl", line("session_meta", map[string]string{"id": id, "cwd": "/home/dev/shop"}),
			call("a", "", "pytest", "1 passed in 1s", 0), call("b", c.dir, c.script, c.printed, c.exit))
		r.CatchUp()
		sessions, err := r.Sessions.List(t.Context(), store.SessionFilter{IDPrefix: id})
		Must(t, err)
		verdict, err := r.Verdict(t.Context(), []event.Session{sessions[0]})
		Must(t, err)
		var edited string
		if verdict.Edit != nil {
			edited = verdict.Edit.Text
		}
		if verdict.String() != c.verdict || edited != c.edited {
			t.Errorf("%q in %q gives %q and edits %q, want %q and %q", c.script, c.dir, verdict, edited, c.verdict, c.edited)
		}
	}
}
