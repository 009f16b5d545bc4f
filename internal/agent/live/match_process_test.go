package live_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
	"reins/test/need"
)

func TestMain(m *testing.M) {
	path := os.Getenv("PATH")
	os.Clearenv()
	_ = os.Setenv("PATH", path)
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lab has a home, an archive and a tmux server of its own. Its agents are shells by those
// names, which draw a screen and wait.
type lab struct {
	testing.TB
	*app.App
	home string
}

func newLab(t testing.TB) lab {
	need.Program(t, "tmux")
	home, err := os.MkdirTemp("/tmp", "live") // short, because it holds a socket
	must(t, err)
	home, err = filepath.EvalSymlinks(home)
	must(t, err)
	t.Setenv("HOME", home)
	t.Setenv("TMUX_TMPDIR", home)
	shell, err := exec.LookPath("sh")
	must(t, err)
	for _, name := range []string{"pi", "hermes", "muse"} {
		must(t, os.Symlink(shell, home+"/"+name))
	}
	must(t, os.MkdirAll(home+"/.pi/agent/sessions", 0o700))
	a, err := app.Open(t.Context(), app.Options{Env: agent.Env{Home: home, Getenv: func(string) string { return "" }}})
	must(t, err)
	t.Cleanup(func() {
		_, _ = tmux.Server("").Run(context.Background(), "kill-server")
		must(t, a.Close())
		_ = os.RemoveAll(home)
	})
	return lab{t, a, home}
}

const (
	editor      = "\n─────\n\n─────\n~/shop\n↑600 ↓50 0.8%/128k"
	blankEditor = "\n─────\n\n─────\n~/shop\n0.0%/128k"
)

func (l lab) until(what string, holds func() bool) {
	l.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (l lab) start(screen string, env ...string) (tmux.Pane, proc.ID) {
	l.Helper()
	return l.startAs("pi", screen, env, nil)
}

func (l lab) startAs(name, screen string, env, flags []string) (tmux.Pane, proc.ID) {
	l.Helper()
	args := slices.Concat([]string{"env", "SCREEN=" + screen}, env,
		[]string{l.home + "/" + name, "-c", `printf '%s\n' "$SCREEN"; read line; read line`}, flags)
	pane, err := tmux.Server("").NewSession(l.Context(), fmt.Sprint(time.Now().UnixNano()), l.home, args)
	must(l, err)
	var shown tmux.Screen
	l.until("it has drawn its screen", func() bool {
		shown, _ = pane.Read(l.Context())
		return shown.Text != ""
	})
	info, err := proc.Find(shown.RootPID)
	must(l, err)
	return pane, info.ID
}

// log writes a session of one turn, which began this long from now.
func (l lab) log(id, prompt string, began time.Duration) {
	l.Helper()
	l.logAt(l.home+"/.pi/agent/sessions/"+id+".jsonl", id, prompt, began)
}

func (l lab) logAt(path, id, prompt string, began time.Duration) {
	l.Helper()
	at := time.Now().Add(began).UTC().Format(time.RFC3339Nano)
	must(l, os.WriteFile(path, fmt.Appendf(nil, `{"type":"session","version":3,"id":%q,"timestamp":%q,"cwd":%q}
{"type":"message","id":"%[1]s1","parentId":null,"timestamp":%[2]q,"message":{"role":"user","content":%[4]q}}
{"type":"message","id":"%[1]s2","parentId":"%[1]s1","timestamp":%[2]q,"message":{"role":"assistant","content":[{"type":"text","text":"All of that is done."}],"stopReason":"stop"}}
`, id, at, l.home, prompt), 0o600))
	_, err := l.Tailer.Remember(l.Context(), path)
	must(l, err)
	_, err = l.Tailer.CatchUp(l.Context(), nil)
	must(l, err)
}

func key(id string) event.SessionKey { return event.SessionKey{Agent: "pi", ID: id} }

// expect checks which process would get a session's signals, or else why none would.
func (l lab) expect(id string, process proc.ID, refusal string) {
	l.Helper()
	_, err := l.Actions.Check(l.Context(), actions.Request{Session: key(id), Verb: event.VerbStop})
	if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
		l.Fatalf("stopping %s: got %v, want %q", id, err, refusal)
	}
	now, err := l.Actions.Observe(l.Context())
	must(l, err)
	if status := now.Status(event.Session{Key: key(id)}); refusal == "" && status.Process != process {
		l.Fatalf("%s has process %v, want %v (%s)", id, status.Process, process, status.Why)
	}
}

const exited, doubted = "has exited", "--pane"

func TestProcessesInOneDirectoryAreToldApartByTheirScreens(t *testing.T) {
	l := newLab(t)
	_, billing := l.start(" Port the\n billing code\n All of that is done." + editor)
	_, refunds := l.start(" Add refunds, please\n All of that is done." + editor)
	_, resumed := l.start(" Work from last week\n All of that is done." + editor)
	l.log("billing", "Port the **billing** code", time.Second)
	l.log("refunds", "Add refunds, please", time.Second)
	l.log("old", "Work from last week", -time.Hour)
	l.log("gone", "A run that has come and gone", time.Second)
	l.expect("billing", billing, "")
	l.expect("refunds", refunds, "")
	l.expect("old", resumed, "")
	l.expect("gone", proc.ID{}, exited)
}

func TestAProcessOfAnotherFolderIsNeverMatched(t *testing.T) {
	l := newLab(t)
	other := l.home + "/other"
	must(t, os.MkdirAll(other+"/.pi/agent/sessions", 0o700))
	for _, env := range []string{"HOME=" + other, "PI_CODING_AGENT_DIR=other/.pi/agent", "PI_CODING_AGENT_SESSION_DIR=" + other} {
		pane, _ := l.start("Port the billing code"+editor, env)
		l.log("billing", "Port the billing code", time.Second)
		l.expect("billing", proc.ID{}, exited)
		if err := l.Actions.Pin(t.Context(), key("billing"), pane.ID); err == nil {
			t.Errorf("%s: its pane can be named", env)
		}
	}
}

func TestALogOfAnotherFolderIsNeverMatched(t *testing.T) {
	l := newLab(t)
	l.start("Port the billing code" + editor)
	l.logAt(l.home+"/copy.jsonl", "billing", "Port the billing code", time.Second)
	l.expect("billing", proc.ID{}, exited)
}

func TestTheOnlySessionIsMatchedUnlessTheScreenBeliesIt(t *testing.T) {
	for name, c := range map[string]struct {
		screen  string
		began   time.Duration
		refusal string
	}{
		"it began with the process":  {"Scrolled away" + editor, time.Second, ""},
		"it began later":             {"Some other talk" + editor, time.Hour, doubted},
		"it ended before":            {"Some other talk" + editor, -time.Hour, exited},
		"the process has no session": {"Welcome" + blankEditor, time.Second, exited},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			_, process := l.start(c.screen)
			l.log("billing", "Port the billing code", c.began)
			l.expect("billing", process, c.refusal)
		})
	}
}

