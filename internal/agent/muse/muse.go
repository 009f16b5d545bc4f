// Package muse reads the session logs and exports of Meta's Muse Code.
package muse

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "muse"

const (
	logName        = "session.jsonl"
	subagentFolder = "subagent"
)

// New returns the Muse Code agent.
func New(env agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "Muse Code", Sources: []agent.Source{source{filepath.Join(env.DataHome(), "muse", "sessions")}},
		Format: decode.Format(2, newDecoder, parse)}
}

type source struct{ root string }

func (s source) Roots() []string { return []string{s.root} }

// Matches leaves out the views that Muse keeps in dot-folders.
func (s source) Matches(path string) bool {
	below, isBelow := strings.CutPrefix(path, s.root)
	if !isBelow {
		below = "/" + filepath.Base(filepath.Dir(path))
	}
	return isLog(path) && !strings.Contains(below, "/.")
}

func isLog(path string) bool { return strings.TrimSuffix(filepath.Base(path), ".zst") == logName }

func (source) Recognises(_ string, head []byte) bool {
	return exportID(head) != "" || streamID(head) != ""
}

func (source) Describe(path string, head []byte) (event.Stream, error) {
	if id := exportID(head); id != "" {
		return event.Stream{Session: event.SessionKey{Agent: Name, ID: id}, Framing: event.FramingDocument}, nil
	}
	if decode.AwaitsFirstLine(head, agent.HeadSize) {
		return event.Stream{}, agent.ErrNotYet
	}
	const idLength = 36
	folder := filepath.Dir(path)
	id := filepath.Base(folder)
	if !isLog(path) {
		id = streamID(head)
	} else if len(id) != idLength { // a log that was copied out of its folder
		id = cmp.Or(streamID(head), id)
	}
	if id == "" {
		return event.Stream{}, errors.New("it has no record of a Muse Code session")
	}
	stream := event.Stream{Session: event.SessionKey{Agent: Name, ID: id}, Framing: event.FramingJSONLines}
	if above := filepath.Dir(folder); filepath.Base(above) == subagentFolder {
		stream.Known = event.Facts{Parent: filepath.Base(filepath.Dir(above)), Relation: event.RelationSubagent}
	}
	return stream, nil
}

func exportID(head []byte) string {
	document := gjson.ParseBytes(bytes.TrimPrefix(head, []byte("\ufeff")))
	if !document.Get("export_schema_version").Exists() {
		return ""
	}
	return document.Get("sessions.0.session_id").Str
}

// streamID returns the session that the first envelope belongs to.
func streamID(head []byte) string {
	const tried = 16
	seen := 0
	for line := range decode.HeadRecords(head) {
		for _, e := range envelopes(line) {
			if e.Get("stream").Get("kind").Str == "session" && e.Get("record_type").Exists() {
				return e.Get("stream").Get("id").Str
			}
		}
		seen++
		if seen == tried {
			break
		}
	}
	return ""
}
