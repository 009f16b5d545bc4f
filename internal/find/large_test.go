package find_test

import (
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/find"
	"reins/internal/loggen"
	"reins/store"
)

func TestAnOldSessionIsFoundInALargeArchive(t *testing.T) {
	t.Parallel()
	m := New(t)
	logs, err := loggen.Home(m.Home, 3100, 0)
	Must(t, err)
	old, helper := logs[5], logs[6]
	m.Append(helper, helper.Prompt("the xylocarp is ripe"))
	m.CatchUp()
	Must(t, m.Sessions.Link(t.Context(), Key(helper), old.ID, event.RelationSubagent))
	for _, options := range []store.SearchOptions{{}, {Within: []event.SessionKey{}, WithinDirs: []string{old.Cwd, helper.Cwd}}} {
		results, err := find.In(m.Store).Find(t.Context(), m.Query("the ripe xylocarp"), options)
		if Must(t, err); len(results) == 0 || results[0].Session.Key != Key(old) || results[0].Hit.Session != Key(helper) {
			t.Errorf("%d results within %v, and the old session is not the first", len(results), options.WithinDirs)
		}
	}
}
