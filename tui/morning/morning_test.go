package morning

import (
	"strings"
	"testing"
	"time"

	"reins/internal/archivetest"
	"reins/internal/insight"
	"reins/internal/price"
	"reins/internal/session"
	"reins/tui/ui"
	"reins/tui/uitest"
)

func TestThePageIsOfferedOnceAndLeadsToAFinding(t *testing.T) {
	m, log := archivetest.New(t), archivetest.NewLog(1)
	m.Append(log, log.Prompt("Rebase it"), log.Tool("Bash", map[string]string{"command": "git push -f"}, "", false), log.Reply("Done"))
	m.CatchUp()
	logged, err := m.Sessions.Get(t.Context(), archivetest.Key(log))
	archivetest.Must(t, err)
	archivetest.Must(t, m.Sessions.MarkLooked(t.Context(), logged.StartedAt.Add(-time.Hour)))
	reader := insight.New(insight.Archive{Relatives: session.RelativesIn(m.Sessions), Sessions: m.Sessions, Events: m.Events,
		Journal: m.Journal, Notes: m.Notes, Spending: m.Spending}, price.New(nil))
	s := uitest.New(t, func(env *ui.Env) ui.Feature {
		env.Now, env.Catalog.Loaded = time.Now(), true
		env.Catalog.Put(logged)
		return New(env, reader, m.Sessions)
	})

	s.Send(ui.Started{})
	s.Press("down").Press("M").See("1 session, 1 to look at", "Rebase it", "forced push git push -f")
	s.Send(ui.SessionsChanged{})
	if said := uitest.Sent[ui.Say](s); len(said) != 1 || !strings.Contains(said[0].Text, "M shows") {
		t.Errorf("said %+v, want one offer", said)
	}
	s.Press("k", "j", "j", "enter")
	if visits := uitest.Sent[ui.VisitEvent](s); len(visits) != 1 || visits[0] != (ui.VisitEvent{Session: archivetest.Key(log), Seq: 2}) {
		t.Errorf("went to %+v, want the push", visits)
	}
}
