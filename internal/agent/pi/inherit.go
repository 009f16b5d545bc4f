package pi

import (
	"slices"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
)

func inheritance(syntax live.Syntax) agent.Inheritance {
	return agent.Inheritance{Locators: []string{"PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"}, Providers: agent.AnyProvider(),
		HidesFlags: true,
		Flags: func(flags []string, last agent.Predecessor) []string {
			return withSettings(syntax.ParseFlags(flags), last)
		}}
}

// withSettings rebuilds from the log the flags that pi has overwritten.
func withSettings(line live.Line, last agent.Predecessor) []string {
	var dropped string
	var added []string
	switch last.Tools {
	case "":
	case event.NoTools:
		dropped, added = "--tools -t --no-tools -nt ", []string{"--no-tools"}
	default:
		dropped, added = "--tools -t ", []string{"--tools", last.Tools}
	}
	if last.Provider != "" && last.Model != "" {
		dropped, added = dropped+"--provider --model ", append(added, "--provider", last.Provider, "--model", last.Model)
	}
	if last.Thinking != "" {
		dropped, added = dropped+"--thinking", append(added, "--thinking", last.Thinking)
	}
	return append(line.Without(dropped), added...)
}

// readSettings follows the model, the thinking level, and the tools that system messages add and remove.
func (d *Decoder) readSettings(e *entry) event.Settings {
	switch {
	case e.kind == "model_change":
		return event.Settings{Provider: e.text("provider")}
	case e.kind == "thinking_level_change":
		return event.Settings{Thinking: e.text("thinkingLevel")}
	case e.message.role == "assistant":
		return event.Settings{Provider: strings.Clone(e.message.whole.Get("provider").Str)}
	case e.message.role != "system":
		return event.Settings{}
	}
	for _, tool := range e.message.whole.Get("toolsRemoved").Array() {
		d.Tools = slices.DeleteFunc(d.Tools, func(name string) bool { return name == tool.Str || name == tool.Get("name").Str })
	}
	const mostTools = 200 // keeps the decoder's state small
	for _, name := range e.message.whole.Get("toolsAdded.#.name").Array() {
		if !slices.Contains(d.Tools, name.Str) && len(d.Tools) < mostTools {
			d.Tools = append(d.Tools, strings.Clone(name.Str))
		}
	}
	if len(d.Tools) == 0 {
		return event.Settings{Tools: event.NoTools}
	}
	return event.Settings{Tools: strings.Join(d.Tools, ",")}
}
