package tui

import (
	"testing"

	"reins/internal/archivetest"
	"reins/internal/loggen"
)

func TestOlderSessionsAreLoadedOnlyWhenAskedFor(t *testing.T) {
	const count = 1100
	d := newDesk(t)
	logs, err := loggen.Home(d.home, count, 0)
	archivetest.Must(t, err)
	_, err = d.app.Tailer.CatchUp(t.Context(), nil)
	archivetest.Must(t, err)
	o := d.open(160, 42)
	o.until("the newest are loaded", func(m *model) bool { return m.env.Catalog.Loaded })
	oldest, relived := archivetest.Key(logs[1]), logs[2]
	o.until("the oldest are left out", func(m *model) bool { return len(m.env.Catalog.All) < count && m.env.Catalog.All[oldest] == nil })

	relived.Now = logs[count-1].Now.AddDate(0, 0, 1)
	d.write(relived, relived.Reply("back again"))
	o.until("an old session that goes on is listed", func(m *model) bool { return m.env.Catalog.All[archivetest.Key(relived)] != nil })

	o.press("tab", "f", oldest.ID[:13], "enter")
	o.until("the filter finds the oldest", func(m *model) bool { return len(m.env.Catalog.All) == count && m.timeline.Chosen() == oldest })
}
