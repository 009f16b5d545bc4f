// Package pi reads the session files of the pi coding agent. OpenClaw writes the same entries.
package pi

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "pi"

// New returns the pi agent.
func New(env agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "pi", Sources: []agent.Source{source{env}}, Format: Format()}
}

type source struct{ env agent.Env }

func (s source) Roots() []string {
	dir := s.env.Folder("PI_CODING_AGENT_DIR", ".pi/agent")
	roots := []string{filepath.Join(s.env.ExpandHome(dir), "sessions")}
	if sessions := s.env.Getenv("PI_CODING_AGENT_SESSION_DIR"); sessions != "" {
		roots = append(roots, s.env.ExpandHome(sessions))
	}
	return roots
}

func (source) Matches(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".zst"), ".jsonl")
}

// Recognises leaves later versions to OpenClaw, whose header is otherwise the same.
func (source) Recognises(_ string, head []byte) bool {
	const newest = 3
	header := decode.FirstRecord(head)
	return IsHeader(header) && header.Get("version").Int() <= newest
}

func (source) Describe(path string, head []byte) (event.Stream, error) {
	if decode.AwaitsFirstLine(head, agent.HeadSize) {
		return event.Stream{}, agent.ErrNotYet
	}
	header := decode.FirstRecord(head)
	id := header.Get("id").Str
	if !IsHeader(header) {
		if !header.Get("parentId").Exists() && !header.Get("message.role").Exists() {
			return event.Stream{}, errors.New("it does not start with a pi session header")
		}
		id = sessionID(path) // the header is damaged, and the entries are not
	}
	return event.Stream{Session: event.SessionKey{Agent: Name, ID: id}, Framing: event.FramingJSONLines}, nil
}

// IsHeader reports whether record is the first of a session.
func IsHeader(record gjson.Result) bool {
	return record.Get("type").Str == "session" && record.Get("id").Str != "" && record.Get("timestamp").Exists()
}

// sessionID takes the id from a path that ends in "<time>_<id>.jsonl" or "<id>.jsonl".
func sessionID(path string) string {
	name, _, _ := strings.Cut(path[strings.LastIndexAny(path, `/\`)+1:], ".jsonl")
	if _, id, found := strings.Cut(name, "Z_"); found {
		return id
	}
	return name
}
