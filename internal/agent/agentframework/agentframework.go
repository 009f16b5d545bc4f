// Package agentframework reads what the FileHistoryProvider of Microsoft Agent Framework writes.
package agentframework

import (
	"bytes"
	"encoding/base64"
	"errors"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "agent-framework"

// New returns the Microsoft Agent Framework agent. Its logs have no default place.
func New(agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "Microsoft Agent Framework", Sources: []agent.Source{source{}}, Format: decode.Format(2, decode.Zero[decoder], parse)}
}

type source struct{ agent.Places }

// Matches lets a named folder report the files that cannot be read. Any JSON Lines in it are tried anyway.
func (source) Matches(path string) bool { return filepath.Ext(path) == ".msgpack" }

func (source) Recognises(_ string, head []byte) bool {
	first := decode.FirstRecord(head)
	return first.Get("type").Str == "message" && first.Get("contents").IsArray() || isMessagePack(head)
}

// isMessagePack recognises a record's length, followed by a map that starts with type "message".
func isMessagePack(head []byte) bool {
	const lengthAndMap = 5
	return len(head) > lengthAndMap && bytes.HasPrefix(head[lengthAndMap:], []byte("\xa4type\xa7message"))
}

func (source) Describe(path string, head []byte) (event.Stream, error) {
	if isMessagePack(head) {
		return event.Stream{}, errors.New(`it is an Agent Framework history in MessagePack; only serialization_format="json" can be read`)
	}
	return event.Stream{Session: event.SessionKey{Agent: Name, ID: sessionID(path)}, Framing: event.FramingJSONLines}, nil
}

func sessionID(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".zst")
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	if stem == "default" || stem == "" { // any program that names no session writes this file
		return "default-" + decode.Digest(filepath.Dir(path))
	}
	if encoded, found := strings.CutPrefix(stem, "~session-"); found && !strings.HasPrefix(encoded, "sha256-") {
		if id, err := base64.RawURLEncoding.DecodeString(encoded); err == nil && len(id) > 0 && utf8.Valid(id) {
			return string(id)
		}
	}
	return stem
}
