package actions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"reins/actions/observe"
	"reins/actions/spawn/envpipe"
	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
	"reins/store"
	"reins/tail"
	"reins/test/need"
)

// The test binary is also the launcher, a sender and, under the name "fake", the agent.
func TestMain(m *testing.M) {
	switch {
	case filepath.Base(os.Args[0]) == "fake":
		runFake()
	case len(os.Args) == 3 && os.Args[1] == envpipe.Command:
		fmt.Println(envpipe.Receive(os.Args[2]))
	case len(os.Args) == 4 && os.Args[1] == "send":
		fmt.Println(runSender(os.Args[2], os.Args[3]))
	default:
		os.Exit(runInScratch(m))
	}
}

// runInScratch gives the tests a home and a default tmux server of their own.
func runInScratch(m *testing.M) int {
	scratch, err := os.MkdirTemp("/tmp", "act") // short, because it holds sockets
	if err == nil {
		defer os.RemoveAll(scratch)
		scratch, err = filepath.EvalSymlinks(scratch)
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	path := os.Getenv("PATH")
	os.Clearenv()
	for name, value := range map[string]string{"PATH": path, "HOME": scratch, "TMPDIR": scratch, "TMUX_TMPDIR": scratch,
		"SHELL": "/bin/sh", "LANG": "C.UTF-8", "GORACE": "atexit_sleep_ms=0"} {
		_ = os.Setenv(name, value)
	}
	defer func() { _, _ = tmux.Server("").Run(context.Background(), "kill-server") }()
	_, _ = tmux.Server("").Run(context.Background(), "new-session", "-d", "cat")
	_ = os.Setenv("SET_AFTER_TMUX", "yes")
	return m.Run()
}

type lab struct {
	*testing.T
	*Service
	ctx       context.Context
	home, dir string
}

func newLab(t *testing.T) *lab {
	t.Helper()
	need.Program(t, "tmux")
	t.Parallel()
	home, err := os.MkdirTemp("", "")
	l := &lab{T: t, ctx: t.Context(), home: home, dir: filepath.Join(home, "my #project;")}
	l.must(err)
	for _, dir := range []string{l.dir, home + "/.claude/sessions", home + "/.claude/projects/p"} {
		l.must(os.MkdirAll(dir, 0o700))
	}
	self, err := os.Executable()
	l.must(errors.Join(err, os.Symlink(self, home+"/fake")))
	l.Service = l.open()
	return l
}

// open is one more reins on the same archive.
func (l *lab) open(routers ...agent.Router) *Service {
	s, err := openService(l.ctx, l.home, routers...)
	l.must(err)
	l.Cleanup(func() { _ = s.store.Close() })
	return s
}

func openService(ctx context.Context, home string, routers ...agent.Router) (*Service, error) {
	known := claude.New(agent.Env{Home: home, Getenv: func(string) string { return "" }})
	known.Controller.Routers = append(routers, known.Controller.Routers...)
	archive, err := store.Open(ctx, home+"/archive/reins.db", store.Formats{known.Name: known.Format})
	if err != nil {
		return nil, err
	}
	tailer := tail.New(archive, []agent.Agent{known})
	s := New(Options{Store: archive, Agents: []agent.Agent{known}, CatchUp: func(ctx context.Context) error {
		_, err := tailer.CatchUp(ctx, nil)
		return err
	}})
	s.patience.logLag = 300 * time.Millisecond
	return s, nil
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) until(what string, holds func() bool) {
	l.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (l *lab) touch(name string) { l.must(os.WriteFile(filepath.Join(l.dir, name), nil, 0o600)) }

func (l *lab) read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

type running struct {
	key     event.SessionKey
	pane    tmux.Pane
	process proc.ID
}

func (l *lab) pane(args ...string) tmux.Pane {
	l.Helper()
	pane, err := tmux.Server("").NewSession(l.ctx, uuid.NewString(), l.dir, args)
	l.must(err)
	l.Cleanup(func() { _, _ = pane.Server.Run(context.Background(), "kill-pane", "-t", pane.ID) })
	return pane
}

// start runs the fake as the root of a pane, with a first prompt, and waits for the state that follows.
func (l *lab) start(prompt string, state event.State, flags ...string) running {
	l.Helper()
	key := event.SessionKey{Agent: claude.Name, ID: uuid.NewString()}
	pane := l.pane(slices.Concat([]string{"env", "COLOUR=ultramarine", l.home + "/fake", "--home", l.home, "--session-id", key.ID}, flags, []string{prompt})...)
	l.until("the agent has answered", func() bool { return l.look(key).session.LastSeq > 1 })
	return running{key, pane, l.await(key, state).Process}
}

func (l *lab) look(key event.SessionKey) *view {
	l.Helper()
	l.must(l.catchUp(l.ctx))
	v, err := l.view(l.ctx, key)
	l.must(err)
	return v
}

// await waits for a state, and for the screen to show it.
func (l *lab) await(key event.SessionKey, state event.State) observe.Status {
	l.Helper()
	var v *view
	l.until("it is "+string(state), func() bool {
		v = l.look(key)
		keyboard, err := v.keyboard()
		return v.status.State == state && (err != nil || !v.resting() || keyboard.CanType(l.ctx) == nil)
	})
	return v.status
}

func (l *lab) submit(request Request) event.Entry {
	l.Helper()
	entry, err := l.Submit(l.ctx, request)
	l.must(err)
	return entry
}

// ends waits for an action to end, as it must, with this status and a reason that holds this text.
func (l *lab) ends(entry event.Entry, status event.Status, reason string) event.Entry {
	l.Helper()
	ctx, cancel := context.WithTimeout(l.ctx, 2*time.Minute)
	defer cancel()
	entry, err := l.Wait(ctx, entry.ID, nil)
	l.must(err)
	if entry.Status != status || !strings.Contains(entry.Reason, reason) {
		l.Fatalf("%s is %s (%s), want %s (%s)", entry.Verb, entry.Status, entry.Reason, status, reason)
	}
	return entry
}

func (l *lab) do(request Request) event.Entry {
	l.Helper()
	return l.ends(l.submit(request), event.StatusDelivered, "")
}

// stepOnce takes the next step of an action's session, and returns the action.
func (l *lab) stepOnce(entry event.Entry) event.Entry {
	l.Helper()
	l.must(errors.Join(l.catchUp(l.ctx), l.advance(l.ctx, entry.Session)))
	entry, err := l.store.Journal.Get(l.ctx, entry.ID)
	l.must(err)
	return entry
}

func (l *lab) refuses(request Request, why string) {
	l.Helper()
	if _, err := l.Submit(l.ctx, request); err == nil || !strings.Contains(err.Error(), why) {
		l.Errorf("%s: got error %v, want one with %q", request.Verb, err, why)
	}
}

func (l *lab) logPath(id string) string { return l.home + "/.claude/projects/p/" + id + ".jsonl" }

func (l *lab) tool() proc.ID {
	l.Helper()
	pid, _ := strconv.Atoi(l.read(l.dir + "/tool.pid"))
	info, err := proc.Find(pid)
	l.must(err)
	return info.ID
}

func equal[T comparable](l *lab, what string, got, want T) {
	l.Helper()
	if got != want {
		l.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (l *lab) holds(what, text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}
