package record

import (
	"fmt"
	"strings"
)

// rescans bounds how often recovery may pass over one damaged line.
const rescans = 16

func (s *Splitter) jsonLine(line string, sink Sink) {
	if body, start := trim(line); isObject(body) {
		s.yield(body, start, sink)
		return
	}
	used := s.leadingObjects(line, sink)
	rest, start := trim(line[used:])
	switch {
	case rest == "":
	case strings.Trim(rest, "\x00") == "":
		s.damage("NUL bytes", used, sink)
	case tooDeep(rest):
		s.damage(fmt.Sprintf("a record nested over %d deep", MaxDepth), used, sink)
	default:
		s.damage("not valid JSON", used, sink)
		s.splicedObjects(rest, used+start, sink)
	}
}

func (s *Splitter) yield(object string, at int, sink Sink) {
	if s.MidLine {
		s.damage("two records on one line", at, sink)
	}
	s.MidLine = true
	sink.Record(Record{Text: object, Offset: s.Offset + int64(at), Line: s.Lines + 1})
}

// leadingObjects yields the whole objects that text starts with, and returns where they end.
func (s *Splitter) leadingObjects(text string, sink Sink) (used int) {
	for {
		start := len(text) - len(strings.TrimLeft(text[used:], byteOrderMark+blanks+"\x00"))
		object, _ := objectAt(text[start:])
		if object == "" {
			return used
		}
		if strings.Contains(text[used:start], "\x00") {
			s.damage("NUL bytes", used, sink)
		}
		s.yield(object, start, sink)
		used = start + len(object)
	}
}

// splicedObjects yields the records that were written into the middle of a broken one.
func (s *Splitter) splicedObjects(broken string, at int, sink Sink) {
	for from, budget := 1, rescans*len(broken); from < len(broken) && budget > 0; {
		next := strings.Index(broken[from:], `{"`)
		if next < 0 {
			return
		}
		from += next
		object, scanned := objectAt(broken[from:])
		budget -= scanned
		if object != "" && standsAlone(broken, from, object) {
			s.yield(object, at+from, sink)
		}
		from += max(len(object), 1)
	}
}

// standsAlone tells a record from a value of the broken record around it. Where JSON would allow
// a value, it has to end the line or open as that record does.
func standsAlone(broken string, at int, object string) bool {
	before := strings.TrimRight(broken[:at], blanks)
	if before == "" || !strings.ContainsAny(before[len(before)-1:], ":[,") || at+len(object) == len(broken) {
		return true
	}
	opening, _, _ := strings.Cut(object, ":")
	return opening != `{"type"` && strings.HasPrefix(broken, opening)
}

func tooDeep(text string) bool {
	_, deepest := extent(text)
	return deepest > MaxDepth
}

// objectAt returns the valid object that text starts with, if any, and how far it had to look.
func objectAt(text string) (object string, scanned int) {
	if !strings.HasPrefix(text, "{") {
		return "", 0
	}
	end, _ := extent(text)
	if !isObject(text[:end]) {
		return "", end
	}
	return text[:end], end
}

// extent returns where the first bracket is closed, or the end, and the deepest nesting up to there.
func extent(text string) (end, deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return i + 1, deepest
			}
		}
	}
	return len(text), deepest
}
