// Package openclaw reads OpenClaw's transcripts: its databases, its older files and its archives.
// Their entries are pi's.
package openclaw

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/agent/pi"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "openclaw"

// New returns the OpenClaw agent.
func New(env agent.Env) agent.Agent {
	folders := folders{env}
	piFiles, _ := pi.New(env).Sources[0].(agent.FileSource)
	return agent.Agent{Name: Name, Title: "OpenClaw", Format: format{pi.Format()},
		Sources: []agent.Source{database{folders}, files{folders, piFiles}, index{folders}}}
}

type folders struct{ env agent.Env }

// Roots lists the agents folder of the state directory, of its former name, and of each profile.
func (f folders) Roots() []string {
	if state := f.env.Getenv("OPENCLAW_STATE_DIR"); state != "" {
		return []string{filepath.Join(state, "agents")}
	}
	home := cmp.Or(f.env.Getenv("OPENCLAW_HOME"), f.env.Home)
	roots := []string{filepath.Join(home, ".openclaw", "agents")}
	entries, _ := os.ReadDir(home) // without a home there are no profiles
	for _, entry := range entries {
		// A migration leaves the former name as a link to the new one.
		if entry.Name() == ".clawdbot" && entry.IsDir() || strings.HasPrefix(entry.Name(), ".openclaw-") && !entry.Type().IsRegular() {
			roots = append(roots, filepath.Join(home, entry.Name(), "agents"))
		}
	}
	return roots
}

// inSessionsFolder reports whether a file is in "agents/<id>/sessions".
func inSessionsFolder(path string) bool {
	dir := filepath.Dir(path)
	return filepath.Base(dir) == "sessions" && filepath.Base(filepath.Dir(filepath.Dir(dir))) == "agents"
}

// files are the transcripts from before the database, and the archives of deleted sessions.
type files struct {
	folders
	pi agent.FileSource
}

func (files) Matches(path string) bool {
	name, suffix, found := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".zst"), ".jsonl")
	return found && inSessionsFolder(path) && !strings.HasSuffix(name, ".trajectory") && !strings.Contains(name, ".checkpoint.") &&
		(suffix == "" || isArchive(path)) && !strings.HasSuffix(suffix, ".bak")
}

func isArchive(path string) bool {
	name := filepath.Base(path)
	return strings.Contains(name, ".jsonl.reset.") || strings.Contains(name, ".jsonl.deleted.")
}

// Recognises goes by the path, or by OpenClaw's own entries, where the header could be pi's.
func (files) Recognises(path string, head []byte) bool {
	const firstOwnVersion = 4
	header := decode.FirstRecord(head)
	if !pi.IsHeader(header) {
		return false
	}
	if header.Get("version").Int() >= firstOwnVersion || inSessionsFolder(path) || isArchive(path) {
		return true
	}
	for entry := range decode.HeadRecords(head) {
		if custom := entry.Get("customType").Str; custom == "model-snapshot" || strings.HasPrefix(custom, "openclaw") {
			return true
		}
	}
	return false
}

func (f files) Describe(path string, head []byte) (event.Stream, error) {
	stream, err := f.pi.Describe(path, head)
	stream.Session.Agent = Name
	return stream, err
}
