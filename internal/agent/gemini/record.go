package gemini

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// record is what one line of a journal, or one whole document, says by itself.
type record struct {
	decode.Record
	fields decode.Object
	// set holds the session's own fields: those of a header, a document or a "$set".
	set      decode.Object
	messages []message
}

// message is a chat message. Its events are parts[from:to], already keyed.
type message struct {
	key      string
	from, to int
	calls    int
	// notice marks a message for the screen, which the model never saw.
	notice   bool
	snapshot bool
	prompt   bool
	time     time.Time
	usage    event.ModelCall
	facts    event.Facts
}

// A message's events have its key and one of these. Calls and results add their number.
const (
	slotThought = ".t"
	slotText    = ".x"
	slotExtra   = ".e"
	slotCall    = ".c"
	slotResult  = ".r"
)

func parse(line string) record {
	whole := gjson.Parse(line)
	r := record{fields: decode.Split(whole)}
	switch {
	case r.fields.Get("sessionId").Exists():
		r.set = r.fields
	case r.fields.Get("$set").Exists():
		r.set = decode.Split(r.fields.Get("$set"))
	case r.fields.Get("$patch").Exists():
		r.AddCompaction("") // if it turns out to finish one
	case r.fields.Get("$rewindTo").Exists():
	default:
		r.addMessage(whole, r.fields)
	}
	if messages := r.set.Get("messages"); messages.IsArray() {
		messages.ForEach(func(_, value gjson.Result) bool {
			r.addMessage(value, decode.Split(value))
			return true
		})
	}
	return r
}

func (r *record) addMessage(whole gjson.Result, fields decode.Object) {
	m := message{key: decode.Digest(cmp.Or(fields.Str("id"), whole.Raw)), from: len(r.Parts)}
	at := jsontext.Time(fields.Get("timestamp"))
	text, thought := texts(fields.Get("content"))
	switch kind := fields.Str("type"); kind {
	case "user":
		r.addUser(&m, text, fields.Get("displayContent"))
	case "gemini":
		r.addModel(&m, text, thought, fields)
	case "info", "warning", "error":
		r.addNotice(&m, kind, text)
	default:
		r.Unknown = append(r.Unknown, decode.Shape("type", kind))
		r.AddKeyed(slotText, event.KindOther, "", jsontext.Flatten(whole))
	}
	m.to, m.time, m.usage.Time = len(r.Parts), at, at
	for i := m.from; i < m.to; i++ {
		part := &r.Parts[i]
		m.prompt = m.prompt || part.Kind == event.KindPrompt
		part.Key, part.Time = m.key+part.Key, cmp.Or(part.Time, at)
		if part.Call != "" {
			part.Call = m.key + part.Call
		}
	}
	r.messages = append(r.messages, m)
}

// texts reads content without its calls and responses, which repeat what toolCalls holds.
func texts(content gjson.Result) (text, thought string) {
	var said, thoughts []string
	responds := false
	for _, part := range content.Array() {
		fields := decode.Split(part)
		switch {
		case fields.Get("functionResponse").Exists(), fields.Get("functionCall").Exists():
			responds = true
		case fields.Get("thought").Bool():
			thoughts = append(thoughts, fields.Str("text"))
		case !responds || fields.Get("text").Exists(): // media after a response belong to it
			said = append(said, jsontext.Content(part))
		}
	}
	return strings.Join(said, "\n"), strings.Join(thoughts, "\n")
}

// isEditorContext knows the message of its own in which the open files and the selection are sent.
func isEditorContext(text string) bool {
	return decode.HasAnyPrefix(text, "Here is the user's editor context", "Here is a summary of changes in the user's editor context")
}

func (r *record) addUser(m *message, text string, display gjson.Result) {
	steer, isSteer := strings.CutPrefix(text, "User steering update:\n<user_input>\n")
	switch {
	case strings.HasPrefix(text, "<session_context>"), text == "System: Please continue.", isEditorContext(decode.Typed(text)),
		strings.HasPrefix(text, "You have ") && strings.Contains(text, "You have one final chance"):
		r.AddKeyed(slotText, event.KindSystem, event.TagContext, text)
		return
	case strings.HasPrefix(text, "<state_snapshot>"), strings.HasSuffix(strings.TrimRight(text, "`\n "), "</state_snapshot>"):
		m.snapshot = true
		r.AddKeyed(slotText, event.KindCompaction, "", decode.CompactedText)
		r.AddKeyed(slotExtra, event.KindSystem, event.TagSummary, text)
		return
	case strings.HasPrefix(text, "I ran the following shell command:\n"):
		r.AddKeyed(slotText, event.KindSystem, event.TagCommand, text)
		return
	case isSteer:
		steer, _, _ = strings.Cut(steer, "\n</user_input>")
		r.AddKeyed(slotText, event.KindPrompt, "", steer)
	default:
		// Where the operator named files, content holds them and displayContent what was typed.
		typed, _ := texts(display)
		typed = cmp.Or(typed, text)
		r.AddKeyed(slotText, event.KindPrompt, "", typed)
		r.AddKeyed(slotExtra, event.KindSystem, event.TagContext, strings.TrimSpace(strings.TrimPrefix(text, typed)))
	}
	m.facts.Turn = event.TurnOpen
}

