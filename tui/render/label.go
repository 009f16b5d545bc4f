package render

import (
	"cmp"
	"strings"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/history"
	"reins/tui/look"
)

// otherTool labels a call whose tool's name is too long for the column.
const otherTool = "tool"

// Label returns the short word that says whose a row is, or what tool it calls.
func (p Page) Label(row history.Row) (string, look.Ink) {
	switch {
	case row.Note != nil && row.Note.Text == "":
		return "★ mark", p.Warn
	case row.Note != nil:
		return "✎ note", p.Warn
	case row.Entry != nil && row.Entry.Origin == event.OriginOperator:
		return "you", p.You
	case row.Entry != nil:
		return string(row.Entry.Origin), p.Warn
	case row.Event == nil:
		return "session", p.Accent
	}
	return p.eventLabel(*row.Event)
}

func (p Page) eventLabel(e store.Event) (string, look.Ink) {
	switch e.Kind {
	case event.KindPrompt:
		if e.Tag == event.TagTask {
			return "task", p.You
		}
		return "you", p.You
	case event.KindReply:
		return "agent", p.Agent
	case event.KindThinking:
		return "think", p.Dim
	case event.KindToolCall, event.KindToolResult:
		return toolLabel(e), p.Tool
	case event.KindError:
		return "error", p.Bad
	case event.KindLimit, event.KindNote:
		return string(e.Kind), p.Warn
	case event.KindInterrupt:
		return "stop", p.Warn
	}
	short := map[event.Tag]string{event.TagCommand: "cmd", event.TagNotification: "notice", event.TagSummary: "recap", event.TagContext: "input"}
	return cmp.Or(short[e.Tag], string(e.Tag), string(e.Kind)), p.Dim
}

func toolLabel(e store.Event) string {
	if name := strings.ToLower(toolName(e.Tool)); name != "" && look.Width(name) < labelWidth && e.Class != event.ToolSubagent {
		return name
	}
	short := map[event.ToolClass]string{event.ToolSubagent: "spawn", event.ToolQuestion: "ask"}
	return cmp.Or(short[e.Class], string(e.Class), otherTool)
}

// toolName writes an MCP tool as "server:tool".
func toolName(tool string) string {
	return strings.Replace(strings.TrimPrefix(safetext.Line(tool), "mcp__"), "__", ":", 1)
}

// State gives a state with its sign, and the ink for both.
func State(t *look.Theme, state event.State) (sign string, ink look.Ink) {
	switch state {
	case event.StateWorking:
		return "●", t.Good
	case event.StateBlocked:
		return "▲", t.Warn
	case event.StateIdle:
		return "○", t.Accent
	case event.StateLimited:
		return "◆", t.Warn
	case event.StateCrashed:
		return "✗", t.Bad
	}
	return "·", t.Dim
}
