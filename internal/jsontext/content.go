package jsontext

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Content renders a message's content: a string, one part, or a list of either. A part gives its
// "text"; an image or other media is only named; any other part is flattened.
func Content(value gjson.Result) string {
	if !value.IsArray() {
		return partText(value)
	}
	var texts []string
	value.ForEach(func(_, part gjson.Result) bool {
		if text := partText(part); text != "" {
			texts = append(texts, text)
		}
		return true
	})
	return strings.Join(texts, "\n")
}

func partText(part gjson.Result) string {
	if !part.IsObject() {
		return Flatten(part)
	}
	var text, label string
	var found bool
	part.ForEach(func(key, member gjson.Result) bool {
		switch key.Str {
		case "text":
			text, found = Flatten(member), true
		case "type":
			label = mediaLabel(member.Str)
		case "inlineData", "inline_data":
			label = "[binary data]"
		}
		return !found && label == ""
	})
	switch {
	case found:
		return text
	case label != "":
		return label
	}
	return Flatten(part)
}

func mediaLabel(partType string) string {
	switch partType {
	case "image", "input_image", "image_url":
		return "[image]"
	case "audio", "input_audio":
		return "[audio]"
	case "encrypted_content":
		return "[encrypted]"
	}
	return ""
}

// Embedded returns the object or array that a string holds as JSON text, or else value itself.
func Embedded(value gjson.Result) gjson.Result {
	text := strings.TrimSpace(value.Str)
	if text != "" && (text[0] == '{' || text[0] == '[') && gjson.Valid(text) {
		return gjson.Parse(text)
	}
	return value
}

// UnixTime reads a count of seconds, milliseconds, microseconds or nanoseconds since 1970, told
// apart by its size. Anything that is not a time between 1973 and 2255 gives the zero time.
func UnixTime(value gjson.Result) time.Time {
	switch n := value.Num; {
	case n >= 1e8 && n < 9e9:
		return time.UnixMicro(int64(n * 1e6)).UTC()
	case n >= 1e11 && n < 9e12:
		return time.UnixMilli(value.Int()).UTC()
	case n >= 1e14 && n < 9e15:
		return time.UnixMicro(value.Int()).UTC()
	case n >= 1e17 && n < 9e18:
		return time.Unix(0, value.Int()).UTC()
	}
	return time.Time{}
}
