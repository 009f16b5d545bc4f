// Package qwen reads the chat files of Qwen Code, and controls it in its terminal.
package qwen

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "qwen"

// New returns the Qwen Code agent.
func New(env agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "Qwen Code", Sources: []agent.Source{source{agent.Places{filepath.Join(runtimeFolder(env), "projects")}}},
		Format: decode.Format(1, decode.Zero[decoder], parse)}
}

// homeFolder holds the settings and the list of running sessions.
func homeFolder(env agent.Env) string { return env.ExpandHome(env.Folder("QWEN_HOME", ".qwen")) }

// runtimeFolder holds the logs.
func runtimeFolder(env agent.Env) string {
	return cmp.Or(env.ExpandHome(env.Getenv("QWEN_RUNTIME_DIR")), homeFolder(env))
}

type source struct{ agent.Places }

// Matches leaves out the files beside a chat, whose names have a second extension.
func (source) Matches(path string) bool {
	folder, name := filepath.Split(strings.TrimSuffix(path, ".zst"))
	stem, isLines := strings.CutSuffix(name, ".jsonl")
	return isLines && !strings.Contains(stem, ".") && (strings.HasSuffix(folder, "/chats/") || strings.HasSuffix(folder, "/chats/archive/") ||
		strings.Contains(folder, "/subagents/") && strings.HasPrefix(stem, "agent-"))
}

// Recognises goes by what sets a record apart from one of Claude Code, which has the same ids.
func (source) Recognises(_ string, head []byte) bool {
	for record := range decode.HeadRecords(head) {
		if record.Get("sessionId").Str != "" && record.Get("uuid").Str != "" &&
			(record.Get("message.parts").Exists() || record.Get("systemPayload").Exists()) {
			return true
		}
	}
	return false
}

func (source) Describe(_ string, head []byte) (event.Stream, error) {
	if decode.AwaitsFirstLine(head, agent.HeadSize) {
		return event.Stream{}, agent.ErrNotYet
	}
	for record := range decode.HeadRecords(head) {
		fields := decode.Split(record)
		session := fields.Keep("sessionId")
		if session == "" {
			continue
		}
		stream := event.Stream{Session: event.SessionKey{Agent: Name, ID: session}, Framing: event.FramingJSONLines}
		if name := fields.Str("agentId"); name != "" {
			stream.Session.ID, stream.Known = subagentID(session, name), event.Facts{Parent: session, Relation: event.RelationSubagent}
		}
		return stream, nil
	}
	return event.Stream{}, errors.New("no record at its start has the sessionId of a Qwen Code chat")
}

// subagentID makes an id of a subagent's name, which is only unique in its session.
func subagentID(session, name string) string { return decode.Digest(session, name) }
