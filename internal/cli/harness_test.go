package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"reins/internal/archivetest"
)

func TestTheDocumentedHarnessIsKilledResumesAndTakesASteer(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/harness.md")
	archivetest.Must(t, err)
	_, script, _ := strings.Cut(string(page), "```python\n")
	script, _, _ = strings.Cut(script, "```")
	home := t.TempDir()
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Stderr = home, os.Stderr
		cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	output := func(cmd *exec.Cmd) string {
		out, err := cmd.Output()
		archivetest.Must(t, err)
		return string(out)
	}
	ran := func() string {
		text, _ := os.ReadFile(filepath.Join(home, "ran")) // missing until a command has run
		return string(text)
	}
	// The second command hangs the first time that it runs.
	args := []string{"-c", script, "job", "echo one >>ran", "if grep -q two ran; then echo again >>ran; else echo two >>ran; sleep 600; fi"}

	first := command("python3", args...)
	first.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	first.Cancel = func() error { return syscall.Kill(-first.Process.Pid, syscall.SIGKILL) }
	archivetest.Must(t, first.Start())
	archivetest.Eventually(t, "the second command runs", func() bool { return ran() == "one\ntwo\n" })
	archivetest.Must(t, first.Cancel())
	_ = first.Wait() // it was killed
	output(command("reins", "steer", "job", `Say "hello"`, "--timeout", "0"))
	output(command("python3", args...))

	if ran() != "one\ntwo\nagain\n" {
		t.Errorf("the commands ran as %q, want the first once and the second twice", ran())
	}
	events := output(command("reins", "events", "job", "--json"))
	if gjson.Get(events, "..#.kind").Raw != `["prompt","tool_call","tool_result","tool_call","tool_result","prompt","reply"]` ||
		gjson.Get(events, "..6.text").Str != `Done: Say "hello"` {
		t.Errorf("the events are:\n%s", events)
	}
}
