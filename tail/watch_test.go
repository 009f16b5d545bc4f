package tail_test

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
)

func await(t *testing.T, m *Machine, key event.SessionKey, want ...string) {
	t.Helper()
	Eventually(t, "the archive has "+want[len(want)-1], func() bool { return slices.Equal(m.Texts(key), want) })
}

func TestWatchFindsWhatAppearsLater(t *testing.T) {
	t.Parallel()
	m, log, child := New(t), NewLog(1), NewLog(2)
	m.Watch()

	m.Append(log, log.Prompt("no folder yet"))
	await(t, m, Key(log), "no folder yet")

	line := log.Reply("in halves")
	m.Append(log, line[:40])
	m.Write(filepath.Join(filepath.Dir(log.Path(m.Home)), log.ID, "subagents", "agent-a1.jsonl"), child.Prompt("subagent"))
	await(t, m, event.SessionKey{Agent: "claude", ID: "a1"}, "subagent")
	m.Append(log, line[40:])
	await(t, m, Key(log), "no folder yet", "in halves")

	Must(t, os.RemoveAll(filepath.Join(m.Home, ".claude")))
	m.Append(child, child.Prompt("made again"))
	await(t, m, Key(child), "made again")
	m.Append(child, child.Prompt("and watched again"))
	await(t, m, Key(child), "made again", "and watched again")
}

func TestAnotherWatcherTakesOver(t *testing.T) {
	t.Parallel()
	first, log := New(t), NewLog(1)
	_, stop := first.Watch()
	second := Open(t, first.Home, first.Path())
	status, _ := second.Watch()
	if status().Watching {
		t.Error("both are watching")
	}
	stop()
	second.Append(log, log.Prompt("handed over"))
	await(t, second, Key(log), "handed over")
	if !status().Watching {
		t.Error("neither is watching")
	}
}

func TestWatchFollowsAPathThatAnotherProcessNames(t *testing.T) {
	t.Parallel()
	m := New(t)
	m.Watch()
	path := m.Write("elsewhere/app.log", []byte("first\n"))
	_, err := Open(t, m.Home, m.Path()).Tailer.Remember(t.Context(), path)
	Must(t, err)
	Eventually(t, "the file is read", func() bool { return len(m.Find("first")) == 1 })
	m.Write(path, []byte("first\nsecond\n"))
	Eventually(t, "the file is followed", func() bool { return len(m.Find("second")) == 1 })
}

func TestAFailureIsToldUntilItIsMended(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	m.Append(log, nil)
	status, _ := m.Watch()
	Must(t, os.Remove(log.Path(m.Home)))
	Must(t, syscall.Mkfifo(log.Path(m.Home), 0o600))
	Eventually(t, "the failure is told", func() bool { return len(status().Failures) == 1 })
	Must(t, os.Remove(log.Path(m.Home)))
	m.Append(log, log.Prompt("mended"))
	await(t, m, Key(log), "mended")
	Eventually(t, "the failure is withdrawn", func() bool { return len(status().Failures) == 0 })
}

func TestLogsBeyondTheBudgetOfWatchesArePolled(t *testing.T) {
	t.Parallel()
	m, log, later := New(t), NewLog(1), NewLog(2)
	m.Tailer.LimitWatches(1)
	m.Append(log, log.Prompt("first"))
	status, _ := m.Watch()
	Eventually(t, "it polls", func() bool { return status().Polling })
	m.Append(log, log.Reply("second"))
	await(t, m, Key(log), "first", "second")
	m.Append(later, later.Prompt("a new log"))
	await(t, m, Key(later), "a new log")
}

func TestANewFolderIsWatchedWithinTheBudget(t *testing.T) {
	t.Parallel()
	m, log, child := New(t), NewLog(1), NewLog(2)
	m.Tailer.LimitWatches(100)
	m.Append(log, log.Prompt("first"))
	status, _ := m.Watch()
	path, key := filepath.Join(filepath.Dir(log.Path(m.Home)), log.ID, "subagents", "agent-a1.jsonl"), event.SessionKey{Agent: "claude", ID: "a1"}
	prompt := child.Prompt("subagent")
	m.Write(path, prompt)
	await(t, m, key, "subagent")
	m.Write(path, append(prompt, child.Reply("done")...))
	await(t, m, key, "subagent", "done")
	if status().Polling {
		t.Error("it polls")
	}
}
