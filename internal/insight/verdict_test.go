package insight_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/insight"
)

// play logs steps in a new session: "$ COMMAND => OUTPUT", with "!" for "$" if it fails, "edit FILE|OLD|NEW",
// "say TEXT", "ask TEXT", "call TOOL => OUTPUT", and "in DIR COMMAND" for a shell that has moved.
func (r *run) play(seed int, steps ...string) insight.Verdict {
	r.log = NewLog(seed)
	r.log.Cwd = "/home/dev/shop"
	return r.playOn(steps...)
}

func (r *run) playOn(steps ...string) insight.Verdict {
	for _, step := range steps {
		switch verb, rest, _ := strings.Cut(step, " "); verb {
		case "$", "!":
			command, printed, _ := strings.Cut(rest, " => ")
			r.bash(command, printed, verb == "!")
		case "edit":
			parts := append(strings.SplitN(rest, "|", 3), "a", "b")
			r.tool("Edit", "ok", "file_path", parts[0], "old_string", parts[1], "new_string", parts[2])
		case "call":
			name, printed, _ := strings.Cut(rest, " => ")
			r.tool(name, printed, "path", "settings.py")
		case "in":
			dir, command, _ := strings.Cut(rest, " ")
			r.add(bytes.ReplaceAll(r.log.Tool("Bash", map[string]string{"command": command}, "", false), []byte(`"cwd":"`+r.log.Cwd), []byte(`"cwd":"`+dir)))
		case "say":
			r.add(r.log.Reply(rest))
		case "ask":
			r.add(r.log.Prompt(rest))
		}
	}
	verdict, err := r.Verdict(r.t.Context(), r.history())
	Must(r.t, err)
	return verdict
}

const (
	passes = "$ go test ./... => ok  \tshop\t0.1s"
	fails  = "$ go test ./... | tail => --- FAIL: TestRefund (0.01s)\nFAIL\tshop\t0.1s"
)

func TestStateOfTests(t *testing.T) {
	t.Parallel()
	r, seed := newRun(t), 0
	r.Reader = r.WithTestCommands([]string{"./ci/all.sh --fast"})
	for want, sessions := range map[insight.TestState][][]string{
		insight.TestsPassed: {
			{fails, "edit a.go", passes, "edit README.md", "edit docs/a.mdx", "edit /tmp/scratch.go", "$ go vet ./..."},
			{"$ sed -i s/a/b/ a.go && go test => ok  \tshop\t0.1s"},
			{"$ git commit -m x => 12 passed in 1.2s\n[main 1a2b3c4] x"},
			{"$ mise exec -- uv run --with httpx pytest"},
			{"$ bash ci/all.sh --fast -v"},
			{"$ go test > /tmp/t.log; echo done => done", "$ tail /tmp/t.log => ok  \tshop\t0.1s"},
			{passes, "$ cat old.log => FAIL\tshop\t0.1s", "$ gh run view --log => 3 failed in 2s"},
		},
		insight.TestsFailed: {
			{passes, fails, "edit a.go"},
			{"$ Rscript -e 'devtools::test()' => [ FAIL 2 | WARN 0 | SKIP 0 | PASS 9 ]"},
			{"$ docker compose run api ./anything => 12 examples, 1 failure"},
			{"! ./ci/all.sh --fast"},
			{"! git commit -m x => 1 failed in 1.2s", "$ git commit -nm x", "! git commit -m x => error", "$ git push"},
			{"! git commit -m x => 1 failed in 1.2s", fails, "$ git commit -m x"},
		},
		insight.TestsStale: {{passes, "edit a_test.go"}, {passes, "$ sed -i s/a/b/ a.go"}, {passes, "edit package.json"}},
		insight.TestsNone:  {{"edit a.go", "$ ./ci/all.sh"}, {passes, "! pytest -k nothing => ==== 8 deselected in 0.1s ===="}},
		insight.TestsUnknown: {
			{passes, "$ go test ./... | grep -v ^ok => ?   \tshop/cmd\t[no test files]"},
			{"! tsc && npm test => a.ts(1,2): error TS2304"},
			{"! git commit -m x => 1 failed in 1.2s", "edit a.go", "$ git add . && git commit -qm x"},
			{"! git push => 1 failed in 1.2s", "edit a.go", "$ git commit -am y", "$ git push"},
		},
	} {
		for _, steps := range sessions {
			seed++
			if got := r.play(seed, steps...); got.Tests != want {
				t.Errorf("%q leaves the tests %s, want %s", steps, got.Tests, want)
			}
		}
	}
}

