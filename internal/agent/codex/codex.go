// Package codex reads the rollout files of OpenAI's Codex CLI.
package codex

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
const Name event.Agent = "codex"

// New returns the Codex agent.
func New(env agent.Env) agent.Agent {
	home := Home(env)
	logs := rollouts{agent.Places{filepath.Join(home, "sessions"), filepath.Join(home, "archived_sessions")}}
	return agent.Agent{Name: Name, Title: "Codex CLI", Sources: []agent.Source{logs, titles{agent.Places{filepath.Join(home, titlesFile)}}}, Format: format{}}
}

// Home is the folder that Codex keeps its state in.
func Home(env agent.Env) string { return env.Folder("CODEX_HOME", ".codex") }

type rollouts struct{ agent.Places }

func (rollouts) Matches(path string) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".zst")
	return strings.HasPrefix(name, "rollout-") && strings.HasSuffix(name, ".jsonl")
}

func (rollouts) Recognises(_ string, head []byte) bool { return headerID(head) != "" }

func (rollouts) Describe(path string, head []byte) (event.Stream, error) {
	if decode.AwaitsFirstLine(head, agent.HeadSize) {
		return event.Stream{}, agent.ErrNotYet
	}
	thread, rollout := idsInName(path)
	id := cmp.Or(headerID(head), thread)
	if id == "" {
		return event.Stream{}, errors.New("neither its first line nor its name says which Codex thread it is")
	}
	// A revert goes on in a new file, whose rollout id sorts by time.
	return event.Stream{Session: event.SessionKey{Agent: Name, ID: id}, Framing: event.FramingJSONLines, Order: rollout}, nil
}

func headerID(head []byte) string {
	header := decode.FirstRecord(head)
	switch kind := header.Get("type"); {
	case kind.Str == "session_meta":
		return header.Get("payload.id").Str
	case !kind.Exists() && header.Get("timestamp").Exists() && header.Get("instructions").Exists():
		return header.Get("id").Str
	}
	return ""
}

// idsInName reads "rollout-<time>-<thread>[_<rollout>].jsonl".
func idsInName(path string) (thread, rollout string) {
	const prefix, idLength = len("rollout-2006-01-02T15-04-05-"), 36
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	if !strings.HasPrefix(name, "rollout-") || len(name) < prefix+idLength {
		return "", ""
	}
	if rest, found := strings.CutPrefix(name[prefix+idLength:], "_"); found {
		rollout = rest
	}
	return name[prefix : prefix+idLength], rollout
}

type format struct{}

func (format) Version() int { return 3 }

func (format) NewDecoder(stream event.Stream) event.Decoder {
	if stream.Layout == layoutTitles {
		return &titleDecoder{}
	}
	return &decoder{Thread: stream.Session.ID, Root: stream.Session.ID, Rollout: cmp.Or(stream.Order, stream.Session.ID)}
}

func (format) Bodies(layout event.Layout, record string) []event.Body {
	if layout == layoutTitles {
		return nil
	}
	return parse(record).Bodies()
}
