package claude

import (
	"cmp"
	"strings"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

func (r *record) parseUser() {
	content := decode.Split(r.fields.Get("message")).Get("content")
	if !content.IsArray() {
		r.addUserText(jsontext.Content(content))
		return
	}
	var said []string
	for block := range decode.Each(content) {
		fields := decode.Split(block)
		switch kind := fields.Str("type"); {
		case kind == "tool_result":
			r.addResult(fields)
		case kind == "document":
			said = append(said, "[document]")
		case kind == "text" && isOnlyContext(fields.Str("text")):
			r.AddText(event.KindSystem, event.TagContext, fields.Str("text"))
		case kind == "image" && strings.Contains(strings.Join(said, ""), "[Image #"):
		default:
			said = append(said, jsontext.Content(block))
		}
	}
	r.addUserText(strings.Join(said, "\n"))
}

const resultSuffix = "/result"

func (r *record) addResult(block decode.Object) {
	call := block.Str("tool_use_id")
	result := event.Event{Kind: event.KindToolResult, Call: call, Error: block.Get("is_error").Bool(),
		Body: event.Body{Text: jsontext.Content(block.Get("content"))}}
	if call != "" {
		result.Key = call + resultSuffix
	}
	switch {
	case r.fields.Str("toolDenialKind") != "" || result.Error && isRefusal(result.Text):
		result.Tag = event.TagDenied
	case result.Error && strings.HasPrefix(result.Text, "<tool_use_error>Sibling tool call errored"):
		result.Tag = event.TagSkipped
	case strings.HasPrefix(r.fields.Get("permissionDecision").Get("source").Str, "user"):
		result.Tag = event.TagApproved
	}
	if strings.HasPrefix(result.Text, "<persisted-output>") {
		_, path, _ := strings.Cut(result.Text, "saved to: ")
		path, _, _ = strings.Cut(path, "\n")
		result.Attachment = attachmentName(strings.TrimSpace(path))
	}
	if strings.Contains(r.fields.Raw("toolUseResult"), `"agentId"`) {
		result.Child = r.fields.Get("toolUseResult").Get("agentId").Str
	}
	r.Facts.Turn = event.TurnOpen
	r.Add(result)
}

func (r *record) addUserText(text string) {
	if context, typed := cutContext(text); context != "" && typed != "" && !r.fields.Get("isMeta").Bool() {
		r.AddText(event.KindSystem, event.TagContext, context)
		text = typed
	}
	if strings.TrimSpace(text) == "" {
		return
	}
	kind, tag := r.classifyUserText(text, r.fields.Get("origin").Get("kind").Str)
	said := event.Event{Kind: kind, Tag: tag, Body: event.Body{Text: text}}
	switch {
	case kind == event.KindInterrupt:
		r.Facts.Turn = event.TurnClosed
	case kind == event.KindPrompt:
		r.Facts.Turn, said.Text = event.TurnOpen, unwrapPastes(text)
		if strings.HasPrefix(text, "<command-") && strings.Contains(text, "</command-name>") {
			said.Text = commandText(text)
		}
		if parent := r.fields.Get("parentUuid"); parent.Exists() && !r.sidechain {
			said.Branch = cmp.Or(parent.Str, "start")
		}
	case tag == event.TagPeer || tag == event.TagNotification:
		r.Facts.Turn = event.TurnOpen
		said.Subject = noticeSubject(text)
	case tag == event.TagCommand:
		said.Text = commandText(text)
	}
	if said.Text != "" {
		r.Add(said)
	}
}

// unwrapPastes gives a prompt as the operator sent it, without the tags put around a long paste.
func unwrapPastes(text string) string {
	var plain strings.Builder
	for {
		before, rest, found := strings.Cut(text, "<pasted_content id=")
		id, rest, _ := strings.Cut(rest, ">\n")
		pasted, after, closed := strings.Cut(rest, "\n</pasted_content id="+id+">")
		switch {
		case found && closed:
			plain.WriteString(before + pasted)
			text = after
		case plain.Len() == 0:
			return text
		default:
			return strings.Trim(plain.String()+text, "\n")
		}
	}
}

// commandText gives a command as it was typed, or its output, without the markup around them.
func commandText(text string) string {
	switch {
	case decode.HasAnyPrefix(text, "<local-command-caveat>", "Caveat:"):
		return ""
	case strings.HasPrefix(text, "<command-"):
		name := cmp.Or(element(text, "command-name"), element(text, "command-message"))
		return strings.TrimSpace("/" + strings.TrimPrefix(name, "/") + " " + element(text, "command-args"))
	case strings.HasPrefix(text, "<bash-input>"):
		return "! " + element(text, "bash-input")
	case decode.HasAnyPrefix(text, "<local-command-std", "<bash-std"):
		return strings.TrimSpace(element(text, "local-command-stdout") + element(text, "bash-stdout") + "\n" +
			element(text, "local-command-stderr") + element(text, "bash-stderr"))
	}
	return text
}

func noticeSubject(text string) string {
	if message, ok := strings.CutPrefix(text, "Another Claude session sent a message:"); ok {
		message, _, _ = strings.Cut(message, "\n\nThis came from another Claude session")
		return message
	}
	if message, ok := decode.LeadingElement(text); ok && strings.HasSuffix(message.Name, "-message") {
		return message.Inside
	}
	return element(text, "summary")
}

func element(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	if end := strings.LastIndex(rest, "</"+name+">"); end >= 0 {
		rest = rest[:end]
	}
	return strings.TrimSpace(rest)
}
