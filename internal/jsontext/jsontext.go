// Package jsontext holds what every decoder needs to get text and times out of a JSON record.
package jsontext

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxDepth bounds the work on a deeply nested value, whose levels are each scanned once more.
const maxDepth = 32

// Flatten renders a value as "name: value" lines with strings unescaped, so that its words can be
// searched and read. Inline binary data is left out.
func Flatten(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	var text strings.Builder
	text.Grow(len(value.Raw))
	flatten(&text, "", value, 0)
	return text.String()
}

func flatten(text *strings.Builder, name string, value gjson.Result, depth int) {
	if value.Type == gjson.JSON && depth < maxDepth {
		isObject := value.IsObject()
		value.ForEach(func(key, member gjson.Result) bool {
			if isObject {
				name = key.Str
			}
			flatten(text, name, member, depth+1)
			return true
		})
		return
	}
	if value.Type == gjson.Null {
		return
	}
	if text.Len() > 0 {
		text.WriteByte('\n')
	}
	if name != "" {
		text.WriteString(name)
		text.WriteString(": ")
	}
	if scalar := value.String(); isInlineData(scalar) {
		text.WriteString("[binary data]")
	} else {
		text.WriteString(scalar)
	}
}

// isInlineData recognises a long run of base64, bare or in a data URL.
func isInlineData(s string) bool {
	const shortest = 1024
	if len(s) < shortest {
		return false
	}
	if strings.HasPrefix(s, "data:") {
		return strings.Contains(s[:shortest], ";base64,")
	}
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	return strings.TrimLeft(s, alphabet) == ""
}

// Time reads an RFC 3339 string. Anything else gives the zero time.
func Time(value gjson.Result) time.Time {
	t, err := time.Parse(time.RFC3339Nano, value.Str)
	if err != nil {
		return time.Time{}
	}
	return t
}
