package control

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/jsonedit"
	"reins/internal/proc"
)

// scratchHooks uses a folder whose name a shell would misread.
func scratchHooks(t testing.TB) hooks {
	h := hooks{filepath.Join(t.TempDir(), `it's $HOME & "co"`)}
	noError(t, os.MkdirAll(filepath.Join(h.dir, "sessions"), 0o700))
	return h
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func settingsOf(t *testing.T, h hooks) string {
	t.Helper()
	data, err := os.ReadFile(h.Settings())
	noError(t, err)
	return string(data)
}

func TestRemoveUndoesInstallByteForByte(t *testing.T) {
	for _, before := range []string{
		"{}\n",
		`{"model":"opus","n":12345678901234567890}`,
		"{\n\t\"hooks\": {}\n}",
		"{\n  \"hooks\": {\n    \"PreToolUse\": []\n  },\n  \"env\": {\"A\": \"<\\u00e9>\"}\n}\n",
		`{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint # reins"}]}], "Stop": []}}`,
	} {
		h := scratchHooks(t)
		noError(t, os.WriteFile(h.Settings(), []byte(before), 0o600))
		noError(t, h.Install())
		once := settingsOf(t, h)
		noError(t, h.Install())
		if installed, err := h.Installed(); !installed || err != nil || settingsOf(t, h) != once {
			t.Errorf("installed twice over %s: %v, %v, %s", before, installed, err, settingsOf(t, h))
		}
		noError(t, h.Remove())
		if after := settingsOf(t, h); after != before {
			t.Errorf("got %q, want %q", after, before)
		}
		if _, err := os.Stat(h.folder()); err == nil {
			t.Error("the hook's folder is left")
		}
	}
}

func TestRemoveDeletesOnlyTheFileThatInstallMade(t *testing.T) {
	h := scratchHooks(t)
	noError(t, h.Install())
	noError(t, h.Remove())
	if _, err := os.Stat(h.Settings()); err == nil {
		t.Errorf("it left %q", settingsOf(t, h))
	}
}

func TestRemoveKeepsWhatWasAddedSince(t *testing.T) {
	h := scratchHooks(t)
	noError(t, h.Install())
	edited := jsonedit.Append(jsonedit.Append(settingsOf(t, h), "permissions.allow", `"Read"`), "hooks.PreToolUse.0.hooks", `{"command":"lint"}`)
	noError(t, os.WriteFile(h.Settings(), []byte(edited), 0o600))
	noError(t, h.Remove())
	if got := gjson.Get(settingsOf(t, h), "@ugly").Raw; got != `{"hooks":{"PreToolUse":[{"hooks":[{"command":"lint"}]}]},"permissions":{"allow":["Read"]}}` {
		t.Errorf("got %s", got)
	}
}

func TestInstallLeavesSettingsThatItCannotRead(t *testing.T) {
	for _, before := range []string{`{"model":`, `[]`, `null`, `{"hooks":[]}`, `{"hooks":{"PreToolUse":{}}}`, "// mine\n{}"} {
		h := scratchHooks(t)
		noError(t, os.WriteFile(h.Settings(), []byte(before), 0o600))
		if err := h.Install(); err == nil || !strings.Contains(err.Error(), "settings.json") || settingsOf(t, h) != before {
			t.Errorf("over %s: %v, and it left %s", before, err, settingsOf(t, h))
		}
	}
}

func TestInstallKeepsALinkAndItsMode(t *testing.T) {
	h, dotfile := scratchHooks(t), filepath.Join(t.TempDir(), "settings.json")
	noError(t, os.WriteFile(dotfile, []byte("{}"), 0o600))
	noError(t, os.Chmod(dotfile, 0o640))
	noError(t, os.Symlink(dotfile, h.Settings()))
	noError(t, h.Install())
	info, err := os.Stat(dotfile)
	noError(t, err)
	if target, _ := os.Readlink(h.Settings()); target != dotfile || info.Mode().Perm() != 0o640 || info.Size() < 100 {
		t.Errorf("the link leads to %q, with mode %v and %d bytes", target, info.Mode(), info.Size())
	}
}

// register makes this process the agent, with a status that it has had since the stamp. A headless
// agent has its first status before it has started, as here.
func register(t testing.TB, h hooks, status string, stamp int64) agent.Instance {
	path := filepath.Join(h.dir, "sessions", strconv.Itoa(os.Getpid())+".json")
	noError(t, replaceFile(path, fmt.Sprintf(`{"pid":%d,"procStart":"%d","startedAt":%d,"entrypoint":"cli","waitingFor":%q,"statusUpdatedAt":%d}`,
		os.Getpid(), proc.Self().Start, time.Now().UnixMilli(), status, stamp)))
	entry, _ := readRegistration(path)
	return entry.instance(thisSystem(), daemon{})
}

// runHook runs the installed command as Claude Code does, and returns all that it prints.
func runHook(t testing.TB, h hooks, event string) string {
	cmd := exec.Command("sh", "-c", h.command(event))
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CLAUDE_PID=" + strconv.Itoa(os.Getpid())}
	cmd.Stdin = strings.NewReader(strings.Repeat(" ", 100_000))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Error(err)
	}
	return string(out)
}

func TestAnInterruptEndsOnlyTheTurnThatItWasMeantFor(t *testing.T) {
	h := scratchHooks(t)
	noError(t, h.Install())
	working := register(t, h, "", 1000)
	if out := runHook(t, h, "PreToolUse"); out != "" {
		t.Errorf("with nothing to do it printed %q", out)
	}
	noError(t, h.interrupt(working))
	for _, event := range hookEvents() {
		if out := runHook(t, h, event); !gjson.Valid(out) || !strings.Contains(out, HookInterrupt) {
			t.Errorf("%s printed %q", event, out)
		}
	}
	register(t, h, "", 2000)
	if out := runHook(t, h, "PreToolUse"); out != "" {
		t.Errorf("in the next turn it printed %q", out)
	}
	noError(t, os.RemoveAll(h.dir))
	if out := runHook(t, h, "PermissionRequest"); out != "" {
		t.Errorf("with everything gone it printed %q", out)
	}
}

func TestAnAnswerReachesOnlyItsOwnRequest(t *testing.T) {
	h := scratchHooks(t)
	noError(t, h.Install())
	earlier, asking := register(t, h, "permission prompt", 1000), register(t, h, "permission prompt", 2000)
	printed := make(chan string)
	go func() { printed <- runHook(t, h, "PermissionRequest") }()
	for _, err := h.waiter(asking); err != nil; _, err = h.waiter(asking) {
		time.Sleep(10 * time.Millisecond)
	}
	if _, err := h.waiter(earlier); err == nil {
		t.Error("the hook was taken for an earlier request's")
	}
	noError(t, h.answer(asking, agent.Answer{Approve: true}))
	if out := <-printed; gjson.Get(out, "hookSpecificOutput.decision.behavior").Str != "allow" {
		t.Errorf("it printed %q", out)
	}
}

// BenchmarkHook is what the hook adds to a tool call when it has nothing to do, shell included.
func BenchmarkHook(b *testing.B) {
	h := scratchHooks(b)
	noError(b, h.Install())
	register(b, h, "", 1000)
	for b.Loop() {
		runHook(b, h, "PreToolUse")
	}
}
