// Package copilot reads the event logs of GitHub Copilot CLI, and controls it in its terminal.
package copilot

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "copilot"

const (
	sessionsFolder = "session-state"
	logFile        = "events.jsonl"
)

// New returns the GitHub Copilot CLI agent.
func New(env agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "GitHub Copilot CLI", Format: decode.Format(1, newDecoder, parse),
		Sources: []agent.Source{source{agent.Places{filepath.Join(homeFolder(env), sessionsFolder)}}}}
}

func homeFolder(env agent.Env) string { return env.Folder("COPILOT_HOME", ".copilot") }

type source struct{ agent.Places }

// Matches goes by depth too, since a session's folder also holds files that the model wrote.
func (source) Matches(path string) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".zst")
	return (name == logFile || name == workspaceFile) && filepath.Base(filepath.Dir(filepath.Dir(path))) == sessionsFolder
}

func (source) Recognises(_ string, head []byte) bool { return startedSession(head) != "" }

func startedSession(head []byte) string {
	first := decode.FirstRecord(head)
	if first.Get("type").Str != "session.start" {
		return ""
	}
	return first.Get("data.sessionId").Str
}

func (s source) Describe(path string, head []byte) (event.Stream, error) {
	folder := filepath.Base(filepath.Dir(path))
	if s.Matches(path) && strings.HasPrefix(filepath.Base(path), workspaceFile) {
		if !bytes.Contains(head, []byte("\n"+nameKey)) { // as in a session that never gets a prompt
			return event.Stream{}, agent.ErrNotYet
		}
		return event.Stream{Session: event.SessionKey{Agent: Name, ID: folder}, Layout: layoutWorkspace, Framing: event.FramingLines, Side: true}, nil
	}
	if decode.AwaitsFirstLine(head, agent.HeadSize) {
		return event.Stream{}, agent.ErrNotYet
	}
	id := startedSession(head)
	if s.Matches(path) {
		id = cmp.Or(id, folder) // its first line may be damaged
	}
	if id == "" {
		return event.Stream{}, errors.New("it does not start with the session.start of a Copilot CLI log")
	}
	return event.Stream{Session: event.SessionKey{Agent: Name, ID: id}, Framing: event.FramingJSONLines}, nil
}
