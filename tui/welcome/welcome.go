// Package welcome stands in for the panes while no agent has logged anything. It says where reins
// looked, and offers the demo.
package welcome

import (
	"strings"

	"reins/internal/agent"
	"reins/tui/look"
	"reins/tui/ui"
)

// Screen is the welcome.
type Screen struct {
	Env    *ui.Env
	Agents []agent.Agent
	// Roots lists where an agent's logs are looked for.
	Roots func(agent.Agent) []string
}

// Feature returns the key of the demo.
func (s *Screen) Feature() ui.Feature {
	return ui.Feature{Keys: ui.Group(ui.GroupGeneral,
		ui.BindIn(ui.Welcome, "demo", "enter d", "with no logs: run the demo", func() { s.Env.Send(ui.Quit{Demo: true}) }).Hint(1, "demo"))}
}

func (*Screen) Kind() ui.Kind     { return ui.Welcome }
func (*Screen) Arrange(look.Rect) {}

func (s *Screen) View(area look.Rect) look.Box {
	t := s.Env.Theme
	if !s.Env.Catalog.Loaded || !s.Env.Tail.CaughtUp {
		return look.Box{Body: s.Env.Notice(area.W, "Looking for your agents' logs…")}
	}
	lines := []string{"", t.Bold("No agent has logged anything here yet.")}
	lines = append(lines, look.Wrap("Press "+t.Title(s.Env.KeyFor("demo"))+" for a demo with scripted agents. Or start an agent, and it will appear; "+
		"or name a log or a folder: "+t.Code("reins")+" "+t.Code("PATH"), area.W-6)...)
	lines = append(lines, "", t.Dim("reins looked in:"))
	for _, known := range s.Agents {
		var roots []string
		for _, root := range s.Roots(known) {
			roots = append(roots, s.Env.Path(root))
		}
		if len(roots) > 0 {
			lines = append(lines, t.Dim(look.Fit(string(known.Name), 10))+" "+strings.Join(roots, ", "))
		}
	}
	return look.Box{Body: look.Indent("  ", lines)}
}
