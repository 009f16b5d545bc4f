// Package text reads any other log, a line an event.
package text

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "text"

// New returns the agent of last resort, which must be last in any list of agents.
func New(agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "Plain text", Sources: []agent.Source{source{}}, Format: decode.Format(1, decode.Zero[decoder], parts)}
}

type source struct{ agent.Places }

func (source) Matches(string) bool { return false }

// Recognises takes anything but binary data. A terminal's own controls are text, and so is the run
// of NULs that a crash or a rotation leaves at the start of a line.
func (source) Recognises(_ string, head []byte) bool {
	const textPerControl = 50
	size, controls := 0, 0
	for line := range bytes.Lines(head) {
		line = bytes.TrimLeft(line, "\x00")
		size += len(line)
		for _, b := range line {
			if b < ' ' && (b < '\a' || b > '\x0f') && b != '\x1b' {
				controls++
			}
		}
	}
	return controls*textPerControl <= size && (size > 0 || len(head) == 0) || isUTF16(head)
}

func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// Describe waits for the first object of what may turn out to be an agent's own log.
func (source) Describe(path string, head []byte) (event.Stream, error) {
	if isUTF16(head) {
		return event.Stream{}, errors.New("it is UTF-16 text, and logs are read as UTF-8: convert it with iconv")
	}
	if decode.AwaitsFirstLine(head, agent.HeadSize) {
		return event.Stream{}, agent.ErrNotYet
	}
	path = strings.TrimSuffix(path, ".zst")
	name := filepath.Base(path)
	return event.Stream{
		Session: event.SessionKey{Agent: Name, ID: name + "-" + decode.Digest(path)},
		Framing: event.FramingLines,
		Known:   event.Facts{Title: name, TitleRank: event.TitleGenerated},
	}, nil
}

func parts(line string) decode.Parts { return decode.Parts{parse(line)} }

type decoder struct{}

func (*decoder) Decode(line string, out *event.Changes) { out.Events = append(out.Events, parse(line)) }