func (r *record) addModel(m *message, text, thought string, fields decode.Object) {
	counts := decode.Split(fields.Get("tokens"))
	if counts == nil && (text == "Got it. Thanks for the additional context!" ||
		text == "[The previous response was interrupted before it completed.]") {
		return // written by the CLI to keep the roles alternating
	}
	r.Unknown = append(r.Unknown, counts.UnknownCounts("input", "output", "cached", "thoughts", "tool", "total")...)
	var thoughts []string
	for _, item := range fields.Get("thoughts").Array() {
		thoughts = append(thoughts, strings.TrimSpace(item.Get("subject").Str+"\n"+item.Get("description").Str))
	}
	r.AddKeyed(slotThought, event.KindThinking, "", cmp.Or(strings.Join(thoughts, "\n\n"), thought))
	r.AddKeyed(slotText, event.KindReply, "", text)
	m.facts = event.Facts{Turn: event.TurnOpen, Model: fields.Keep("model"), ContextTokens: counts.Int("total")}
	calls := fields.Get("toolCalls").Array()
	if len(calls) == 0 && text != "" {
		m.facts.Turn = event.TurnClosed
	}
	for _, call := range calls {
		r.addTool(m, decode.Split(call))
	}
	m.usage = event.ModelCall{Identity: event.Identity{Key: m.key}, Model: m.facts.Model, Tokens: event.Tokens{
		Input:     max(0, counts.Int("input")-counts.Int("cached")) + counts.Int("tool"),
		Output:    counts.Int("output") + counts.Int("thoughts"),
		CacheRead: counts.Int("cached"),
	}}
}

func (r *record) addTool(m *message, fields decode.Object) {
	number := strconv.Itoa(m.calls)
	m.calls++
	call := decode.Call(fields.Keep("name"), fields.Get("args"))
	call.Key, call.Child = slotCall+number, fields.Keep("agentId")
	r.Add(call)
	status := fields.Str("status")
	if status == "awaiting_approval" {
		m.facts.Turn = event.TurnWaiting
	}
	if status != "success" && status != "error" && status != "cancelled" {
		return
	}
	if call.Todos != nil && status == "success" {
		m.facts.Todos = call.Todos
	}
	result := event.Event{Kind: event.KindToolResult, Call: call.Key, Child: call.Child, Time: jsontext.Time(fields.Get("timestamp"))}
	result.Key, result.Text = slotResult+number, cmp.Or(resultText(fields.Get("result")), fields.Str("resultDisplay"))
	result.Error = status == "error" || status == "success" && call.Class == event.ToolShell && exitedBadly(result.Text)
	if call.Class == event.ToolShell {
		result.Text = withoutProcessGroup(result.Text)
	}
	if status == "cancelled" && strings.Contains(result.Text, "User d") { // "denied" or "did not allow"
		result.Tag = event.TagDenied
	} else if status == "error" {
		result.Tag = decode.RefusalTag(result.Text, "denied by policy", "Tool execution blocked", "requires user confirmation")
	}
	r.Add(result)
}

func resultText(result gjson.Result) string {
	var lines []string
	for _, part := range result.Array() {
		response := part.Get("functionResponse.response")
		if !response.Exists() {
			lines = append(lines, jsontext.Content(part))
			continue
		}
		fields := decode.Split(response)
		text := strings.TrimSpace(fields.Str("output") + "\n" + fields.Str("error"))
		if inner, wrapped := strings.CutPrefix(text, "<untrusted_context>\n"); wrapped {
			text = strings.Replace(inner, "\n</untrusted_context>", "", 1)
		}
		if text == "" {
			text = jsontext.Flatten(response)
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

// withoutProcessGroup leaves out the line that would make two equal results differ.
func withoutProcessGroup(text string) string {
	i := strings.LastIndex(text, "\nProcess Group PGID: ")
	if i < 0 {
		return text
	}
	_, rest, _ := strings.Cut(text[i+1:], "\n")
	return strings.TrimSuffix(text[:i]+"\n"+rest, "\n")
}

// exitedBadly finds the exit code among the lines that follow a command's own output.
func exitedBadly(text string) bool {
	const label = "\nExit Code: "
	i := strings.LastIndex(text, label)
	if i < 0 {
		return false
	}
	code, rest, _ := strings.Cut(text[i+len(label):], "\n")
	number, err := strconv.Atoi(code)
	return err == nil && number != 0 && (rest == "" || strings.HasPrefix(rest, "Signal:") ||
		strings.HasPrefix(rest, "Background PIDs:") || strings.HasPrefix(rest, "Process Group PGID:"))
}

func (r *record) addNotice(m *message, kind, text string) {
	m.notice = true
	isAPIError := strings.HasPrefix(text, "[API Error")
	switch {
	case text == "Request cancelled.":
		r.AddKeyed(slotText, event.KindInterrupt, "", text)
		m.facts.Turn = event.TurnClosed
	case isAPIError && decode.IsRateLimit(text):
		r.AddKeyed(slotText, event.KindLimit, "", text)
		m.facts.Turn = event.TurnLimited
	case kind == "error":
		r.AddKeyed(slotText, event.KindError, "", text)
		m.facts.Turn = event.TurnClosed
	default:
		r.AddKeyed(slotText, event.KindSystem, "", text)
	}
}
