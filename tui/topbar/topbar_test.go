package topbar

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/event"
	"reins/tui/ui"
	"reins/tui/uitest"
)

func TestNoStaleLimitPassesForCurrent(t *testing.T) {
	var bar *Bar
	env := uitest.New(t, func(env *ui.Env) ui.Feature { bar = New(env, nil); return bar.Feature() }).Env
	read := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.Local)
	bar.figures.Plans = []event.AgentPlan{{Agent: "codex", PlanUsage: event.PlanUsage{At: read, Limits: []event.PlanLimit{
		{Name: "7d", UsedPercent: 40, Resets: read.Add(72 * time.Hour)}, {Name: "5h", UsedPercent: 99.6, Resets: read.Add(2 * time.Hour)}}}}}
	for later, want := range map[time.Duration]string{
		time.Minute:    "codex 5h 99% until 11:00",
		time.Hour:      "codex 5h 99% (1h ago) until 11:00",
		2 * time.Hour:  "codex 7d 40% (2h ago) until Thu",
		72 * time.Hour: "",
	} {
		env.Now = read.Add(later)
		if got := strings.TrimSpace(strings.TrimPrefix(ansi.Strip(bar.View(80)), " reins")); got != want {
			t.Errorf("%s later the line has %q, want %q", later, got, want)
		}
	}
}
