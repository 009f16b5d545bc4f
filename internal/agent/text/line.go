package text

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

func parse(line string) event.Event {
	if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "{") && gjson.Valid(trimmed) {
		if e := parseObject(gjson.Parse(trimmed)); e.Text != "" {
			return e
		}
	}
	e := event.Event{Kind: event.KindSystem, Body: event.Body{Text: line}}
	e.Time, e.AssumedOffset = leadingTime(line)
	return e
}

// parseObject shows the message first, and below it every field that was not understood.
func parseObject(object gjson.Result) event.Event {
	var e event.Event
	var message string
	var others []string
	var read func(key, value gjson.Result) bool
	nested := false
	read = func(key, value gjson.Result) bool {
		name := strings.ToLower(key.Str)
		switch {
		case name == "message" && !nested && value.Get("content").Exists():
			nested = true
			value.ForEach(read)
		case message == "" && slices.Contains([]string{"message", "msg", "text", "content"}, name):
			message = jsontext.Content(value)
		case e.Time.IsZero() && isTimeField(name) && takeTime(&e, value):
		case e.Kind == "" && slices.Contains([]string{"role", "speaker", "author", "type"}, name) && kindOf(value.Str) != "":
			e.Kind = kindOf(value.Str)
		case value.Type != gjson.Null:
			others = append(others, key.Str+": "+jsontext.Flatten(value))
			e.Error = e.Error || slices.Contains([]string{"level", "severity", "levelname"}, name) && kindOf(value.Str) == event.KindError
		}
		return true
	}
	object.ForEach(read)
	if e.Kind == "" {
		e.Kind = event.KindSystem
		if e.Error {
			e.Kind = event.KindError
		}
	}
	e.Error = e.Error || e.Kind == event.KindError
	e.Text = strings.Trim(message+"\n"+strings.Join(others, "\n"), "\n")
	return e
}

func kindOf(role string) event.Kind {
	switch strings.ToLower(role) {
	case "user", "human":
		return event.KindPrompt
	case "assistant", "agent", "model", "ai", "bot":
		return event.KindReply
	case "tool", "function":
		return event.KindToolResult
	case "system", "developer":
		return event.KindSystem
	case "error", "fatal", "critical", "panic":
		return event.KindError
	}
	return ""
}

func isTimeField(name string) bool {
	return slices.Contains([]string{"time", "timestamp", "ts", "@timestamp", "created_at", "datetime", "date", "asctime"}, name)
}

// takeTime reports whether the value is a time, which the event then has.
func takeTime(e *event.Event, value gjson.Result) bool {
	if value.Type == gjson.Number {
		e.Time = jsontext.UnixTime(value)
	} else {
		e.Time, e.AssumedOffset = leadingTime(value.Str)
	}
	return !e.Time.IsZero()
}

// leadingTime reads a year-first time at the start of text. One without a zone is local.
func leadingTime(text string) (_ time.Time, assumedOffset time.Duration) {
	const date, seconds = len("2006-01-02"), len("2006-01-02T15:04:05")
	text = strings.TrimPrefix(text, "[")
	if len(text) < seconds || text[4] != '-' && text[4] != '/' || text[date] != 'T' && text[date] != ' ' {
		return time.Time{}, 0
	}
	rest := text[date+1:]
	clock := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789:.,+-Z"))]
	stamp := strings.ReplaceAll(text[:date], "/", "-") + "T" + strings.TrimRight(clock, ":.,-")
	if after := rest[len(clock):]; len(after) >= len(" +0000") && (after[1] == '+' || after[1] == '-') {
		if t, err := time.Parse("2006-01-02T15:04:05 -0700", stamp+after[:len(" +0000")]); err == nil {
			return t.UTC(), 0
		}
	}
	const zoneless = "2006-01-02T15:04:05"
	layouts := []string{time.RFC3339, "2006-01-02T15:04:05Z0700"}
	if strings.HasPrefix(rest[len(clock):], " UTC") {
		layouts = append(layouts, zoneless)
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, stamp); err == nil {
			return t.UTC(), 0
		}
	}
	return decode.LocalTime(zoneless, stamp)
}
