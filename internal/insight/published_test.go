package insight_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
	"reins/test/need"
)

func TestVerdictsAgreeWithLabelledSessions(t *testing.T) {
	t.Parallel()
	home := need.Corpus(t)
	text, err := os.ReadFile(need.Shared(t, "history", "verdicts.json"))
	Must(t, err)
	var labels []struct {
		Session, Why string
		Tests        insight.TestState
		// Lines is how much of the log the label holds for, and zero for all of it.
		Lines int
	}
	Must(t, json.Unmarshal(text, &labels))
	for _, label := range labels {
		t.Run(fmt.Sprint(label.Session[:8], "/", label.Lines), func(t *testing.T) {
			r := newRun(t)
			Must(t, filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
				isOwnLog := err == nil && strings.Contains(entry.Name(), label.Session)
				if err != nil || entry.IsDir() || !isOwnLog && (label.Lines > 0 || !strings.Contains(path, label.Session)) {
					return err
				}
				log, err := os.ReadFile(path)
				lines := bytes.SplitAfter(log, []byte("\n"))
				if label.Lines > 0 {
					lines = lines[:label.Lines]
				}
				r.Write(strings.TrimPrefix(path, filepath.Clean(home)+"/"), lines...)
				return err
			}))
			r.CatchUp()
			sessions, err := r.Sessions.List(t.Context(), store.SessionFilter{IDPrefix: label.Session})
			Must(t, err)
			for _, s := range sessions {
				if s.Key.ID != label.Session {
					continue
				}
				verdict, err := r.Verdict(t.Context(), []event.Session{s})
				Must(t, err)
				if verdict.Tests != label.Tests {
					t.Errorf("tests are %s, want %s (%s): %+v", verdict.Tests, label.Tests, label.Why, verdict.Lines())
				}
				return
			}
			t.Error("the session is not in the corpus")
		})
	}
}
