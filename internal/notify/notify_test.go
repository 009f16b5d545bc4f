package notify

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/archivetest"
	"reins/internal/config"
	"reins/internal/event"
	"reins/internal/loggen"
)

// process stands for the agent's process, in whatever state the test puts it.
type process struct {
	mu       sync.Mutex
	instance agent.Instance
}

func (p *process) Find(context.Context, agent.Logs) ([]agent.Instance, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return []agent.Instance{p.instance}, nil
}

func (p *process) set(state event.State, ask string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.instance.State, p.instance.Why, p.instance.Ask = state, "its process is gone", agent.Ask{ID: ask, Kind: agent.AskPermission, Tool: "Bash", Text: ask}
}

func (p *process) service(m *archivetest.Machine) *actions.Service {
	return actions.New(actions.Options{Store: m.Store, Agents: []agent.Agent{{Name: claude.Name, Controller: agent.Controller{Finder: p}}}})
}

func limitLine(log *loggen.Session) []byte {
	return []byte(strings.Replace(string(log.Reply("Usage limit reached")), "{", `{"isApiErrorMessage":true,"error":"rate_limit",`, 1))
}

func TestWhatIsAnnounced(t *testing.T) {
	t.Parallel()
	m, log, old := archivetest.New(t), archivetest.NewLog(2), archivetest.NewLog(1)
	m.Append(log, log.Prompt("billing"))
	m.CatchUp()
	p := &process{instance: agent.Instance{Session: log.ID}}
	service, now := p.service(m), log.Now
	w := newWatch(m.Store, now.Add(time.Millisecond), time.Second)
	look := func(later time.Duration) (messages []string) {
		m.CatchUp()
		snapshot, err := service.Observe(t.Context())
		archivetest.Must(t, err)
		now = now.Add(later)
		notices, err := w.look(t.Context(), snapshot, now)
		archivetest.Must(t, err)
		for _, notice := range notices {
			if notice.Kind == Blocked && *notice.Request != p.instance.Ask.ID {
				t.Errorf("the notice names request %q", *notice.Request)
			}
			if !notice.earlier {
				messages = append(messages, notice.Message)
			}
		}
		return messages
	}
	for _, step := range []struct {
		what   string
		state  event.State
		ask    string
		logged []byte
		brief  bool
		want   string
	}{
		{what: "blocked before reins began", state: event.StateBlocked, ask: "ls"},
		{what: "the next request", state: event.StateBlocked, ask: "rm \x1b[2J", want: "billing needs you: Bash: rm ␛[2J"},
		{what: "a request that a hook answers", state: event.StateBlocked, ask: "pwd", brief: true},
		{what: "a reply in mid-turn", state: event.StateWorking, logged: log.Reply("Looking")},
		{what: "idle before the log shows why", state: event.StateIdle, brief: true},
		{what: "a limit", state: event.StateIdle, logged: limitLine(log), want: "billing hit a limit: Usage limit reached"},
		{what: "a turn too short to be seen", state: event.StateIdle, logged: append(log.Prompt("go"), log.Reply("Done")...), want: "billing finished: Done"},
		{what: "the operator's interrupt", state: event.StateIdle, logged: append(log.Reply("So"), log.Prompt("[Request interrupted by user]")...)},
		{what: "a crash", state: event.StateCrashed, logged: log.Prompt("again"), want: "billing crashed: its process is gone"},
	} {
		p.set(step.state, step.ask)
		m.Append(log, step.logged)
		m.Append(old, old.Prompt("history that is read late"), old.Reply("Done long ago"))
		got := look(time.Millisecond)
		if !step.brief {
			got = slices.Concat(got, look(time.Minute), look(time.Minute))
		}
		if strings.Join(got, "\n") != step.want {
			t.Errorf("%s gives %q, want %q", step.what, got, step.want)
		}
	}
	if got := look(2 * remembered); len(got) > 0 || len(w.sessions) > 0 {
		t.Errorf("hours after the crash, %d sessions are followed and it gives %q", len(w.sessions), got)
	}
}

func TestAQuestionWaitsAWhileForItsOptions(t *testing.T) {
	t.Parallel()
	m, log := archivetest.New(t), archivetest.NewLog(1)
	m.Append(log, log.Prompt("billing"))
	m.CatchUp()
	p := &process{instance: agent.Instance{Session: log.ID, State: event.StateBlocked, Ask: agent.Ask{ID: "1", Kind: agent.AskQuestion}}}
	snapshot, err := p.service(m).Observe(t.Context())
	archivetest.Must(t, err)
	w := newWatch(m.Store, log.Now, time.Second)
	for _, step := range []struct {
		after time.Duration
		want  int
	}{{0, 0}, {2 * time.Second, 0}, {time.Minute, 1}} {
		notices, err := w.look(t.Context(), snapshot, log.Now.Add(step.after))
		if archivetest.Must(t, err); len(notices) != step.want {
			t.Errorf("after %s there are %d notices, want %d", step.after, len(notices), step.want)
		}
	}
}

func TestEveryReinsIsToldAndOneRunsTheCommand(t *testing.T) {
	t.Parallel()
	m, log, out := archivetest.New(t), archivetest.NewLog(1), filepath.Join(t.TempDir(), "told; $(x)")
	p := &process{instance: agent.Instance{Session: log.ID, State: event.StateIdle}}
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	var running sync.WaitGroup
	var subscriptions []<-chan Notice
	for _, each := range []*archivetest.Machine{m, archivetest.Open(t, m.Home, m.Path())} {
		n := New(each.Store, p.service(each), config.Notify{Command: []string{"sh", "-c", `cat >> "$0"`, out}})
		n.settle, subscriptions = 20*time.Millisecond, append(subscriptions, n.Subscribe(ctx))
		running.Go(func() { n.Run(ctx, func(err error) { t.Error(err) }) })
	}
	log.Now = time.Now().Add(time.Minute)
	m.Append(log, log.Prompt("billing"), log.Reply("Done"))
	m.CatchUp()
	for _, notices := range subscriptions {
		if notice := <-notices; notice.Kind != Finished || notice.Key() != archivetest.Key(log) {
			t.Errorf("a subscriber got %+v", notice)
		}
	}
	archivetest.Eventually(t, "the command has run", func() bool { told, _ := os.ReadFile(out); return len(told) > 0 })
	stop()
	running.Wait()

	told, err := os.ReadFile(out)
	archivetest.Must(t, err)
	var fields map[string]any
	if err := json.Unmarshal(told, &fields); err != nil || fields["event"] != "finished" || fields["session"] != log.ID ||
		fields["text"] != "Done" || fields["seq"] != 2.0 || fields["state"] != "idle" || !strings.Contains(string(told), `"request":null,"questions":[]`) {
		t.Errorf("the command was told %s: %v", told, err)
	}
}

func TestACommandThatFailsOrHangsIsReported(t *testing.T) {
	t.Parallel()
	m := archivetest.New(t)
	for want, settings := range map[string]config.Notify{
		"exit status 3: no display": {Command: []string{"sh", "-c", "echo no display >&2; exit 3"}},
		"sh was stopped after 50ms": {Command: []string{"sh", "-c", "sleep 600 & wait"}, Timeout: "50ms"},
		"not found":                 {Command: []string{"no-such-notifier"}},
		"exit status 4":             {Command: []string{"~/sh", "-c", "exit 4"}},
	} {
		n := New(m.Store, nil, settings)
		n.Env.Home = "/bin"
		if err := n.runOnce(t.Context(), Notice{occasion: want}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", settings.Command, err, want)
		}
	}
}
