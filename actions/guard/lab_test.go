package guard

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/internal/price"
	"reins/store"
	"reins/tail"
)

// lab is a real archive of real log files, whose Claude Code sessions are in the state that the
// test says and take every action with a receipt.
type lab struct {
	*testing.T
	*Service
	store  *store.Store
	home   string
	agents []agent.Agent
	tailer *tail.Tailer

	mu          sync.Mutex
	states      map[string]agent.Instance
	unreachable bool
	seed        uint64
}

func newLab(t *testing.T, home string, configured Settings) *lab {
	l := &lab{T: t, home: home, states: map[string]agent.Instance{}}
	l.agents = all.Agents(agent.Env{Home: home, Getenv: func(string) string { return "" }})
	formats := store.Formats{}
	for i, known := range l.agents {
		formats[known.Name], l.agents[i].Controller = known.Format, agent.Controller{}
		if known.Name == "claude" {
			l.agents[i].Controller = agent.Controller{Finder: l, Routers: []agent.Router{l}}
		}
	}
	archive, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "reins.db"), formats)
	l.must(err)
	t.Cleanup(func() { l.must(archive.Close()) })
	l.store, l.tailer = archive, tail.New(archive, l.agents)
	// A token of output costs a dollar a thousand, and nothing else costs anything.
	prices := price.New(map[string]price.Model{"flat": {Input: new(0.0), Output: new(1000.0)}})
	l.Service = New(archive, actions.New(actions.Options{Store: archive, Agents: l.agents}), prices, configured)
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) Find(context.Context, agent.Logs) (found []agent.Instance, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, instance := range l.states {
		found = append(found, instance)
	}
	return found, nil
}

func (l *lab) Routes(_ context.Context, target agent.Target) []agent.Route {
	if l.unreachable {
		return nil
	}
	return []agent.Route{{Channel: "test", AsUser: true, Receipt: true,
		Steer: func(context.Context, string, string) error { return nil },
		Interrupt: func(context.Context) error {
			l.become(target.Session.Key, event.StateIdle)
			return nil
		}}}
}

func (l *lab) become(key event.SessionKey, state event.State) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.states[key.ID] = agent.Instance{Session: key.ID, State: state, Since: time.Now().Add(time.Millisecond)}
}

// sessionLog is a log that a test writes.
type sessionLog struct {
	*loggen.Session
	lab *lab
	key event.SessionKey
}

func (l *lab) session(start time.Time) sessionLog {
	l.seed++
	log := loggen.NewSession(l.seed, start)
	s := sessionLog{log, l, event.SessionKey{Agent: "claude", ID: log.ID}}
	s.write(s.Prompt("Fix the tests"))
	return s
}

func (s sessionLog) write(lines ...[]byte) {
	for _, line := range lines {
		s.lab.must(s.Append(s.lab.home, line))
	}
}

func (s sessionLog) bash(command, output string, failed bool) []byte {
	return s.Tool("Bash", map[string]string{"command": command, "description": s.Text(20)}, output, failed)
}

func (s sessionLog) edit() []byte {
	return s.Tool("Edit", map[string]string{"file_path": "a.go", "old_string": s.Text(20), "new_string": s.Text(20)}, "ok", false)
}

// spend logs a model call of so many dollars, in the session or in a subagent of it.
func (s sessionLog) spend(model string, usd int, subagent string) {
	s.lab.seed++
	path := s.Path(s.lab.home)
	if subagent != "" {
		path = filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents", "agent-"+subagent+".jsonl")
	}
	s.lab.must(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	s.lab.must(err)
	defer file.Close()
	s.Now = latest(s.Now, time.Now()).Add(time.Millisecond)
	_, err = fmt.Fprintf(file, `{"type":"assistant","uuid":"u%d","sessionId":%q,"isSidechain":%t,"agentId":%q,"timestamp":%q,"message":{"id":"m%[1]d",`+
		`"model":%[6]q,"stop_reason":"tool_use","content":[{"type":"thinking","thinking":"Hm"}],"usage":{"input_tokens":10,"output_tokens":%[7]d}}}`+"\n",
		s.lab.seed, s.ID, subagent != "", subagent, s.Now.UTC().Format(time.RFC3339Nano), model, usd*1000)
	s.lab.must(err)
}

func (l *lab) index() {
	l.Helper()
	_, err := l.tailer.CatchUp(l.Context(), nil)
	l.must(err)
}

func (l *lab) set(key event.SessionKey, changes Settings) {
	l.Helper()
	l.index()
	_, err := l.Set(l.Context(), key, changes)
	l.must(err)
}

// look has an enforcer look twice, which must do no more than once would.
func (l *lab) look(e *enforcer) {
	l.Helper()
	l.index()
	for range 2 {
		snapshot, err := l.actions.Observe(l.Context())
		l.must(err)
		l.must(e.look(l.Context(), snapshot, time.Now()))
	}
}

// enforce runs an enforcer until it is stopped, or the test ends.
func (l *lab) enforce() (stop func()) {
	ctx, cancel := context.WithCancel(l.Context())
	var running sync.WaitGroup
	running.Go(func() { l.Enforce(ctx, func(err error) { l.Error(err) }) })
	stop = func() {
		cancel()
		running.Wait()
	}
	l.Cleanup(stop)
	return stop
}

func (l *lab) await(journal string) {
	l.Helper()
	for deadline := time.Now().Add(time.Minute); l.journal() != journal; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("the journal is %q, want %q", l.journal(), journal)
		}
	}
}

// journal returns each entry's verb and label.
func (l *lab) journal() string {
	l.Helper()
	entries, err := l.store.Journal.List(l.Context(), store.EntryFilter{})
	l.must(err)
	var lines []string
	for _, e := range entries {
		label, _, _ := strings.Cut(e.Evidence, ": ")
		lines = append(lines, string(e.Verb)+" "+label)
	}
	return strings.Join(lines, ", ")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
