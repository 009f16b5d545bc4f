package timeline

import (
	"slices"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/tui/history"
	"reins/tui/ui"
)

func kindFilter(name string, kinds ...event.Kind) history.Filter {
	return history.Filter{Name: name, Kinds: kinds}
}

func promptFilter() history.Filter     { return kindFilter("prompts", event.KindPrompt) }
func compactionFilter() history.Filter { return kindFilter("compactions", event.KindCompaction) }
func errorFilter() history.Filter      { return history.Filter{Name: "errors", Errors: true} }
func noteFilter() history.Filter       { return history.Filter{Name: "notes", Notes: true} }
func everythingFilter() history.Filter { return history.Filter{Name: "all records", Everything: true} }

func (p *Pane) setFilter(filter history.Filter) {
	p.filter = filter
	p.unfold()
	p.load()
}

func (p *Pane) chooseFilter() {
	choice := func(key, label string, filter history.Filter) ui.Choice {
		return ui.Choice{Key: key, Label: label, Run: func() { p.setFilter(filter) }}
	}
	p.env.Show(p.env.Menu("Show", "",
		choice("a", "no filter", history.Filter{}),
		choice("e", "errors", errorFilter()),
		choice("c", "conversation: prompts and replies", kindFilter("conversation", event.KindPrompt, event.KindReply)),
		choice("p", "prompts and steers", promptFilter()),
		choice("d", "edits", history.Filter{Name: "edits", Class: event.ToolEdit}),
		choice("s", "shell commands", history.Filter{Name: "commands", Class: event.ToolShell}),
		choice("u", "subagents", history.Filter{Name: "subagents", Class: event.ToolSubagent}),
		choice("y", "actions and notices", history.Filter{Name: "actions", Journal: true}),
		choice("n", "notes and bookmarks", noteFilter()),
		ui.Choice{Key: "t", Label: "a tool or a kind, by name…", Run: p.askFilter},
		choice("r", "all records, bookkeeping too", everythingFilter())))
}

func (p *Pane) askFilter() {
	var tool string
	if row, ok := p.Row(); ok && row.Event != nil {
		tool = row.Event.Tool
	}
	p.env.AskLine("Show only", "a tool, such as Bash, or a kind, such as thinking, reply or limit", tool, func(name string) {
		name = safetext.Line(name)
		filter := history.Filter{Name: name, Tool: name}
		if kind := event.Kind(name); slices.Contains(event.Kinds(), kind) {
			if kind == event.KindToolResult { // a result is in its call's row
				kind = event.KindToolCall
			}
			filter = history.Filter{Name: name, Kinds: []event.Kind{kind}, Everything: kind == event.KindOther}
		}
		p.setFilter(filter)
	})
}
