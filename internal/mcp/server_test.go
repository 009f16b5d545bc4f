package mcp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	. "reins/internal/archivetest"
	"reins/internal/event"
)

func TestHandshakeAndCallsDoNotWaitOutAnIndex(t *testing.T) {
	l := newLab(t)
	patient := l.client
	l.call(toolSessions, nil)
	writing := flock.New(l.Store.Path() + ".write.lock")
	Must(t, writing.Lock())
	defer writing.Close()
	log := l.log(1, "shop")
	l.append(log, log.Prompt("port the billing code"))

	l.connect(Options{patience: time.Millisecond})

	tools, err := l.client.ListTools(t.Context(), nil)
	Must(t, err)
	var names []string
	for _, tool := range tools.Tools {
		names = append(names, tool.Name)
		equal(t, tool.Name+" is read-only", tool.Annotations.ReadOnlyHint, true)
	}
	same(t, "tools", names, []string{"blame_file", "find_sessions", "get_events", "get_session", "get_waste", "list_corrections", "list_sessions", "session_search"})
	equal(t, "the reply owns up", strings.Contains(l.call(toolSearch, object{"query": "billing"}).Notice, "still indexing"), true)
	l.refuses(toolEvents, object{"session": log.ID}, "still indexing")

	Must(t, writing.Unlock())
	l.client = patient
	l.wantHits(object{"query": "billing"}, "port the billing code")
}

func TestDotIsTheCallerOnEachCall(t *testing.T) {
	l := newLab(t)
	first, newer, cleared := l.log(1, "shop"), l.log(2, "shop"), l.log(3, "shop")
	l.append(first, first.Prompt("mine first"))
	l.append(newer, newer.Prompt("not mine"))
	for tool, args := range map[string]object{toolEvents: {"session": "."}, toolSession: nil, toolSearch: {"query": "mine session:."}} {
		l.refuses(tool, args, `cannot tell which session "." is: no running agent`)
	}

	l.register("1", first, "busy")
	l.wantEvents(object{"session": "."}, "mine first")
	l.wantHits(object{"query": "mine session:."}, "mine first")

	l.register("1", cleared, "busy")
	l.wantEvents(nil)
	equal(t, "a session with no log yet", l.call(toolSession, nil).Session.ID, cleared.ID)
	cleared.Now = time.Now().Add(time.Minute)
	l.append(cleared, cleared.Prompt("mine second"))
	l.wantEvents(nil, "mine second")
	l.wantEvents(object{"lineage": true}, "mine first", "mine second")
	l.wantHits(object{"query": "mine", "lineage": true}, "mine second", "mine first")

	l.register("2", newer, "idle")
	l.wantEvents(nil, "mine second")
	l.register("2", newer, "busy")
	l.refuses(toolEvents, nil, "has 2 sessions")
}

func TestDotIsTheThreadThatADaemonNames(t *testing.T) {
	l := newLab(t)
	outer := l.log(1, "shop")
	l.append(outer, outer.Prompt("the agent that started the daemon"))
	l.register("1", outer, "busy")
	const thread = "01a2ae4b-1024-7923-b4e9-5eb6c418fbd2"
	l.meta = sdk.Meta{"threadId": thread}
	l.refuses(toolEvents, nil, "whose log reins has not found")

	l.write(filepath.Join(l.Env.Home, ".codex/sessions/2026/03/01/rollout-2026-03-01T12-00-00-"+thread+".jsonl"),
		`{"timestamp":"2026-03-01T12:00:00Z","type":"session_meta","payload":{"id":"`+thread+`","cwd":"/resumed/from/elsewhere"}}
{"timestamp":"2026-03-01T12:00:01Z","type":"event_msg","payload":{"type":"user_message","message":"the heron plan"}}
{"timestamp":"2026-03-01T12:00:02Z","type":"response_item","payload":{"type":"custom_tool_call","call_id":"a","name":"exec","input":"text(await tools.mcp__reins__session_search({query:'heron'}))"}}
{"timestamp":"2026-03-01T12:00:03Z","type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"a","output":"quoted heron"}}
{"timestamp":"2026-03-01T12:00:04Z","type":"response_item","payload":{"type":"custom_tool_call","call_id":"b","name":"exec","input":"await tools.mcp__reins__get_events({}); await tools.exec_command({cmd:'ls'})"}}
{"timestamp":"2026-03-01T12:00:05Z","type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"b","output":"listed heron"}}
`)
	l.wantHits(object{"query": "heron", "session": "."}, "listed heron", "the heron plan")
}

