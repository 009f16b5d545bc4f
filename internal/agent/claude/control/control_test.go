package control

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

func TestScreens(t *testing.T) {
	const line, footer = "──────────\n", "  ⏸ manual mode on"
	const permission = line + " Bash command\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n\n Esc to cancel · Tab to amend"
	for screen, want := range map[string]tmux.View{
		line + "❯\u00a0\x1b[7m \x1b[0m\n" + line + footer:                                     tmux.ViewReady,
		"───── my name ─\n❯ \x1b[7mT\x1b[0;2mry this\x1b[0m\n" + line + "  status\n" + footer: tmux.ViewReady,
		"❯ 1. first\n  2. second\n● Done.\n" + line + "❯\n" + line + footer:                   tmux.ViewReady,
		"● Do you want to proceed?\n" + permission + "\n" + line + "❯\n" + line + footer:      tmux.ViewReady,
		line + "❯ 1. Yes\n\n  more\n" + line + footer:                                         tmux.ViewDraft,
		"── ↑ 3 more ──\n  the end of it\n" + line + footer:                                   tmux.ViewDraft,
		line + "❯\n" + line + footer + " · esc to interrupt":                                  tmux.ViewWorking,
		line + "! ls\n" + line + footer:                                                       tmux.ViewUnknown,
		permission + "\n───── my name ─":                                                      tmux.ViewPermission,
		permission + "\n───── my name ─\n❯\n" + line + footer:                                 tmux.ViewReady,
		"shell>":   tmux.ViewUnknown,
		permission: tmux.ViewPermission,
		line + " Do you want to create\n a-long-name.md?\n   1. Yes\n ❯ 2. No":                   tmux.ViewPermission,
		line + " Would you like to proceed?\n ❯ 1. Yes, and bypass permissions\n   2. No":        tmux.ViewDialog,
		line + " Held message\n ❯ Deny\n   Deliver this message to Claude":                       tmux.ViewDialog,
		line + "❯ 1. Yes\n  2. No\n" + line + "  3. Chat\nEnter to select · ↑/↓ to navigate · …": tmux.ViewDialog,
	} {
		if got := Terminal().Recognise(tmux.ParseScreen(screen)); got.View != want {
			t.Errorf("got %q by rule %q, want %q for\n%s", got.View, got.Name, want, screen)
		}
	}
}

func TestReplayedCommand(t *testing.T) {
	for old, want := range map[string]string{
		"claude":                                                 "claude",
		"claude --model opus --verbose prompt":                   "claude --model opus --verbose",
		"claude prompt -c --permission-mode=plan":                "claude --permission-mode=plan",
		"claude --resume id --fork-session --add-dir a b -- -x":  "claude --add-dir a b",
		"claude -r --append-system-prompt -terse --new-flag v":   "claude --append-system-prompt -terse --new-flag v",
		"claude -p prompt --output-format json --session-id=old": "claude",
		"claude -w tree --dangerously-skip-permissions prompt":   "claude --dangerously-skip-permissions",
		"node --no-warnings /lib/cli.js --ide prompt":            "node --no-warnings /lib/cli.js --ide",
	} {
		command, err := launcher.Command(agent.Launch{Invocation: launcher.Replayable(strings.Fields(old)), NewID: "new", Prompt: "-go"})
		if got := strings.Join(command.Args, " "); err != nil || got != want+" --session-id new -- -go" {
			t.Errorf("%s: got %s (%v), want %s", old, got, err, want)
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRegistry(t *testing.T) {
	dir := t.TempDir()
	self, _ := proc.Find(os.Getpid())
	alive := fmt.Sprintf(`"procStart":"%d","startedAt":%d`, self.Start, time.Now().UnixMilli())
	want := map[string]event.State{}
	for fields, state := range map[string]event.State{
		alive + `,"status":"busy"`:    event.StateWorking,
		alive + `,"status":"shell"`:   event.StateIdle,
		alive + `,"status":"waiting"`: event.StateBlocked,
		alive:                         event.StateUnknown,
		`"procStart":"1","startedAt":1,"status":"busy"`:          event.StateCrashed,
		`"procStart":"Thu Jan  1","startedAt":1,"status":"busy"`: event.StateCrashed,
	} {
		id := fmt.Sprint("session", len(want))
		want[id] = state
		write(t, filepath.Join(dir, "sessions", id+".json"), fmt.Sprintf(`{"pid":%d,"sessionId":%q,%s}`, self.PID, id, fields))
	}
	write(t, filepath.Join(dir, "sessions", "cut.json"), `{"pid":`)
	instances, err := registry{dir}.Find(t.Context(), nil)
	if err != nil || len(instances) != len(want) {
		t.Fatalf("got %v, %v", instances, err)
	}
	for _, i := range instances {
		if i.State != want[i.Session] || i.Process.IsZero() != (i.State == event.StateCrashed) {
			t.Errorf("got %+v, want %s", i, want[i.Session])
		}
	}
}

func TestTheInboxIsClosedWhereAMessageWouldNotArrive(t *testing.T) {
	self, _ := proc.Find(os.Getpid())
	for settings, closed := range map[string]bool{
		`{}`:                               false,
		`{"crossSessionInbound":"refuse"}`: true,
		`{"permissions":{"defaultMode":"bypassPermissions"}}`:                                true,
		`{"permissions":{"defaultMode":"bypassPermissions"},"crossSessionInbound":"accept"}`: false,
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "settings.json"), settings)
		routes := inbox{dir}.Routes(t.Context(), agent.Target{Instance: agent.Instance{Process: self.ID, Cwd: dir, Address: "socket"}})
		if (routes[0].Closed != "") != closed {
			t.Errorf("%s: got %q", settings, routes[0].Closed)
		}
	}
}