func TestInDoubtNothingIsTypedUntilThePaneIsNamed(t *testing.T) {
	l := newLab(t)
	l.start("All of that is done." + editor)
	pane, process := l.start("All of that is done." + editor)
	l.log("one", "go", time.Second)
	l.log("two", "go", time.Second)
	steer := actions.Request{Session: key("two"), Verb: event.VerbSteer, Text: "Stop"}
	if _, err := l.Actions.Submit(t.Context(), steer); err == nil || !strings.Contains(err.Error(), doubted) {
		t.Fatalf("a steer in doubt: %v", err)
	}
	must(t, l.Actions.Pin(t.Context(), key("two"), pane.ID))
	l.expect("two", process, "")
	if plan, err := l.Actions.Check(t.Context(), steer); err != nil || plan.Channel != actions.ChannelTmux {
		t.Errorf("a steer after --pane: %+v, %v", plan, err)
	}
}

func TestAScreenThatIsNotRecognisedGetsNoText(t *testing.T) {
	l := newLab(t)
	l.start("Port the billing code\nReally delete everything? [Y/n]")
	l.log("billing", "Port the billing code", time.Second)
	plan, err := l.Actions.Check(t.Context(), actions.Request{Session: key("billing"), Verb: event.VerbSteer})
	if err != nil || !plan.Waits || !strings.Contains(plan.Why, "not one that reins recognises") {
		t.Errorf("got %+v, %v", plan, err)
	}
}