func TestOtherProjectsCannotBeReached(t *testing.T) {
	l := newLab(t)
	before, here, after, below := l.log(1, "bank"), l.log(2, "shop"), l.log(3, "shop-old"), l.log(4, "shop/api")
	helper := l.log(5, "shop/../bank")
	l.append(before, before.Prompt("token SECRET"))
	l.append(here, here.Prompt("token here"))
	l.append(after, after.Prompt("token SECRET"))
	l.append(below, below.Prompt("token below"))
	l.append(helper, helper.Tool("Write", map[string]string{"file_path": "/SECRET", "content": "token SECRET"}, "ok", false))
	l.link(here, before, event.RelationReset)
	l.link(after, here, event.RelationReset)
	l.link(helper, here, event.RelationSubagent)

	l.wantHits(object{"query": "token"}, "token below", "token here")
	l.wantHits(object{"query": "token", "session": here.ID, "lineage": true}, "token here")
	for _, filter := range []string{"project:bank", "project:~/bank", "project:../bank", "session:" + before.ID, "-project:."} {
		l.wantHits(object{"query": "token " + filter})
	}
	l.wantHits(object{"query": "SECRE.", "regex": true})
	l.wantEvents(object{"session": here.ID[:8], "lineage": true}, "token here")
	for _, name := range []string{before.ID, before.ID[:8], "claude:" + after.ID, helper.ID} {
		l.refuses(toolEvents, object{"session": name}, "--all")
		l.refuses(toolSession, object{"session": name}, "--all")
		l.refuses(toolSearch, object{"session": name, "query": "token"}, "--all")
	}
	for tool, args := range map[string]object{toolSession: {"session": here.ID}, toolSessions: {"subagents": true}, toolEvents: {"session": "claude:"}} {
		text, _ := l.try(tool, args)
		equal(t, tool+" tells of this project", strings.Contains(text, "token here"), true)
		for _, hidden := range []string{"SECRET", before.ID[:8], after.ID[:8], helper.ID[:8]} {
			equal(t, tool+" tells "+hidden, strings.Contains(text, hidden), false)
		}
	}

	narrow := l.client
	l.connect(Options{All: true})
	equal(t, "hits with --all", len(l.call(toolSearch, object{"query": "SECRET"}).snippets()), 3)
	equal(t, "the file, and the finding that it is outside the project, with --all",
		strings.Count(l.call(toolSession, object{"session": here.ID}).Report, "/SECRET"), 2)
	cursor := l.call(toolEvents, object{"session": helper.ID, "limit": 1}).NextCursor
	l.client = narrow
	l.refuses(toolEvents, object{"cursor": cursor}, "--all")
}

func TestAProjectWithNoSessionSeesNone(t *testing.T) {
	l := newLab(t)
	other := l.log(1, "bank")
	l.append(other, other.Prompt("token"))
	l.wantHits(object{"query": "token"})
}

func TestWhatAProjectHolds(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	for _, dir := range []string{".git", "shop/.git", "shop/api", "shop/tree", "shop/vendor/lib/.git", "notes/2026"} {
		Must(t, os.MkdirAll(filepath.Join(home, dir), 0o700))
	}
	Must(t, os.WriteFile(home+"/shop/tree/.git", nil, 0o600))
	Must(t, os.Symlink(home+"/shop", home+"/link"))
	for _, c := range []struct {
		server, session string
		want            bool
	}{
		{"shop/api", "shop", true}, {"shop", "shop/tree", true}, {"shop", "shop/vendor/lib/x", false}, {"shop", "shop2", false},
		{"link/api", "shop", true}, {"link/api", "link", true}, {"notes", "notes/2026", true}, {"notes", "", false},
		{"notes/2026", "notes", false}, {"", "", true}, {"", "notes", false}, {"..", "notes", false},
	} {
		got := projectAt(filepath.Join(home, c.server), home).holds(filepath.Join(home, c.session))
		equal(t, "a server in ~/"+c.server+" sees ~/"+c.session, got, c.want)
	}
	equal(t, "a server in / sees /srv", projectAt("/", home).holds("/srv"), false)
}

func TestWrongCallsSayWhy(t *testing.T) {
	l := newLab(t)
	log := l.log(1, "shop")
	l.append(log, log.Prompt("one"), log.Reply("two"))
	l.register("1", log, "busy")
	cursor := l.call(toolEvents, object{"from": 1, "limit": 1}).NextCursor
	l.wantEvents(object{"from": 1, "cursor": cursor}, "two")
	l.refuses(toolEvents, object{"from": 2, "cursor": cursor}, `another "from"`)
	l.refuses(toolEvents, object{"cursor": cursor[:20] + cursor[24:]}, "copy it exactly")
	l.refuses(toolSearch, object{"cursor": cursor}, "not a next_cursor of session_search")
	l.refuses(toolEvents, object{"kinds": []string{"message"}}, "the kinds are prompt")
	l.refuses(toolEvents, object{"from": 3, "to": 2}, "is after")
	l.refuses(toolEvents, object{"last": -1}, "negative")
	l.refuses(toolEvents, object{"around": 9}, "ends at 2")
	l.refuses(toolEvents, object{"from": 1, "offset": 9}, "has 3 bytes")
	l.refuses(toolEvents, object{"max_bytes": 10}, "at least 2000")
	l.refuses(toolEvents, object{"seq": 1}, "seq")
	l.refuses(toolSearch, object{"query": " "}, "empty")
	l.refuses(toolSearch, object{"query": "(", "regex": true}, "missing closing")
	l.refuses(toolSessions, object{"agent": "hal"}, "no agent")
	l.refuses(toolSessions, object{"since": strings.Repeat("x", 50_000)}, "xxx")
}
