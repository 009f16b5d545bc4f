// Package record divides a stream's bytes into records, however they arrive and whatever damage
// they have taken.
package record

import (
	"bytes"
	"fmt"
	"strings"

	"reins/internal/event"
)

// Limits on one record. Past them its bytes are still archived, and the next record is read.
const (
	MaxSize  = 64 << 20
	MaxDepth = 10_000
)

const (
	byteOrderMark = "\ufeff"
	blanks        = " \t\r\n"
)

// Record is one record and its place in the stream.
type Record struct {
	Text   string
	Offset int64
	Line   int64
}

// Damage is a line that holds something other than one whole record.
type Damage struct {
	What   string
	Offset int64
	Line   int64
}

// Sink receives what a Splitter finds, in stream order.
type Sink interface {
	Record(Record)
	Damage(Damage)
}

// Position is all that a Splitter needs, besides the bytes from Offset on, to carry on.
type Position struct {
	// Offset is the first byte that has not been consumed.
	Offset int64 `json:"offset"`
	// Lines counts the newlines before Offset.
	Lines int64 `json:"lines"`
	// MidLine says that this line has already yielded a record.
	MidLine bool `json:"mid_line,omitempty"`
	// Damaged says that this line has already been reported.
	Damaged bool `json:"damaged,omitempty"`
	// Skipping says that this line is over MaxSize.
	Skipping bool `json:"skipping,omitempty"`
}

// Splitter yields the same records whether bytes arrive at once or in pieces.
type Splitter struct {
	Position
	framing event.Framing
	pending []byte
}

// NewSplitter carries on at a position; pending holds the bytes already seen beyond it.
func NewSplitter(framing event.Framing, at Position, pending []byte) *Splitter {
	return &Splitter{Position: at, framing: framing, pending: pending}
}

// Feed consumes the next bytes of the stream.
func (s *Splitter) Feed(data []byte, sink Sink) {
	for s.framing != event.FramingDocument {
		end := bytes.IndexByte(data, '\n')
		if end < 0 {
			break
		}
		s.finishLine(data[:end], sink)
		data = data[end+1:]
	}
	if s.overflows(data, sink) {
		return
	}
	s.pending = append(s.pending, data...)
}

// Pause says that the stream has no more bytes for now. A JSON record that is whole is yielded
// without waiting for its newline.
func (s *Splitter) Pause(sink Sink) {
	if len(s.pending) == 0 || s.framing == event.FramingLines {
		return
	}
	text := string(s.pending)
	used := 0
	if s.framing == event.FramingJSONLines {
		used = s.leadingObjects(text, sink)
	} else if body, start := trim(text); isObject(body) {
		sink.Record(Record{Text: body, Offset: s.Offset + int64(start), Line: 1})
		used = len(text)
	}
	s.Offset += int64(used)
	s.pending = s.pending[used:]
}

// Unfinished returns a text line that has no newline yet. Nothing can tell whether it is whole,
// so it is not consumed.
func (s *Splitter) Unfinished() (Record, bool) {
	if s.framing != event.FramingLines {
		return Record{}, false
	}
	return s.textLine(string(s.pending))
}

func (s *Splitter) overflows(data []byte, sink Sink) bool {
	if !s.Skipping && len(s.pending)+len(data) > MaxSize {
		s.damage(fmt.Sprintf("a record of over %d MiB", MaxSize>>20), 0, sink)
		s.Skipping = true
	}
	if s.Skipping {
		s.Offset += int64(len(s.pending) + len(data))
		s.pending = nil
	}
	return s.Skipping
}

func (s *Splitter) finishLine(end []byte, sink Sink) {
	if !s.overflows(end, sink) {
		line := string(s.pending) + string(end)
		s.pending = nil
		if s.framing == event.FramingJSONLines {
			s.jsonLine(line, sink)
		} else if text, ok := s.textLine(line); ok {
			sink.Record(text)
		}
		s.Offset += int64(len(line))
	}
	s.Position = Position{Offset: s.Offset + 1, Lines: s.Lines + 1}
}

func (s *Splitter) textLine(line string) (Record, bool) {
	text := strings.TrimPrefix(line, byteOrderMark)
	offset := s.Offset + int64(len(line)-len(text))
	text = strings.TrimSuffix(text, "\r")
	return Record{Text: text, Offset: offset, Line: s.Lines + 1}, strings.Trim(text, blanks) != ""
}

func (s *Splitter) damage(what string, at int, sink Sink) {
	if !s.Damaged {
		s.Damaged = true
		sink.Damage(Damage{What: what, Offset: s.Offset + int64(at), Line: s.Lines + 1})
	}
}

// trim returns text without its byte order mark and surrounding blanks, and where that starts.
func trim(text string) (string, int) {
	body := strings.TrimLeft(strings.TrimPrefix(text, byteOrderMark), blanks)
	return strings.TrimRight(body, blanks), len(text) - len(body)
}
