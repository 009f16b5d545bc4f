package sqlrows

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
)

// Row is a database row, or an object that is to be archived with such rows.
type Row []Field

// Field is one column. Its value is nil, bool, int64, float64, string, []byte or [JSON].
type Field struct {
	Name  string
	Value any
}

// JSON is text that is archived as it stands if it is valid JSON, and as a string if it is not.
type JSON string

// With returns the row with a column set. It does not change r.
func (r Row) With(name string, value any) Row {
	for i := range r {
		if r[i].Name == name {
			r = slices.Clone(r)
			r[i].Value = value
			return r
		}
	}
	return append(slices.Clip(r), Field{name, value})
}

// Embed marks columns as holding JSON, and returns r.
func (r Row) Embed(names ...string) Row {
	for i := range r {
		if r[i].Value != nil && slices.Contains(names, r[i].Name) {
			r[i].Value = JSON(r.Text(r[i].Name))
		}
	}
	return r
}

func (r Row) value(name string) any {
	for _, field := range r {
		if field.Name == name {
			return field.Value
		}
	}
	return nil
}

// Position is the row's first column.
func (r Row) Position() int64 { return r.Int(r[0].Name) }

// Text returns a column as text; NULL is empty.
func (r Row) Text(name string) string {
	switch value := r.value(name).(type) {
	case nil:
		return ""
	case string:
		return value
	case JSON:
		return string(value)
	case []byte:
		return string(value)
	default:
		return string(appendValue(nil, value))
	}
}

// Int returns an integer column, or zero.
func (r Row) Int(name string) int64 {
	value, _ := r.value(name).(int64)
	return value
}

// Digest is a short hash of the row's content. It is empty for no row.
func (r Row) Digest() string {
	if r == nil {
		return ""
	}
	return decode.Digest(string(r.JSON()))
}

// JSON renders the row as one line, without its NULL columns.
func (r Row) JSON() JSON { return JSON(r.appendJSON(nil)) }

func (r Row) appendJSON(line []byte) []byte {
	line = append(line, '{')
	start := len(line)
	for _, field := range r {
		if field.Value == nil {
			continue
		}
		if len(line) > start {
			line = append(line, ',')
		}
		line = appendValue(append(gjson.AppendJSONString(line, field.Name), ':'), field.Value)
	}
	return append(line, '}')
}

func appendValue(line []byte, value any) []byte {
	switch value := value.(type) {
	case JSON:
		if !gjson.Valid(string(value)) {
			return gjson.AppendJSONString(line, string(value))
		}
		return append(line, oneLine(string(value))...)
	case string:
		return gjson.AppendJSONString(line, value)
	case []byte:
		return gjson.AppendJSONString(line, string(value))
	case int64:
		return strconv.AppendInt(line, value, 10)
	case float64:
		if math.IsInf(value, 0) {
			return append(line, "null"...)
		}
	}
	text, _ := json.Marshal(value) // what is left is a bool, a finite number or a time
	return append(line, text...)
}

// oneLine joins the lines of valid JSON, in which a line break can only be white space.
func oneLine(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", " ") }

func (r Row) size() (bytes int) {
	for _, field := range r {
		switch value := field.Value.(type) {
		case string:
			bytes += len(value)
		case []byte:
			bytes += len(value)
		}
	}
	return bytes
}
