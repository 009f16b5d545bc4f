package decode

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Object is a JSON object split into its members by one pass, so that looking one up does not scan
// the long ones before it again.
type Object []member

type member struct{ name, raw string }

// Split reads an object's members. Any other value has none. It only finds where each member ends,
// which is several times faster than parsing them all, since most of a log is long strings.
func Split(value gjson.Result) Object {
	if !value.IsObject() {
		return nil
	}
	found := make(Object, 0, 32) // on the stack, so that the heap gets only as much as is needed
	for rest := value.Raw[1:]; ; {
		rest = trimStart(rest, ',')
		if !strings.HasPrefix(rest, `"`) {
			return append(make(Object, 0, len(found)), found...)
		}
		name := rest[:stringEnd(rest)]
		rest = trimStart(rest[len(name):], ':')
		raw := rest[:valueEnd(rest)]
		found, rest = append(found, member{nameOf(name), raw}), rest[len(raw):]
	}
}

func nameOf(raw string) string {
	if len(raw) < 2 || strings.IndexByte(raw, '\\') >= 0 {
		return parse(raw).Str
	}
	return raw[1 : len(raw)-1]
}

func trimStart(text string, punctuation byte) string {
	for len(text) > 0 && (text[0] <= ' ' || text[0] == punctuation) {
		text = text[1:]
	}
	return text
}

// stringEnd returns the length of the quoted string that text starts with, or all of a cut one.
func stringEnd(text string) int {
	for at := 1; ; at++ {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return len(text)
		}
		at += next
		backslashes := 0
		for text[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

func valueEnd(text string) int {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			at += stringEnd(text[at:]) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth < 0 {
				return at
			}
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
	return len(text)
}

func parse(raw string) gjson.Result {
	if last := len(raw) - 1; last > 0 && raw[0] == '"' && raw[last] == '"' {
		if text, ok := unescape(raw[1:last]); ok {
			return gjson.Result{Type: gjson.String, Raw: raw, Str: text}
		}
	}
	return gjson.Parse(raw)
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape copies whole runs between escapes, where gjson goes byte by byte. It leaves to gjson what
// is rare: a surrogate, and an escape that is not valid.
func unescape(text string) (_ string, ok bool) {
	at := strings.IndexByte(text, '\\')
	if at < 0 {
		return text, true
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for ; at >= 0; at = strings.IndexByte(text, '\\') {
		plain.WriteString(text[:at])
		text = text[at+1:]
		if text != "" && escapes[text[0]] != 0 {
			plain.WriteByte(escapes[text[0]])
			text = text[1:]
			continue
		}
		const size = len("uXXXX")
		if len(text) < size || text[0] != 'u' {
			return "", false
		}
		code, err := strconv.ParseUint(text[1:size], 16, 16)
		if err != nil || utf16.IsSurrogate(rune(code)) {
			return "", false
		}
		plain.WriteRune(rune(code))
		text = text[size:]
	}
	plain.WriteString(text)
	return plain.String(), true
}

// Get returns a member, or a result that does not exist.
func (o Object) Get(name string) gjson.Result { return parse(o.Raw(name)) }

// Raw returns a member as it is written, without the work of reading it.
func (o Object) Raw(name string) string {
	for i := range o {
		if o[i].name == name {
			return o[i].raw
		}
	}
	return ""
}

// Each yields the elements of an array, as Split finds members. Any other value has none.
func Each(value gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if !value.IsArray() {
			return
		}
		for rest := value.Raw[1:]; ; {
			rest = trimStart(rest, ',')
			end := valueEnd(rest)
			if end == 0 || !yield(parse(rest[:end])) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Str returns a member that is a string. It may point into the record.
func (o Object) Str(name string) string { return o.Get(name).Str }

// Keep returns a copy of a member that is a string, for state and facts that outlive the record.
func (o Object) Keep(name string) string { return strings.Clone(o.Str(name)) }

// Int returns a member that is a number.
func (o Object) Int(name string) int64 { return o.Get(name).Int() }

// FirstOf returns the first of the named members that exists.
func (o Object) FirstOf(names ...string) gjson.Result {
	for _, name := range names {
		if value := o.Get(name); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}
