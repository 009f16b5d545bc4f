// Package gemini reads the chat files of Google's Gemini CLI.
package gemini

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "gemini"

const chatsFolder = "chats"

// New returns the Gemini CLI agent.
func New(env agent.Env) agent.Agent {
	home := cmp.Or(env.Getenv("GEMINI_CLI_HOME"), env.Home)
	// Under the macOS sandbox, Gemini CLI may write only to the second.
	roots := []string{filepath.Join(home, ".gemini", "tmp"), filepath.Join(home, ".cache", ".gemini", "tmp")}
	return agent.Agent{Name: Name, Title: "Gemini CLI", Sources: []agent.Source{source{roots}}, Format: decode.Format(2, newDecoder, parse)}
}

type source struct{ agent.Places }

func (source) Matches(path string) bool {
	extension := filepath.Ext(strings.TrimSuffix(path, ".zst"))
	return (extension == ".json" || extension == ".jsonl") && projectFolder(path) != ""
}

// projectFolder returns the folder above "chats" for a chat or a subagent's chat, or else "".
func projectFolder(path string) string {
	const deepest = 4
	for range deepest {
		path = filepath.Dir(path)
		if filepath.Base(path) == chatsFolder {
			return filepath.Dir(path)
		}
	}
	return ""
}

// header reads the start of a journal or of a whole document, which may be cut.
func header(head []byte) decode.Object {
	return decode.Split(gjson.ParseBytes(bytes.TrimLeft(head, "\ufeff\x00")))
}

func isHeader(h decode.Object) bool {
	return h.Str("sessionId") != "" && h.Get("projectHash").Exists()
}

func (source) Recognises(_ string, head []byte) bool { return isHeader(header(head)) }

func (source) Describe(path string, head []byte) (event.Stream, error) {
	h := header(head)
	stream := event.Stream{Session: event.SessionKey{Agent: Name, ID: h.Keep("sessionId")}, Order: h.Keep("startTime")}
	switch {
	case isHeader(h) && h.Get("messages").Exists():
		stream.Framing = event.FramingDocument
	case decode.AwaitsFirstLine(head, agent.HeadSize):
		return event.Stream{}, agent.ErrNotYet
	case isHeader(h):
		stream.Framing = event.FramingJSONLines
	default:
		return event.Stream{}, errors.New("it does not start with the sessionId and projectHash of a Gemini CLI chat")
	}
	if project := projectFolder(path); project != "" {
		stream.Known.Cwd = projectRoot(project)
		if folder := filepath.Base(filepath.Dir(path)); folder != chatsFolder {
			stream.Known.Parent, stream.Known.Relation = folder, event.RelationSubagent
		}
	}
	return stream, nil
}

// projectRoot returns the directory that a project folder stands for. Older versions name the
// folder by a hash and do not say.
func projectRoot(project string) string {
	if root, err := os.ReadFile(filepath.Join(project, ".project_root")); err == nil {
		return strings.Trim(string(root), "\ufeff\r\n")
	}
	registry, err := os.ReadFile(filepath.Join(project, "..", "..", "projects.json"))
	if err != nil {
		return ""
	}
	for root, slug := range gjson.GetBytes(registry, "projects").Map() {
		if slug.Str == filepath.Base(project) {
			return root
		}
	}
	return ""
}
