package all_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/store"
)

// logAt is a log's path below the home directory, and its content.
type logAt struct{ path, content string }

func fixtureLog(t *testing.T, fixture, pattern string) logAt {
	folder := os.DirFS(filepath.Join("testdata", fixture))
	paths, err := fs.Glob(folder, pattern)
	if must(t, err); len(paths) != 1 {
		t.Fatalf("%s matches %v in %s", pattern, paths, fixture)
	}
	content, err := fs.ReadFile(folder, paths[0])
	must(t, err)
	return logAt{paths[0], string(content)}
}

// readInTurn lets each log take the place of the one before, and lists the events after the last.
func readInTurn(t *testing.T, logs ...logAt) (listed []string) {
	home := t.TempDir()
	archive, tailer := newTailer(t, agent.Env{Home: home, Getenv: func(string) string { return "" }})
	for i, log := range logs {
		if i > 0 {
			must(t, os.Remove(filepath.Join(home, logs[i-1].path)))
		}
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, log.path)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, log.path), []byte(log.content), 0o600))
		report, err := tailer.CatchUp(t.Context(), nil)
		if must(t, err); report.Changed != 1 || len(report.Failures) > 0 {
			t.Fatalf("reading %s: %+v", log.path, report)
		}
	}
	sessions, err := archive.Sessions.List(t.Context(), store.SessionFilter{})
	must(t, err)
	for _, session := range sessions {
		events, err := archive.Events.List(t.Context(), session.Key, store.EventFilter{})
		must(t, err)
		listed = append(listed, fmt.Sprint(session.Key, session.Usage))
		for _, e := range events {
			listed = append(listed, fmt.Sprint(e.Kind, e.Pair, e.Retracted, e.Summary))
		}
	}
	return listed
}

func TestAnAgentRewritingItsLogDoublesNothing(t *testing.T) {
	const fork = ".codex/sessions/*/*/*/*69cc2.jsonl"
	rollout := fixtureLog(t, "codex/legacy", fork)
	piLog := fixtureLog(t, "pi/written", ".pi/agent/sessions/*/*version-1.jsonl")
	chat := fixtureLog(t, "gemini/older", ".gemini/tmp/proj/chats/*.json")
	shorter, journal := geminiForms(t, chat)
	for name, logs := range map[string][]logAt{
		"Codex migrates":         {rollout, fixtureLog(t, "codex/migrated", fork)},
		"Codex archives":         {rollout, {".codex/archived_sessions/" + filepath.Base(rollout.path), rollout.content}},
		"pi migrates":            {piLog, withEntryIDs(piLog)},
		"Gemini CLI saves again": {shorter, chat},
		"Gemini CLI converts":    {chat, journal},
	} {
		t.Run(name, func(t *testing.T) {
			want := readInTurn(t, logs[1])
			if diff := cmp.Diff(want, readInTurn(t, logs...)); diff != "" || len(want) == 0 {
				t.Errorf("of %d lines (-last alone +in turn):\n%s", len(want), diff)
			}
		})
	}
}

// withEntryIDs does what pi does when it opens a version 1 file.
func withEntryIDs(log logAt) logAt {
	lines := strings.Split(strings.TrimSpace(log.content), "\n")
	for i, line := range lines {
		added := fmt.Sprintf(`,"id":"e%d","parentId":"e%d"}`, i, i-1)
		if i == 0 {
			added = `,"version":3}`
		}
		lines[i] = strings.TrimSuffix(line, "}") + added
	}
	return logAt{log.path, strings.Join(lines, "\n") + "\n"}
}

// geminiForms returns a chat as it was one message earlier, and as a journal.
func geminiForms(t *testing.T, chat logAt) (shorter, journal logAt) {
	var fields map[string]json.RawMessage
	var messages []json.RawMessage
	must(t, json.Unmarshal([]byte(chat.content), &fields))
	must(t, json.Unmarshal(fields["messages"], &messages))
	line := func(value any) string {
		text, err := json.Marshal(value)
		must(t, err)
		return string(text) + "\n"
	}
	fields["messages"] = json.RawMessage(line(messages[:len(messages)-1]))
	shorter = logAt{chat.path, line(fields)}
	delete(fields, "messages")
	journal = logAt{chat.path + "l", line(fields)}
	for _, message := range messages {
		journal.content += line(message)
	}
	return shorter, journal
}

// A thread's first file can still be growing here when the file of its revert has been read.
func TestAnEarlierFileDoesNotHaveTheLastWord(t *testing.T) {
	first := fixtureLog(t, "codex/current", ".codex/sessions/*/*/*/*5ee3.jsonl")
	second := fixtureLog(t, "codex/current", ".codex/sessions/*/*/*/*084a.jsonl")
	start := logAt{first.path, first.content[:strings.LastIndex(first.content, `"token_count"`)]}
	home := t.TempDir()
	archive, tailer := newTailer(t, agent.Env{Home: home, Getenv: func(string) string { return "" }})
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, first.path)), 0o700))
	for _, log := range []logAt{start, second, first} {
		must(t, os.WriteFile(filepath.Join(home, log.path), []byte(log.content), 0o600))
		_, err := tailer.CatchUp(t.Context(), nil)
		must(t, err)
	}
	sessions, err := archive.Sessions.List(t.Context(), store.SessionFilter{})
	if must(t, err); len(sessions) != 1 || sessions[0].ContextTokens != 12624 {
		t.Errorf("got %+v, want one session with the context that the second file ends on", sessions)
	}
}

func TestAnUnreadableFileIsRefusedWithItsCause(t *testing.T) {
	for content, cause := range map[string]string{
		"\xff\xfeh\x00i\x00\n\x00":                        "UTF-16",
		"\x00\x00\x00\x20\x84\xa4type\xa7message\xa4role": "MessagePack",
		"\x7fELF\x02\x01\x01\x00\x00\x00":                 "nor text",
	} {
		path := filepath.Join(t.TempDir(), "log")
		must(t, os.WriteFile(path, []byte(content), 0o600))
		archive, tailer := newTailer(t, agent.Env{Home: t.TempDir(), Getenv: func(string) string { return "" }})
		if _, err := tailer.Remember(t.Context(), path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error that says %s", err, cause)
		}
		if paths, err := archive.Ingest.Paths(t.Context()); err != nil || len(paths) > 0 {
			t.Errorf("remembered %v (%v)", paths, err)
		}
	}
}

func TestVariablesMoveTheRoots(t *testing.T) {
	variables := map[string]string{"CODEX_HOME": "/c", "GEMINI_CLI_HOME": "/g", "XDG_DATA_HOME": "/x",
		"PI_CODING_AGENT_DIR": "~/p", "PI_CODING_AGENT_SESSION_DIR": "/s"}
	want := map[string]string{"codex": "/c/sessions /c/archived_sessions /c/session_index.jsonl",
		"gemini": "/g/.gemini/tmp /g/.cache/.gemini/tmp",
		"muse":   "/x/muse/sessions", "pi": "/h/p/sessions /s", "agent-framework": "", "text": ""}
	for _, a := range all.Agents(agent.Env{Home: "/h", Getenv: func(name string) string { return variables[name] }}) {
		var roots []string
		for _, source := range a.Sources {
			roots = append(roots, source.Roots()...)
		}
		if expected, listed := want[string(a.Name)]; listed && strings.Join(roots, " ") != expected {
			t.Errorf("%s looks in %v, want %s", a.Name, roots, expected)
		}
	}
}
