package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

// filesHolding searches the bytes of the archive and of all that lies beside it.
func filesHolding(t *testing.T, m *Machine, text string) (names []string) {
	paths, err := filepath.Glob(m.Path() + "*")
	Must(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if Must(t, err); bytes.Contains(content, []byte(text)) {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

func count(t *testing.T, m *Machine, query string) (n int) {
	Must(t, openDirectly(t, m.Path()).QueryRow(query).Scan(&n))
	return n
}

func forget(t *testing.T, m *Machine, keys ...event.SessionKey) {
	Must(t, m.Privacy.Forget(t.Context(), keys))
	Must(t, m.Privacy.Scrub(t.Context()))
}

// mention puts a word in every table that can hold one for a session.
func mention(t *testing.T, m *Machine, key event.SessionKey, word string) {
	ctx, facts := t.Context(), []byte(`{"text":"`+word+`"}`)
	_, noteErr := m.Notes.Add(ctx, key, 1, word)
	_, claimErr := m.Journal.ClaimNotification(ctx, key, word)
	run := store.Run{Tree: "/" + word, Facts: facts}
	Must(t, m.Runs.Save(ctx, &run, []store.RunStep{{Number: 1, Session: key, Facts: facts}}, store.RunBaselines{word: facts}))
	_, amendErr := m.Runs.Amend(ctx, run.ID, "pin", word)
	Must(t, errors.Join(noteErr, claimErr, amendErr, m.Sessions.MarkSeen(ctx, key, 1), m.Journal.SaveProcess(ctx, key, facts), m.Guards.SetResumable(ctx, key, true),
		m.Journal.Add(ctx, &event.Entry{Session: key, Verb: event.VerbSteer, Text: word, Evidence: word, Reason: word, Progress: facts}),
		m.Inputs.Add(ctx, store.InputSteer, word), m.Inputs.Add(ctx, store.InputQuery, word), m.Sessions.Link(ctx, key, word, event.RelationReset)))
	_, err := openDirectly(t, m.Path()).Exec(`INSERT INTO guards (agent, session, settings, set_at) VALUES (?, ?, ?, 0)`, key.Agent, key.ID, string(facts))
	Must(t, err)
}

func TestAForgottenWordIsInNoByteOfTheArchive(t *testing.T) {
	t.Parallel()
	m, kept := New(t), NewLog(0)
	m.Append(kept, kept.Prompt("heron"), kept.Turn())
	m.CatchUp()
	mention(t, m, Key(kept), "heron")
	want, chunks := m.Fingerprint(), count(t, m, `SELECT count(*) FROM chunks`)
	// The second round starts from an index of one segment. No other word starts with a ж, so the
	// index shares only that letter between the two, and holds the rest of each whole.
	for round, word := range []string{"xq7zebrafish", "xq9wombatfish"} {
		log := NewLog(round + 1)
		for _, line := range [][]byte{log.Prompt("ж" + word), log.Turn(), log.Reply(log.Text(20_000) + " ж" + word), []byte(`{"type":"` + word + "\"}\n")} {
			m.Append(log, line)
			m.CatchUp()
		}
		mention(t, m, Key(log), word)
		inIndex := `SELECT count(*) FROM words_data WHERE instr(block, CAST('` + word + `' AS BLOB))`
		if count(t, m, inIndex) == 0 || len(filesHolding(t, m, word)) == 0 {
			t.Fatal("the word cannot be seen even before it is forgotten")
		}

		forget(t, m, Key(log))

		for _, text := range []string{word, log.ID} {
			if files := filesHolding(t, m, text); len(files) > 0 {
				t.Errorf("%s is still in %v", text, files)
			}
		}
		if got := count(t, m, `SELECT count(*) FROM chunks`); got != chunks {
			t.Errorf("there are %d chunks, want the other session's %d", got, chunks)
		}
		if err := m.Journal.Add(t.Context(), &event.Entry{Session: Key(log), Text: word}); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("a late entry in the journal gave %v", err)
		}
	}
	WantSame(t, m.Fingerprint(), want)
	Must(t, m.Health.Check(t.Context()))
	for _, table := range []string{"notes", "seen", "journal", "processes", "notified", "guards", "resumable", "links", "inputs",
		"runs", "run_steps", "run_baselines", "run_amendments"} {
		if got := count(t, m, `SELECT count(*) FROM `+table); got != 1 {
			t.Errorf("%s has %d rows, want the other session's one", table, got)
		}
	}
}

func TestATombstoneOutlivesARebuildAndARepair(t *testing.T) {
	t.Parallel()
	m, kept, log := New(t), NewLog(0), NewLog(1)
	m.Append(kept, kept.Prompt("kept"))
	m.Append(log, log.Prompt("secret"))
	m.CatchUp()
	forget(t, m, Key(log))
	scrubbed, err := os.ReadFile(m.Path())
	Must(t, err)

	m.Append(log, log.Reply("secret again"))
	subagent := NewLog(2)
	m.Write(filepath.Join(filepath.Dir(log.Path(m.Home)), log.ID, "subagents", "agent-late.jsonl"), subagent.Prompt("secret task"))
	Must(t, m.Ingest.Rebuild(t.Context()))
	noHeader, _ := repair(t, m, slices.Concat(make([]byte, 100), scrubbed[100:]))
	noFirstPage, _ := repair(t, m, slices.Concat(make([]byte, pageSize), scrubbed[pageSize:]))
	for name, archive := range map[string]*Machine{"rebuilt": m, "without a header": noHeader, "without a first page": noFirstPage} {
		archive.WantTexts(Key(kept), "kept")
		if archive.CatchUp(); len(archive.Find("secret")) > 0 {
			t.Errorf("%s: found %q", name, archive.Find("secret"))
		}
	}
}

func TestAForkKeepsWhatItCopiedFromAForgottenSession(t *testing.T) {
	t.Parallel()
	m, log, fork := New(t), NewLog(0), NewLog(1)
	history := slices.Concat(log.Prompt("shared question"), log.Reply("shared answer"))
	m.Append(log, history)
	m.Append(fork, history, fork.Prompt("its own"))
	m.CatchUp()
	if copies, err := m.Privacy.Copies(t.Context(), Key(log)); err != nil || len(copies) != 1 || copies[Key(fork)] != 2 {
		t.Errorf("the copies are %v (%v), want the fork's 2", copies, err)
	}
	forget(t, m, Key(log))
	Must(t, os.Remove(log.Path(m.Home)))
	m.WantClean()
}
