package insight_test

import (
	"fmt"
	"testing"

	"reins/internal/insight"
)

func TestCommitsAndTestRunsAreReadOffCommands(t *testing.T) {
	t.Parallel()
	const ok, exit1 = false, true
	cases := []struct {
		command, printed string
		failed           bool
		want             string
	}{
		{"go test ./...", "ok  \tshop\t0.1s", ok, "passed go test ./...: ok shop 0.1s"},
		{"go test ./... 2>&1 | tail -5", "ok  \tshop/a\t0.1s\nFAIL\tshop/b\t0.2s\nFAIL", ok, "failed go test ./...: FAIL shop/b 0.2s"},
		{"go test ./... | grep -v ^ok", "", exit1, "unknown go test ./...: "},
		{"go test ./... || true", "", ok, "unknown go test ./...: "},
		{"go test ./... && go vet ./...", "ok  \tshop\t0.1s\nvet: bad", exit1, "passed go test ./...: ok shop 0.1s"},
		{"cd api\nCI=1 timeout 60 uv run python -m pytest -q", "=== 3 failed, 40 passed in 2s ===", exit1, "failed pytest -q: 3 failed, 40 passed in 2s"},
		{"pytest", "pytest: command not found", exit1, "failed pytest: "},
		{"pytest | tail -1", "\x1b[32m41 passed\x1b[0m in 6s", ok, "passed pytest: 41 passed in 6s"},
		{"npm run test:unit | cat", "89 | throw new Error(\"Item 3 failed\")\nTests:  5 passed, 5 total", ok, "passed npm run test:unit: Tests: 5 passed, 5 total"},
		{"bash -lc 'cargo test' | cat", "test result: ok. 4 passed; 0 failed;", ok, "passed cargo test: test result: ok. 4 passed; 0 failed;"},
		{"bun test | tail", " 1346 pass\n 114 fail", ok, "failed bun test: 114 fail"},
		{"./gradlew test", "", ok, "passed gradlew test: "},
		{"make check", "Command running in background with ID: b1.", ok, "unfinished make check: "},
		{"grep -r 'go test' docs; echo pytest; test -f x; pip install pytest; npm install jest; pytest --version", "", ok, ""},
		{"cat > run.sh <<'EOF'\ngo test ./...\ngit commit -m x\nEOF", "", ok, ""},
		{"git commit -am 'Fix it' && git push", "[main 1a2b3c4] Fix it\nrejected", exit1, "commit 1a2b3c4 Fix it"},
		{"git -C shop commit -qm \"$(cat <<'EOF'\nDon't retry\n\nWhy.\nEOF\n)\"", "", ok, "commit  Don't retry"},
		{"git commit -q --amend --no-edit", "", ok, "commit  git commit -q --amend --no-edit"},
		{"git commit -m x; echo done", "nothing to commit, working tree clean\ndone", ok, ""},
		{"git commit -m x", "pre-commit failed", exit1, ""},
		{"git commit -qm One && git status", "On branch main\nnothing to commit, working tree clean", ok, "commit  One"},
		{"git commit -qm Two\ngit commit -qF - <<EOF\nThree\nEOF\ngit log --oneline", "3333333 Three\n2222222 Two\n0000000 Old", ok,
			"commit 2222222 Twocommit 3333333 Three"},
		{"git commit -q --amend --no-edit; git log --oneline -1", "4444444 Three", ok, "commit 4444444 Three"},
		{"git commit -qm Five && git push", "error: failed to push some refs", exit1, "commit  Five"},
		{"git commit -qm Six", "", ok, "commit 6666666 Six"},
		{"git push", "To example.com:shop\n   4444444..6666666  main -> main", ok, ""},
		{"git merge topic -m 'Merge topic'", "Merge made by the 'ort' strategy.", ok, "commit  Merge topic"},
		{"git merge topic", "Updating 1111111..2222222\nFast-forward", ok, ""},
		{"git merge --no-ff topic", "Already up to date.", ok, ""},
		{"git merge side", "Merge made by the 'ort' strategy.", ok, "commit ccccccc git merge side"},
		{"git log -1 --format=%h origin/main", "ddddddd", ok, ""},
		{"git log -1 --format=%h", "ccccccc", ok, ""},
		{`git commit -qm Ten && echo "done $(git rev-parse --short HEAD)"`, "done eeeeeee", ok, "commit eeeeeee Ten"},
		{`echo "from $(git rev-parse --short HEAD)"; git commit -qm Eleven`, "from fffffff", ok, "commit  Eleven"},
		{"git cherry-pick abc", "[main 7777777] Picked", ok, "commit 7777777 Picked"},
		{"git rebase --continue", "[detached HEAD 8888888] Replayed", ok, "commit 8888888 Replayed"},
		{"./release.sh", "[main 9999999] Release", ok, "commit 9999999 Release"},
		{"git commit -m @'\nDon't\n'@; if ($?) { dir }", "[main aaaaaaa] Don't", ok, "commit aaaaaaa Don't"},
		{"cat old.log", "[main bbbbbbb] Quoted", ok, ""},
		{"rtk git commit -m Hooked", "FAILED: git commit", ok, ""},
		{"git commit --dry-run; git log --grep commit", "[main 1a2b3c4] quoted", ok, ""},
	}
	r := newRun(t)
	for _, c := range cases {
		r.bash(c.command, c.printed, c.failed)
	}
	digest, got := r.digest(insight.Since{}), map[int]string{}
	for _, run := range digest.Tests {
		got[run.Seq] += fmt.Sprintf("%s %s: %s", run.Outcome, run.Command, run.Evidence)
	}
	for _, commit := range digest.Commits {
		got[commit.Seq] += fmt.Sprintf("commit %s %s", commit.Hash, commit.Subject)
	}
	for i, c := range cases {
		if got[2*i+1] != c.want {
			t.Errorf("%q gives %q, want %q", c.command, got[2*i+1], c.want)
		}
	}
}

func TestABackgroundRunIsFollowedToItsEnd(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.bash("go test ./...", "Command running in background with ID: b7. Output is being written to a file", false)
	r.tool("TaskOutput", "FAIL\tother\t1s", "task_id", "b70")
	r.tool("TaskOutput", "<status>running</status>\nok  \tshop/a\t1s", "task_id", "b7")
	if got := r.digest(insight.Since{}).Tests[0]; got.Outcome != insight.Unfinished {
		t.Errorf("while it runs, it is %+v", got)
	}
	r.tool("TaskOutput", "<status>completed</status>\nFAIL\tshop/b\t2s", "task_id", "b7")
	if got := r.digest(insight.Since{}).Tests[0]; got.Outcome != insight.Failed || got.Evidence != "FAIL shop/b 2s" {
		t.Errorf("once it has ended, it is %+v", got)
	}
}
