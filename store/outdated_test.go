package store_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
	"reins/store"
)

// asAnOlderDecoder leaves every session outdated, with another title and with calls that are too large.
func asAnOlderDecoder(t *testing.T, m *Machine) {
	t.Helper()
	_, err := openDirectly(t, m.Path()).Exec(`UPDATE model_calls SET output = output + 1000;
		UPDATE sessions SET format_version = 0, summary = json_set(summary, '$.facts.title', 'older')`)
	Must(t, err)
}

func TestOutdatedSessionsStayReadableUntilTheirTurn(t *testing.T) {
	t.Parallel()
	ctx, m := t.Context(), New(t)
	const count = 300 // more than a command derives
	logs, err := loggen.Home(m.Home, count, 0)
	Must(t, err)
	live := logs[0]
	m.CatchUp()
	asAnOlderDecoder(t, m)

	m.Append(live, live.Prompt("steered"))
	_, err = m.Tailer.Poll(ctx)
	Must(t, err)
	if outdated, err := m.Ingest.Outdated(ctx); err != nil || outdated != count-1 {
		t.Errorf("an action's look at the logs left %d outdated, and must derive only the one that grew: %v", outdated, err)
	}
	left := m.CatchUp().Outdated
	if left == 0 || left >= count-1 {
		t.Errorf("a command left %d of %d", left, count-1)
	}
	older := 0
	for _, log := range logs {
		s, err := m.Sessions.Get(ctx, Key(log))
		if err != nil || s.Prompts == 0 {
			t.Fatalf("got %+v, %v", s, err)
		}
		if s.Title == "older" {
			older++
		}
	}
	if older != left {
		t.Errorf("%d sessions are as they were, and %d are said to be", older, left)
	}

	m.Watch()
	Eventually(t, "the watcher has finished the rest", func() bool {
		outdated, err := m.Ingest.Outdated(ctx)
		return err == nil && outdated == 0
	})
	m.WantClean()
}

func TestWhatAnOlderDecoderCountedDoesNotPassToAFork(t *testing.T) {
	t.Parallel()
	m, parent, fork := New(t), NewLog(1), NewLog(2)
	history := slices.Concat(parent.Prompt("shared"), parent.Reply("answer"))
	m.Append(parent, history)
	m.Append(fork, copyInto(fork, parent, history), fork.Prompt("branch"))
	m.CatchUp()
	want := m.Fingerprint()
	asAnOlderDecoder(t, m)
	Must(t, os.RemoveAll(filepath.Join(m.Home, ".claude")))
	for _, log := range []*loggen.Session{fork, parent, fork} {
		Must(t, m.Ingest.DeriveAgain(t.Context(), store.OutdatedGroup{Key(log)}))
	}
	WantSame(t, m.Fingerprint(), want)
}
