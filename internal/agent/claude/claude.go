// Package claude reads the logs of Claude Code, from version 1.0 on.
package claude

import (
	"cmp"
	"path/filepath"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/claude/control"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "claude"

// The files of a session besides its main log, whose layout is the zero one.
const (
	layoutSubagent     event.Layout = "subagent"
	layoutSubagentMeta event.Layout = "meta"
	layoutTitle        event.Layout = "title"
	layoutToolResult   event.Layout = "tool-result"
	layoutJournal      event.Layout = "journal"
)

const (
	subagentPrefix   = "agent-"
	subagentsFolder  = "subagents"
	toolResultFolder = "tool-results"
	metaSuffix       = ".meta.json"
	titleFile        = "custom-title.json"
	journalFile      = "journal.jsonl" // a workflow's list of the subagents that it has run
)

// New returns the Claude Code agent.
func New(env agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "Claude Code", Sources: []agent.Source{source{env}},
		Format: format{decode.Format(2, newDecoder, parse)}, Controller: control.New(env)}
}

type source struct{ env agent.Env }

// coworkFolder is where the desktop app keeps its Cowork tasks, each with a .claude folder of its own.
const coworkFolder = "Claude/local-agent-mode-sessions"

func (s source) Roots() []string {
	return []string{
		filepath.Join(cmp.Or(s.env.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(s.env.Home, ".claude")), "projects"),
		filepath.Join(cmp.Or(s.env.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.env.Home, ".config")), coworkFolder),
		filepath.Join(s.env.Home, "Library", "Application Support", coworkFolder),
	}
}

func (source) Matches(path string) bool {
	if _, inTask, isCowork := strings.Cut(path, coworkFolder); isCowork && !strings.Contains(inTask, "/.claude/projects/") {
		return false // the task's own files, and an audit log that repeats its transcript
	}
	return strings.HasSuffix(strings.TrimSuffix(path, ".zst"), ".jsonl") || sideLayout(path) != ""
}

func sideLayout(path string) event.Layout {
	folder, name := filepath.Split(path)
	switch {
	case name == titleFile:
		return layoutTitle
	case strings.HasPrefix(name, subagentPrefix) && strings.HasSuffix(name, metaSuffix):
		return layoutSubagentMeta
	case filepath.Base(folder) == toolResultFolder && (strings.HasSuffix(name, ".txt") || strings.HasSuffix(name, ".json")):
		return layoutToolResult
	case name == journalFile && strings.Contains(folder, "/"+subagentsFolder+"/"):
		return layoutJournal
	}
	return ""
}

func (source) Recognises(path string, head []byte) bool {
	if sideLayout(path) != "" {
		return true
	}
	for record := range decode.HeadRecords(head) {
		fields := decode.Split(record)
		if fields.Get("systemPayload").Exists() || record.Get("message.parts").Exists() {
			return false // Qwen Code's records have the same ids
		}
		kind := fields.Str("type")
		if fields.Get("parentUuid").Exists() || fields.Str("sessionId") != "" && (isBookkeeping(kind) || kind == "user" || kind == "assistant") ||
			kind == "file-history-snapshot" || kind == "summary" && fields.Get("leafUuid").Exists() {
			return true
		}
	}
	return false
}

func (source) Describe(path string, head []byte) (event.Stream, error) {
	folder, name := filepath.Split(strings.TrimSuffix(path, ".zst"))
	folder = filepath.Clean(folder)
	stream := event.Stream{Layout: sideLayout(path), Framing: event.FramingDocument, Side: true, Session: event.SessionKey{Agent: Name}}
	switch stream.Layout {
	case layoutTitle:
		stream.Session.ID = filepath.Base(folder)
	case layoutSubagentMeta:
		stream.Session.ID = strings.TrimSuffix(strings.TrimPrefix(name, subagentPrefix), metaSuffix)
		stream.Known = parentByFolder(folder)
	case layoutJournal:
		stream.Session.ID, stream.Framing = parentByFolder(folder).Parent, event.FramingJSONLines
		stream.Order = filepath.Base(folder) // tells one workflow's from another's
	case layoutToolResult:
		stream.Session.ID = filepath.Base(filepath.Dir(folder))
		stream.Attachment = attachmentName(path)
	default:
		stream.Framing, stream.Side = event.FramingJSONLines, false
		return describeLog(stream, folder, strings.TrimSuffix(name, filepath.Ext(name)), head)
	}
	return stream, nil
}

// describeLog trusts the file's name where Claude Code chose it: a fork's records can name its parent.
func describeLog(stream event.Stream, folder, stem string, head []byte) (event.Stream, error) {
	if agentID, ok := strings.CutPrefix(stem, subagentPrefix); ok {
		stream.Session.ID, stream.Layout, stream.Known = agentID, layoutSubagent, parentByFolder(folder)
		if parent := decode.FirstRecord(head).Get("sessionId").Str; stream.Known.Parent == "" && isUUID(parent) {
			stream.Known = event.Facts{Parent: parent, Relation: event.RelationSubagent}
		}
		return stream, nil
	}
	stream.Session.ID = stem
	if isUUID(stem) {
		return stream, nil
	}
	for record := range decode.HeadRecords(head) {
		if id := record.Get("sessionId").Str; isUUID(id) {
			stream.Session.ID = id
			return stream, nil
		}
	}
	if decode.AwaitsFirstLine(head, agent.HeadSize) {
		return stream, agent.ErrNotYet
	}
	return stream, nil
}

func parentByFolder(folder string) event.Facts {
	if above, _, nested := strings.Cut(folder+"/", "/"+subagentsFolder+"/"); nested {
		return event.Facts{Parent: filepath.Base(above), Relation: event.RelationSubagent}
	}
	return event.Facts{}
}

func isUUID(text string) bool {
	return len(text) == 36 && strings.Count(text, "-") == 4 && strings.Trim(text, "0123456789abcdef-") == ""
}

// attachmentName names an oversized result by its session's folder and its file, on any system.
func attachmentName(path string) string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	if len(parts) < 3 || parts[len(parts)-2] != toolResultFolder {
		return ""
	}
	return parts[len(parts)-3] + "/" + parts[len(parts)-1]
}
