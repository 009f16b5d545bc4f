package text

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/event"
	"reins/internal/jsontext"
)

func parse(line string) event.Event {
	if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "{") && gjson.Valid(trimmed) {
		if e := parseObject(gjson.Parse(trimmed)); e.Text != "" {
			return e
		}
	}
	return event.Event{Kind: event.KindSystem, Time: leadingTime(line), Body: event.Body{Text: line}}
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
		case e.Time.IsZero() && isTimeField(name) && !timeOf(value).IsZero():
			e.Time = timeOf(value)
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
		if e.Kind = event.KindSystem; e.Error {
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

func timeOf(value gjson.Result) time.Time {
	if value.Type == gjson.Number {
		return jsontext.UnixTime(value)
	}
	return leadingTime(value.Str)
}

// leadingTime reads a year-first time at the start of text. One without a zone is local.
func leadingTime(text string) time.Time {
	const date, seconds = len("2006-01-02"), len("2006-01-02T15:04:05")
	text = strings.TrimPrefix(text, "[")
	if len(text) < seconds || text[4] != '-' && text[4] != '/' || text[date] != 'T' && text[date] != ' ' {
		return time.Time{}
	}
	rest := text[date+1:]
	clock := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789:.,+-Z"))]
	stamp := strings.ReplaceAll(text[:date], "/", "-") + "T" + strings.TrimRight(clock, ":.,-")
	zone := time.Local
	if strings.HasPrefix(rest[len(clock):], " UTC") {
		zone = time.UTC
	}
	if after := rest[len(clock):]; len(after) >= len(" +0000") && (after[1] == '+' || after[1] == '-') {
		if t, err := time.Parse("2006-01-02T15:04:05 -0700", stamp+after[:len(" +0000")]); err == nil {
			return t.UTC()
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, stamp, zone); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
