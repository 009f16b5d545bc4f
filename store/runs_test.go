package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"reins/internal/event"
)

func TestARunsRequestsOfSchema1BecomeActions(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "reins.db")
	released, err := os.ReadFile("testdata/v1/reins.db")
	must(err)
	must(os.WriteFile(path, released, 0o600))
	db, err := sql.Open("sqlite", path)
	must(err)
	_, err = db.Exec(`INSERT INTO runs (id, tree, facts) VALUES (101, '/a', '{"state":"running"}'), (102, '/b', '{"state":"stopped"}');
		INSERT INTO run_wishes (id, run, kind, text) VALUES (101, 101, 'request', 'stop'), (102, 101, 'pin', 'Use tabs'), (103, 102, 'request', 'resume')`)
	must(errors.Join(err, db.Close()))

	s, err := Open(t.Context(), path, nil)
	must(err)
	defer s.Close()
	entries, err := s.Journal.List(t.Context(), EntryFilter{Open: true})
	must(err)
	entries = slices.DeleteFunc(entries, func(e event.Entry) bool { return e.Session.Agent != "run" })
	if len(entries) != 1 || entries[0].Session.ID != "run-101" || entries[0].Verb != event.VerbStop || entries[0].Channel != "run" {
		t.Fatalf("the journal has %+v, want one stop of run 101", entries)
	}
	var progress struct{ Expires time.Time }
	must(json.Unmarshal(entries[0].Progress, &progress))
	if !progress.Expires.After(time.Now()) {
		t.Errorf("it expired at %v", progress.Expires)
	}
	amendments, err := s.Runs.Amendments(t.Context(), 101)
	must(err)
	if !slices.Equal(amendments, []RunAmendment{{102, AmendmentPin, "Use tabs"}}) {
		t.Errorf("its amendments are %+v, want the pin under its old number", amendments)
	}
}
