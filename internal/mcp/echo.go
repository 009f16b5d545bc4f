package mcp

import (
	"context"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/store"
)

// isEcho reports whether an event is a call of this server's tools, or the result of one. The agent
// logs those too, so each search would find the searches before it, and all that they quoted.
func (v *view) isEcho(ctx context.Context, e store.Event, text string) (bool, error) {
	switch {
	case e.Kind != event.KindToolCall && e.Kind != event.KindToolResult:
		return false, nil
	case isOurTool(e.Tool):
		return true, nil
	case e.Class != event.ToolShell:
		return false, nil
	case e.Kind == event.KindToolCall:
		return onlyCallsUs(text), nil
	case e.Pair == 0:
		return false, nil
	}
	call, err := v.Events.Get(ctx, e.Session, e.Pair)
	if err != nil {
		return false, err
	}
	body, err := v.Events.Body(ctx, call)
	return onlyCallsUs(body.Text), err
}

// isOurTool knows our tools behind any agent's prefix. Other servers have a get_events too, so all
// but the search need "reins" in theirs.
func isOurTool(name string) bool {
	name = strings.ToLower(name)
	endsIn := func(tool string) bool { return strings.HasSuffix(name, tool) }
	return endsIn(toolSearch) || strings.Contains(name, "reins") && slices.ContainsFunc([]string{toolFind, toolBlame, toolEvents, toolSession, toolSessions}, endsIn)
}

// onlyCallsUs knows a script, as agents with a code mode write them, that calls no tool but ours.
func onlyCallsUs(script string) bool {
	calls := strings.Split(script, "await tools.")[1:]
	for _, call := range calls {
		if name, _, _ := strings.Cut(call, "("); !isOurTool(name) {
			return false
		}
	}
	return len(calls) > 0
}
