package blame_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/store"
	"reins/test/need"
)

func TestBlameAgreesWithThePublishedLogs(t *testing.T) {
	text, err := os.ReadFile(need.Shared(t, "history", "blame.json"))
	Must(t, err)
	var answers []struct {
		Path     string
		Sessions []string
	}
	Must(t, json.Unmarshal(text, &answers))
	t.Parallel()
	l := open(t, need.Corpus(t), filepath.Join(t.TempDir(), "reins.db"))
	l.catchUp()

	for _, answer := range answers {
		changes, err := l.Blame().Changes(t.Context(), answer.Path, 0)
		Must(t, err)
		var got []string
		for _, change := range changes {
			got = append(got, change.Session)
			if change.Prompt == "" {
				t.Errorf("%s #%d has no prompt", change.Session, change.Seq)
			}
		}
		if got := slices.Compact(slices.Sorted(slices.Values(got))); !slices.Equal(got, slices.Sorted(slices.Values(answer.Sessions))) {
			t.Errorf("%s was changed by %v, want %v", answer.Path, got, answer.Sessions)
		}
	}
	sessions, err := l.Store.Sessions.List(t.Context(), store.SessionFilter{})
	Must(t, err)
	for _, s := range sessions {
		if strings.Contains(s.RepositoryOrCwd(), ".claude") {
			t.Errorf("the worktree %s is listed as a repository", s.Cwd)
		}
	}
}
