package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/blame"
	"reins/internal/corrections"
	"reins/internal/event"
	"reins/internal/find"
	"reins/internal/loggen"
	"reins/internal/proc"
	"reins/internal/spending"
)

type object = map[string]any

// lab is a scratch home with a project, and the SDK's client on a real server that runs there.
type lab struct {
	*app.App
	t      *testing.T
	client *sdk.ClientSession
	meta   sdk.Meta
}

func newLab(t *testing.T) *lab {
	t.Parallel()
	return newMachine(t)
}

func newMachine(t *testing.T) *lab {
	home, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	a, err := app.Open(t.Context(), app.Options{Cwd: filepath.Join(home, "shop"),
		Env: agent.Env{Home: home, Getenv: func(string) string { return "" }}})
	Must(t, err)
	t.Cleanup(func() { Must(t, a.Close()) })
	l := &lab{App: a, t: t}
	l.connect(Options{})
	return l
}

func (l *lab) connect(options Options) {
	if options.patience == 0 {
		options.patience = time.Hour
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	sources := Sources{Cwd: l.Cwd, Home: l.Env.Home, Here: l.Fleet.Host, Agents: l.Agents, Prices: l.Prices, Insights: l.Insights,
		Events: l.Store.Events, Sessions: l.Store.Sessions, Relatives: l.Relatives, Index: l.Store.Index, Logs: l.Tailer, Processes: l.Actions,
		Finder: find.In(l.Store), Spending: spending.In(l.Store, l.Prices), Corrections: corrections.In(l.Store), Blame: l.Blame()}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := Serve(context.Background(), sources, options, serverIn, serverOut); err != nil {
			l.t.Errorf("the server ended with %v", err)
		}
	})
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(l.t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	Must(l.t, err)
	l.client = client
	l.t.Cleanup(func() {
		_ = client.Close()
		serving.Wait()
	})
}

// log starts a session in a folder of the home.
func (l *lab) log(seed int, folder string) *loggen.Session {
	log := NewLog(seed)
	log.Cwd = filepath.Join(l.Env.Home, folder)
	return log
}

func (l *lab) append(log *loggen.Session, lines ...[]byte) {
	Must(l.t, log.Append(l.Env.Home, slices.Concat(lines...)))
}

func (l *lab) write(path, content string) {
	Must(l.t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(l.t, os.WriteFile(path, []byte(content), 0o600))
}

func (l *lab) link(child, parent *loggen.Session, relation event.Relation) {
	Must(l.t, l.Store.Sessions.Link(l.t.Context(), Key(child), parent.ID, relation))
}

// register says, as Claude Code does, that this very process runs the session.
func (l *lab) register(file string, log *loggen.Session, status string) {
	self, err := proc.Find(os.Getpid())
	Must(l.t, err)
	l.write(filepath.Join(l.Env.Home, ".claude", "sessions", file+".json"), fmt.Sprintf(
		`{"pid":%d,"procStart":"%d","startedAt":%d,"sessionId":%q,"cwd":%q,"status":%q,"entrypoint":"sdk-cli"}`,
		self.PID, self.Start, time.Now().UnixMilli(), log.ID, log.Cwd, status))
}

func (l *lab) try(tool string, args object) (text string, failed bool) {
	l.t.Helper()
	result, err := l.client.CallTool(l.t.Context(), &sdk.CallToolParams{Meta: maps.Clone(l.meta), Name: tool, Arguments: args})
	Must(l.t, err)
	text = result.Content[0].(*sdk.TextContent).Text
	limit := defaultBytes
	if asked, ok := args["max_bytes"].(int); ok {
		limit = min(max(asked, leastBytes), mostBytes)
	}
	if len(text) > limit || len(result.Content) > 1 || result.StructuredContent != nil {
		l.t.Errorf("%s %v: a reply of %d bytes, or more beside it", tool, args, len(text))
	}
	return text, result.IsError
}

func (l *lab) refuses(tool string, args object, cause string) {
	l.t.Helper()
	if text, failed := l.try(tool, args); !failed || !strings.Contains(text, cause) {
		l.t.Errorf("%s %.200v: got %.300s, want an error with %q", tool, args, text, cause)
	}
}

// reply has the fields of every tool's reply.
type reply struct {
	Lineages    []hitGroup
	Events      []eventPart
	Sessions    []sessionLine
	Session     *sessionLine
	Compactions []compaction
	Lineage     []relative
	Changes     []blame.Change
	Report      string
	footer
}

func (l *lab) call(tool string, args object) (r reply) {
	l.t.Helper()
	text, failed := l.try(tool, args)
	if failed {
		l.t.Fatalf("%s %v: %s", tool, args, text)
	}
	Must(l.t, json.Unmarshal([]byte(text), &r))
	return r
}

// all follows the cursors to the end, and joins the replies. It runs between after each but the last.
func (l *lab) all(tool string, args object, between ...func()) (joined reply, replies int) {
	l.t.Helper()
	for next := args; replies < 200; {
		r := l.call(tool, next)
		replies++
		joined.Lineages, joined.Events = append(joined.Lineages, r.Lineages...), append(joined.Events, r.Events...)
		joined.Changes = append(joined.Changes, r.Changes...)
		joined.Sessions, joined.Lineage = append(joined.Sessions, r.Sessions...), append(joined.Lineage, r.Lineage...)
		joined.Compactions, joined.Report = append(joined.Compactions, r.Compactions...), joined.Report+r.Report
		if r.NextCursor == "" {
			return joined, replies
		}
		next = object{"cursor": r.NextCursor}
		for _, name := range []string{"max_bytes", "limit"} {
			if value, ok := args[name]; ok {
				next[name] = value
			}
		}
		for _, do := range between {
			do()
		}
	}
	l.t.Fatalf("%s %v: the cursors never end", tool, args)
	return joined, replies
}

// texts returns each event's text, with the parts of a long one joined.
func (r reply) texts() (texts []string) {
	for i, e := range r.Events {
		if i > 0 && e.Offset > 0 {
			texts[len(texts)-1] += e.Text
		} else {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func (r reply) snippets() (snippets []string) {
	for _, group := range r.Lineages {
		for _, h := range group.Hits {
			snippets = append(snippets, h.Snippet)
		}
	}
	return snippets
}

func (l *lab) wantEvents(args object, want ...string) {
	l.t.Helper()
	r, _ := l.all(toolEvents, args)
	same(l.t, fmt.Sprint("the events of ", args), r.texts(), want)
}

func (l *lab) wantHits(args object, want ...string) {
	l.t.Helper()
	r, _ := l.all(toolSearch, args)
	same(l.t, fmt.Sprint("the hits of ", args), r.snippets(), want)
}

func same[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %.80v\nwant %.80v", what, got, want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	same(t, what, []T{got}, []T{want})
}
