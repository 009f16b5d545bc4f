package store_test

import (
	"bytes"
	"os"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/store"
)

func TestARecordFromTheFutureDoesNotKeepItsSessionNewest(t *testing.T) {
	t.Parallel()
	m, once, always, newest := New(t), NewLog(1), NewLog(2), NewLog(5)
	ahead := func(record []byte) []byte { return bytes.ReplaceAll(record, []byte(`"2026-03-`), []byte(`"2099-03-`)) }
	m.Append(once, once.Prompt("first"), ahead(once.Prompt("second")))
	m.Append(always, ahead(always.Prompt("only")))
	written := time.Date(2026, time.March, 4, 0, 0, 0, 0, time.UTC)
	Must(t, os.Chtimes(always.Path(m.Home), written, written))
	m.Append(newest, newest.Prompt("latest"))
	m.CatchUp()
	for range 2 {
		sessions, err := m.Sessions.List(t.Context(), store.SessionFilter{})
		if err != nil || len(sessions) != 3 || sessions[0].Key != Key(newest) || !sessions[1].UpdatedAt.Equal(written) || sessions[2].UpdatedAt.Day() != 2 {
			t.Fatalf("got %+v, %v", sessions, err)
		}
		m.WantTexts(Key(once), "first", "second")
		Must(t, m.Ingest.Rebuild(t.Context()))
	}
}
