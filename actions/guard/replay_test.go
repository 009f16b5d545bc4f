package guard

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func (l *lab) replay(s sessionLog, changes Settings) string {
	l.Helper()
	l.index()
	firings, _, err := l.Replay(l.Context(), s.key, changes)
	l.must(err)
	var lines []string
	for _, f := range firings {
		lines = append(lines, fmt.Sprintf("%s %s at %d", f.Verb, f.Rule, f.Seq))
	}
	return strings.Join(lines, ", ")
}

func TestDefaultBreakersTripOnCirclesAndOnNothingElse(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	read := func(s sessionLog, path, text string) []byte {
		return s.Tool("Read", map[string]string{"file_path": path}, text, false)
	}
	for _, c := range []struct {
		name, want string
		round      func(s sessionLog, i int) [][]byte
	}{
		{"one failing command", "notice repeats at 7", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.bash("make", fmt.Sprint("no rule, try ", i), true)}
		}},
		{"one failing edit between reads", "notice repeats at 11", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.Tool("Edit", map[string]string{"file_path": "a.go", "old_string": "x"}, "not found", true), read(s, fmt.Sprint(i), "")}
		}},
		{"edits that never change the error", "notice repeats at 13", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.edit(), s.bash("go test", fmt.Sprintf("want 2, got 3\nFAIL 0.%d1s", i), true)}
		}},
		{"one call over and over", "notice cycles at 7", func(s sessionLog, _ int) [][]byte { return [][]byte{read(s, "a.go", "same")} }},
		{"three calls in a circle", "notice cycles at 19", func(s sessionLog, i int) [][]byte {
			return [][]byte{read(s, "a.go", "a"), s.bash("git status", "clean", false), s.bash("go vet", fmt.Sprintf("took %dms", i), false)}
		}},
		{"a different failure each time", "notice errors at 11", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.bash(fmt.Sprint("curl ", i), "refused", true)}
		}},
		{"edits that change the error", "", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.edit(), s.bash("go test", fmt.Sprintf("%d tests failed", 9-i), true)}
		}},
		{"one test that edits never mend, behind a pipe", "notice circles at 17", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.edit(), s.bash(fmt.Sprint("go test | tail -", 20+i), fmt.Sprintf("--- FAIL: TestTotal (0.0%ds)\n  got %d", i, i), false)}
		}},
		{"edits with passing tests", "", func(s sessionLog, _ int) [][]byte { return [][]byte{s.edit(), s.bash("go test", "ok", false)} }},
		{"a call that fails now and then", "", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.bash("./flaky", fmt.Sprint("run ", i), i%3 != 2)}
		}},
		{"polling a job", "", func(s sessionLog, _ int) [][]byte {
			return [][]byte{s.bash("sleep 30", "", false), s.bash("gh run view", "in progress", false)}
		}},
		{"watching a log grow", "", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.bash("tail build.log", fmt.Sprint(i, "%"), false)}
		}},
		{"asked to each time", "", func(s sessionLog, _ int) [][]byte {
			return [][]byte{s.Prompt("Again"), s.bash("make", "no rule", true)}
		}},
		{"calls that a person refuses", "", func(s sessionLog, _ int) [][]byte {
			return [][]byte{s.bash("git push", "The user doesn't want to proceed with this tool use.", true)}
		}},
		{"a batch that one failure cancelled", "", func(s sessionLog, i int) [][]byte {
			return [][]byte{s.bash(fmt.Sprint("ls ", i), "<tool_use_error>Sibling tool call errored</tool_use_error>", true)}
		}},
	} {
		s := l.session(time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC))
		for i := range 6 {
			s.write(c.round(s, i)...)
		}
		// A later breaker may add its own finding to the first.
		if got, _, _ := strings.Cut(l.replay(s, nil), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	equal(t, l.journal(), "")
}

func TestOnlyASilenceWithNothingToWaitForIsAStall(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	s := l.session(time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC))
	slow := bytes.SplitAfter(s.bash("make all", "ok", false), []byte("\n"))
	s.Now = s.Now.Add(time.Hour)
	s.write(slow[0], bytes.Replace(slow[1], []byte("T09:"), []byte("T10:"), 1), s.Reply("Built."))
	s.Now = s.Now.Add(time.Hour)
	s.write(s.Prompt("Now test"))
	equal(t, l.replay(s, nil), "")

	s.Now = s.Now.Add(time.Hour)
	s.write(s.Reply("Sorry."))
	equal(t, l.replay(s, Settings{KeyOnStall: "interrupt"}), "interrupt stall at 5")
}

func TestReplayOfABudgetAndRotation(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	s := l.session(time.Now())
	for range 8 {
		s.spend("flat", 1, "")
	}
	equal(t, l.replay(s, Settings{KeyBudget: "5"}), "notice budget at 5, interrupt budget at 6")
	equal(t, l.replay(s, Settings{KeyTokenBudget: "3k", KeyOnLimit: "stop"}), "stop token-budget at 4")

	s = l.session(time.Now())
	for i := range 30 {
		s.write(s.bash(fmt.Sprint("ls ", i), "", false))
	}
	if got := l.replay(s, Settings{KeyRotateAt: "1%"}); strings.Count(got, "reset rotate-at") != 1 {
		t.Errorf("got %q, want one rotation", got)
	}
}

func TestASubagentThatCirclesTripsItsParentsBreaker(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	s := l.session(time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC))
	folder := filepath.Join(strings.TrimSuffix(s.Path(l.home), ".jsonl"), "subagents")
	l.must(os.MkdirAll(folder, 0o700))
	lines := slices.Concat(s.bash("make", "no", true), s.bash("make", "no", true), s.bash("make", "no", true))
	lines = bytes.ReplaceAll(lines, []byte(`"isSidechain":false`), []byte(`"isSidechain":true,"agentId":"a1"`))
	l.must(os.WriteFile(filepath.Join(folder, "agent-a1.jsonl"), lines, 0o600))
	equal(t, l.replay(s, Settings{KeyOnRepeats: "interrupt", KeyCycles: Off}), "interrupt repeats at 1")
}
