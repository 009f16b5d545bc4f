package native

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

type format struct{}

func (format) Version() int { return 1 }

func (format) NewDecoder(event.Stream) event.Decoder { return &decoder{} }

func (format) Bodies(_ event.Layout, record string) []event.Body {
	l, err := parse(record)
	if err != nil {
		return []event.Body{unread(record)}
	}
	return []event.Body{l.body()}
}

func unread(record string) event.Body {
	return event.Body{Text: jsontext.Flatten(gjson.Parse(record))}
}

// body leaves the text as it is. A call's may be its arguments as JSON, or as "name: value" lines.
func (l line) body() event.Body {
	if l.kind != event.KindToolCall {
		return event.Body{Text: l.text}
	}
	if strings.HasPrefix(l.text, "{") && gjson.Valid(l.text) {
		body := decode.CallBody(decode.Class(l.tool), gjson.Parse(l.text))
		body.Text = l.text
		return body
	}
	for argument := range strings.Lines(l.text) {
		name, value, _ := strings.Cut(argument, ": ")
		if slices.Contains([]string{"command", "cmd", "pattern", "query", "file_path", "path", "url"}, name) {
			return event.Body{Text: l.text, Subject: strings.TrimSpace(value)}
		}
	}
	return event.Body{Text: l.text, Subject: l.text}
}

type decoder struct {
	Session string     `json:"session,omitempty"`
	Model   string     `json:"model,omitempty"`
	Lines   int        `json:"lines,omitempty"`
	Open    []openCall `json:"open,omitempty"`
}

// openCall is a call that has no result yet.
type openCall struct {
	Key  string `json:"key"`
	Seq  int64  `json:"seq,omitempty"`
	Tool string `json:"tool,omitempty"`
}

func givenKey(key string) string { return "key " + decode.Digest(key) }

func (d *decoder) Decode(record string, out *event.Changes) {
	d.Lines++
	l, err := parse(record)
	if err != nil {
		out.Events = append(out.Events, event.Event{Kind: event.KindOther, Time: l.time, Body: unread(record)})
		out.NotUnderstood = append(out.NotUnderstood, err.Error())
		return
	}
	d.Session = cmp.Or(d.Session, l.session)
	if l.session != "" && l.session != d.Session {
		out.NotUnderstood = append(out.NotUnderstood, "a line of another session, which is read as this one's")
	}
	e := event.Event{Time: l.time, Kind: l.kind, Tag: l.tag, Error: l.failed, Tool: l.tool, Class: decode.Class(l.tool), Body: l.body()}
	if l.key != "" {
		e.Key = givenKey(l.key)
	} else if l.seq > 0 { // as exported, so that slices may overlap
		e.Key = decode.Digest(strconv.FormatInt(l.seq, 10), l.time.UTC().String(), string(l.kind), l.text)
	}
	key := cmp.Or(e.Key, decode.Digest(record, strconv.Itoa(d.Lines)))
	switch l.kind {
	case event.KindToolCall:
		e.Key = key
		d.open(openCall{key, l.seq, l.tool})
	case event.KindToolResult:
		e.Call = d.close(l)
	}
	out.Events, out.Facts = append(out.Events, e), l.facts
	out.Facts.Turn = turnAfter(l.kind)
	if l.facts.Parent != "" {
		out.Facts.Relation = cmp.Or(l.facts.Relation, event.RelationSubagent)
	}
	d.Model = cmp.Or(l.facts.Model, d.Model)
	if l.usage != nil {
		call := *l.usage
		call.Key, call.Time, call.Model = key, l.time, cmp.Or(call.Model, d.Model)
		out.Calls = append(out.Calls, call)
		out.Facts.Model, out.Facts.ContextTokens = call.Model, call.Tokens.Total()
	}
}

func (d *decoder) open(call openCall) {
	const most = 64
	d.Open = slices.DeleteFunc(d.Open, func(other openCall) bool { return other.Key == call.Key })
	d.Open = decode.AppendRecent(d.Open, most, call)
}

// close returns the key of a result's call. Unless the result names it, that is the latest one of
// its tool, since an earlier one may have been cut off by a crash.
func (d *decoder) close(result line) string {
	named := ""
	if result.call != "" {
		named = givenKey(result.call)
	}
	for i, call := range slices.Backward(d.Open) {
		matches := call.Tool == result.tool || result.tool == "" && result.seq == 0
		if named != "" {
			matches = call.Key == named
		} else if result.callSeq > 0 && (call.Seq > 0 || result.seq > 0) {
			matches = call.Seq == result.callSeq
		}
		if matches {
			d.Open = slices.Delete(d.Open, i, i+1)
			return call.Key
		}
	}
	return named
}

func turnAfter(kind event.Kind) event.Turn {
	switch kind {
	case event.KindPrompt, event.KindThinking, event.KindToolCall, event.KindToolResult:
		return event.TurnOpen
	case event.KindReply, event.KindInterrupt:
		return event.TurnClosed
	case event.KindLimit:
		return event.TurnLimited
	}
	return ""
}
