// Package native is reins's own log format: what `reins emit` writes, what any harness may write
// itself, and what `reins export --format jsonl` prints.
package native

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "native"

// Channel is how actions reach a harness: it fetches them with `reins inbox`.
const Channel event.Channel = "inbox"

const suffix = ".jsonl"

// New returns the agent.
func New(env agent.Env) agent.Agent {
	folder := Folder(env)
	return agent.Agent{Name: Name, Title: "Your own harness", Sources: []agent.Source{lineages{folder}, logs{folder}},
		Format: format{}, Controller: agent.Controller{Routers: []agent.Router{inbox{}}}}
}

// Folder returns where the logs are kept.
func Folder(env agent.Env) string {
	folder, _ := filepath.Abs(filepath.Join(env.DataFolder(), "native")) // fails only without a working directory
	return folder
}

func pathOf(folder, id string) string { return filepath.Join(folder, url.PathEscape(id)+suffix) }

// logs are files of one session each.
type logs struct{ folder string }

func (l logs) Roots() []string { return []string{l.folder} }

func (logs) Matches(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".zst"), suffix)
}

// Recognises takes a kind that any program might log, such as "error", only from a line that names a session.
func (logs) Recognises(_ string, head []byte) bool {
	first := decode.Split(decode.FirstRecord(head))
	kind := event.Kind(first.Str("kind"))
	common := kind == event.KindError || kind == event.KindSystem || kind == event.KindOther
	return slices.Contains(event.Kinds(), kind) && (first.Str("session") != "" || !common && first.Get("text").Type == gjson.String)
}

func (l logs) Describe(path string, head []byte) (event.Stream, error) {
	if decode.AwaitsFirstLine(head, agent.HeadSize) {
		return event.Stream{}, agent.ErrNotYet
	}
	return describe(l.folder, strings.TrimSuffix(path, ".zst"), strings.Clone(decode.FirstRecord(head).Get("session").Str)), nil
}

// describe keeps a file elsewhere apart from the log of the same id in the folder, such as the one
// that it was exported from.
func describe(folder, path, named string) event.Stream {
	stem := strings.TrimSuffix(filepath.Base(path), suffix)
	if unescaped, err := url.PathUnescape(stem); err == nil {
		stem = unescaped
	}
	id := cmp.Or(named, stem, suffix)
	if filepath.Dir(path) != folder {
		own, err := os.Stat(pathOf(folder, id))
		if this, _ := os.Stat(path); named == "" || err == nil && !os.SameFile(own, this) {
			id += "-" + decode.Digest(path)
		}
	}
	return event.Stream{Session: event.SessionKey{Agent: Name, ID: id}, Framing: event.FramingJSONLines}
}

type inbox struct{}

func pulled() []event.Verb { return []event.Verb{event.VerbSteer, event.VerbInterrupt} }

func (inbox) Routes(context.Context, agent.Target) []agent.Route {
	return []agent.Route{{Channel: Channel, AsUser: true, Pull: pulled()}}
}

func (inbox) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: Channel, Actions: pulled(), When: "if the harness calls `reins inbox`"}}
}
