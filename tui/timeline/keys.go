package timeline

import (
	"reins/tui/history"
	"reins/tui/ui"
)

func keys() []ui.Key {
	seek := func(name, strokes, help string, filter history.Filter, back bool) ui.Binding[*Pane] {
		return ui.Bind(name, strokes, help, func(p *Pane) { p.seek(filter, back) })
	}
	paused := func(p *Pane) bool { return !p.following }
	narrowed := func(p *Pane) bool { return len(p.visits) > 0 || p.filter.Name != "" }
	return append(ui.Group(ui.GroupTimeline,
		ui.Bind("fold", "z", "fold to one row a turn, or unfold", func(p *Pane) { p.toggleDensity(history.Turns) }).Hint(9, "fold"),
		ui.Bind("expand", "x", "expand diffs, output and lists in place", func(p *Pane) { p.toggleDensity(history.Expanded) }).Hint(9, "expand"),
		ui.Bind("filter", "f", "filter by kind, tool or errors", (*Pane).chooseFilter).Hint(9, "filter"),
		seek("next_error", "e", "next error; while following, the latest", errorFilter(), false).Hint(8, "error"),
		seek("previous_error", "E", "previous error", errorFilter(), true),
		seek("next_prompt", "p ]", "next prompt", promptFilter(), false),
		seek("previous_prompt", "P [", "previous prompt", promptFilter(), true),
		seek("next_compaction", "c", "next compaction", compactionFilter(), false),
		seek("previous_compaction", "C", "previous compaction", compactionFilter(), true),
		seek("next_note", "}", "next note or bookmark", noteFilter(), false),
		seek("previous_note", "{", "previous note or bookmark", noteFilter(), true),
		ui.Bind("go_to", "t", "go to a time or an event number", (*Pane).askTime),
		ui.Bind("left_off", "'", "go to where you left off", (*Pane).goToMarker),
		ui.Bind("context_start", "v", "go to the oldest event that the model still sees", (*Pane).goToContextStart),
		ui.Bind("bottom", "G end", "follow the live end", (*Pane).follow).HintWhen(paused, 5, "follow"),
		ui.Bind("back", "esc h left", "back: out of a filter, a subagent or a hit; then to the sessions", (*Pane).back).HintWhen(narrowed, 3, "back"),
	), ui.Group(ui.GroupSessions,
		ui.Bind("sessions", "tab", "go to the sessions", func(p *Pane) { p.env.Send(ui.Focus{Sessions: true}) }).Hint(7, "sessions"),
	)...)
}
