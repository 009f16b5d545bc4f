package claude

import (
	"strings"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Much that is logged in the user's name was never typed. Newer versions say where it came from, and
// in older ones only its first words tell.

func (r *record) classifyUserText(text, origin string) (event.Kind, event.Tag) {
	source, meta := r.fields.Str("promptSource"), r.fields.Get("isMeta").Bool()
	kind, tag := classifyText(text)
	switch {
	case r.fields.Get("isCompactSummary").Bool():
		return event.KindSystem, event.TagSummary
	case origin == "peer":
		return event.KindSystem, event.TagPeer
	case source == "typed" || source == "queued" && tag != event.TagPeer:
		return event.KindPrompt, ""
	case tag == event.TagPeer && r.sidechain && r.fields.Raw("parentUuid") == "null":
		return event.KindPrompt, event.TagTask // a teammate's first message is its task
	case kind != event.KindPrompt && tag != event.TagContext:
		return kind, tag
	case source == "system" || origin == "task-notification":
		return event.KindSystem, event.TagNotification
	case meta || tag == event.TagContext:
		return event.KindSystem, event.TagContext
	case r.sidechain:
		return event.KindPrompt, event.TagTask
	}
	return event.KindPrompt, ""
}

func classifyText(text string) (event.Kind, event.Tag) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "[Request interrupted by user"):
		return event.KindInterrupt, ""
	case decode.HasAnyPrefix(text, "<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<user-memory-input>",
		"<command-name>", "<command-message>", "<command-args>", "<command-contents>", "Caveat: The messages below were generated"):
		return event.KindSystem, event.TagCommand
	case decode.HasAnyPrefix(text, "<task-notification>", "<ci-monitor-event>", "<bash-notification>", "<agent-notification>", "<tick>"):
		return event.KindSystem, event.TagNotification
	case decode.HasAnyPrefix(text, "<teammate-message", "<cross-session-message", "Another Claude session sent a message"):
		return event.KindSystem, event.TagPeer
	case isHookFeedback(text):
		return event.KindSystem, event.TagHook
	case isOnlyContext(text):
		return event.KindSystem, event.TagContext
	case strings.HasPrefix(text, "This session is being continued from a previous conversation"):
		return event.KindSystem, event.TagSummary
	}
	return event.KindPrompt, ""
}

// isHookFeedback knows "Stop hook feedback:" and its like for every event and tool, and the tags of older versions.
func isHookFeedback(text string) bool {
	if element, ok := decode.LeadingElement(text); ok {
		after := strings.TrimSpace(element.After)
		return strings.HasSuffix(element.Name, "-hook") && (after == "" || after[0] == '<')
	}
	name, rest, _ := strings.Cut(text[:min(len(text), 100)], " ")
	// Someone may type such words too, but would not break the line there or begin with the name of an event.
	isName := name != "" && 'A' <= name[0] && name[0] <= 'Z'
	isEvent := decode.HasAnyPrefix(name, "Stop", "Subagent", "PreTool", "PostTool", "PreCompact", "UserPrompt", "Session", "Teammate", "Task", "Permission")
	return isName && decode.HasAnyPrefix(rest, "hook feedback:\n", "operation feedback:\n", "operation blocked by hook:") ||
		isEvent && decode.HasAnyPrefix(rest, "hook feedback:", "hook blocking error") || strings.HasPrefix(text, "Operation stopped by hook")
}

// cutContext takes off the blocks that an editor or Claude Code itself puts before what was typed.
func cutContext(text string) (context, rest string) {
	for rest = text; ; {
		element, ok := decode.LeadingElement(strings.TrimLeft(rest, " \r\n"))
		if !ok || element.Name != "system-reminder" && !strings.HasPrefix(element.Name, "ide_") {
			return text[:len(text)-len(rest)], rest
		}
		rest = strings.TrimLeft(element.After, " \r\n")
	}
}

func isOnlyContext(text string) bool {
	context, rest := cutContext(text)
	return context != "" && rest == ""
}

// isRefusal knows the results of calls that a person, a rule or a hook did not allow, in versions
// that log no toolDenialKind.
func isRefusal(result string) bool {
	result = strings.TrimPrefix(result, "<tool_use_error>")
	switch {
	case strings.HasPrefix(result, "Exit code"):
		return false
	case decode.HasAnyPrefix(result, "Permission to ", "Permission for this "):
		return decode.RefusalTag(result, "denied") != ""
	case decode.HasAnyPrefix(result, "This ", "Hook PreToolUse", "PreToolUse:"):
		return decode.RefusalTag(result, "requires approval", "require approval", "denied this tool", " hook error:") != ""
	}
	return decode.HasAnyPrefix(result, "The user doesn't want to ", "Claude requested permissions to ", "User rejected ", "[Request interrupted by user")
}
