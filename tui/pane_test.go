package tui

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

	"reins/internal/archivetest"
	"reins/internal/loggen"
	"reins/test/need"
)

// register writes the file by which Claude Code tells that a process waits for permission in a session.
func register(t *testing.T, home string, log *loggen.Session, pid string) {
	folder := filepath.Join(home, ".claude", "sessions")
	archivetest.Must(t, os.MkdirAll(folder, 0o700))
	archivetest.Must(t, os.WriteFile(filepath.Join(folder, pid+".json"), fmt.Appendf(nil,
		`{"pid":%s,"sessionId":%q,"cwd":%q,"startedAt":%d,"entrypoint":"cli","status":"waiting","waitingFor":"permission prompt"}`,
		pid, log.ID, log.Cwd, time.Now().Add(time.Minute).UnixMilli()), 0o600))
}

func TestOneKeyGoesToTheAgentsPane(t *testing.T) {
	t.Parallel()
	need.Program(t, "tmux")
	home, err := os.MkdirTemp("/tmp", "pane") // short, because it holds a socket
	archivetest.Must(t, err)
	env := slices.Concat(reinsIn(home).Env, []string{"PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh"})
	command := func(args ...string) *exec.Cmd {
		c := exec.CommandContext(context.Background(), "tmux", append([]string{"-f", os.DevNull, "-S", filepath.Join(home, "socket")}, args...)...)
		c.Dir, c.Env = home, env
		return c
	}
	t.Cleanup(func() {
		_ = command("kill-server").Run()
		_ = os.RemoveAll(home)
	})
	pid, err := command("new-session", "-d", "-P", "-F", "#{pane_pid}", "echo theagentspane; exec cat").Output()
	archivetest.Must(t, err)
	log := localLog(home, time.Now())
	archivetest.Must(t, log.Append(home, log.Prompt("Port the billing code")))
	register(t, home, log, strings.TrimSpace(string(pid)))

	outside := reinsIn(home)
	outside.Env = env
	p := startOnPty(t, outside, 80, 24)
	p.await("blocked")
	p.press("T")
	p.await("theagentspane")
	archivetest.Must(t, command("detach-client").Run())
	p.await("following")

	archivetest.Must(t, command("new-window", string(program), "--read-only").Run())
	p = startOnPty(t, command("attach"), 80, 24)
	p.await("blocked")
	p.press("T")
	p.await("theagentspane")
}