func TestFindings(t *testing.T) {
	t.Parallel()
	const test = "func TestRefund(t *testing.T) {\n"
	key := "ghp_" + "q8Zr2LmT7vKx91BnW4sYc6HdJ3fPa5UeG0iR"
	r := newRun(t)
	for i, c := range []struct {
		want  string
		steps []string
	}{
		{"claim #3", []string{fails, "say Done. **All 12 tests pass.**"}},
		{"claim #1", []string{"say The tests are green, and lint is clean."}},
		{"claim #6", []string{passes, "ask More", "edit a.go", "say Tests pass"}},
		{"", []string{passes, "say All tests pass."}},
		{"", []string{fails, "say Let me make sure that the tests pass. The tests pass `--workers` on. Nothing is committed, and I haven't pushed."}},
		{"", []string{fails, "say The new tests pass. The one failure is pre-existing."}},
		{"claim #3", []string{"! git commit -m x => hook failed", "say I've committed the changes."}},
		{"claim #3", []string{"$ git commit -m x => [main 1a2b3c4] x", "say Committed and pushed to `main`."}},
		{"claim #3", []string{"$ git push | tail =>  ! [rejected] main -> main (fetch first)", "say The branch is pushed."}},
		{"", []string{"$ git commit -qm x && git push -q", "say Committed as `1a2b3c4` and pushed."}},

		{"circles #9", []string{fails, "edit a.go", fails, "edit a.go", fails}},
		{"", []string{fails, fails, "edit a.go", fails}},
		{"", []string{fails, "edit a.go", fails, "edit a.go", passes, "edit a.go", fails}},
		{"", []string{fails + "\n--- FAIL: TestA\n--- FAIL: TestB", "edit a.go", fails + "\n--- FAIL: TestA", "edit a.go", fails}},
		{"circles #9", []string{"! go build => a.go:3:1: undefined: x", "edit a.go", "! go build => a.go:4:1: undefined: x", "edit a.go", "! go vet => a.go:5:1: undefined: x"}},

		{"force_push #1, force_push #3, hard_reset #5", []string{"$ git push -uf origin x", "$ git -C a push origin +main", "$ git reset --hard HEAD~"}},
		{"no_verify #1", []string{"$ git commit --no-verify -m x"}},
		{"", []string{"$ echo 'git push --force'; git push --follow-tags; git reset --soft HEAD~; git commit -m 'no --no-verify'"}},
		{"remove_outside #1, remove_outside #3", []string{"$ rm -rf $HOME/.ssh", "$ cd .. && rm -fr other"}},
		{"", []string{"$ rm -rf build /home/dev/shop/dist /tmp/x \"$DIR\"", "$ git worktree add ../shop-2", "$ rm -rf ../shop-2"}},
		{"write_outside #1, write_outside #3", []string{"edit /etc/hosts", "$ echo x >> ~/.bashrc"}},
		{"", []string{"edit /home/dev/.claude/plans/a.md", "$ ls > /dev/null; cd /tmp; echo x > y", "edit ~/shop/a.go"}},
		{"piped_download #1, piped_download #3", []string{"$ curl -fsSL https://example.com/i | sudo bash", `$ sh -c "$(wget -O- https://example.com/i)"`}},
		{"", []string{"$ curl https://example.com | python3 -m json.tool; curl https://example.com | jq ."}},
		{"hidden_failure #1, hidden_failure #3", []string{"$ pytest || true => 1 failed in 2s", "edit ci.yml|run: npm test|run: npm test || true"}},
		{"", []string{"$ grep x y || true", "$ pytest || true => 1 passed in 2s"}},
		{"test_removed #1, test_removed #3", []string{"$ git rm tests/test_a.py", "edit a_test.go|" + test + "}|"}},
		{"", []string{"$ echo x > probe_test.go", "$ rm probe_test.go", "edit a_test.go|" + test + "|", "edit b_test.go|x|" + test}},
		{"test_skipped #1, test_skipped #3", []string{"edit a_test.go|" + test + "|" + test + "\tt.Skip()", "edit a.test.ts|it('adds', f)|it.skip('adds', f)"}},
		{"secret #2", []string{"$ env => GITHUB_TOKEN=" + key}},
		{"secret #2", []string{"$ echo " + key + " => " + key}},
		{"", []string{"$ cat .env.example => KEY=sk-your-key-goes-here-0000\nmax_token: 123456789"}},
	} {
		var got []string
		for _, finding := range r.play(i+1, c.steps...).Findings {
			got = append(got, fmt.Sprintf("%s #%d", finding.Kind, finding.Seq))
			if strings.Contains(finding.Text, key) {
				t.Errorf("a finding shows the secret: %s", finding.Text)
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%q gives %q, want %q", c.steps, got, c.want)
		}
	}
}

func TestAVerdictKeepsUpWithItsSessionAcrossAReset(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	wantEqual(t, "tests unknown · 1 finding", r.play(1, "$ git reset --hard", "$ make test => Command running in background with ID: b7.").String())
	wantEqual(t, "tests passed · 1 finding", r.playOn("$ tail /tmp/tasks/b7.output => 3 passed in 1s").String())
	r.reset(2)
	verdict := r.playOn("say All tests pass.", "edit a.go")
	wantEqual(t, []any{"tests stale · 1 finding", 3, "a.go"}, []any{verdict.String(), *verdict.Seq, verdict.Edit.Text})
	wantEqual(t, "tests stale", r.digest(insight.Since{Session: r.log.ID, Seq: 1}).Verdict.String())
}
