package tui

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reins/internal/archivetest"
	"reins/internal/loggen"
)

// makeLive gives a session a process, announced as Claude Code announces its own.
func makeLive(b *testing.B, home string, log *loggen.Session, status string) {
	agent := exec.CommandContext(b.Context(), "sleep", "600")
	agent.Env = []string{"HOME=" + home}
	archivetest.Must(b, agent.Start())
	b.Cleanup(func() { _ = agent.Wait() })
	folder := filepath.Join(home, ".claude", "sessions")
	archivetest.Must(b, os.MkdirAll(folder, 0o700))
	registration := fmt.Appendf(nil, `{"pid":%d,"sessionId":%q,"cwd":%q,"startedAt":%d,"entrypoint":"cli","status":%q}`,
		agent.Process.Pid, log.ID, log.Cwd, time.Now().UnixMilli(), status)
	archivetest.Must(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(agent.Process.Pid, ".json")), registration, 0o600))
}

// BenchmarkIdle lasts long enough to take in one of the tail's sweeps.
func BenchmarkIdle(b *testing.B) {
	const sessions, live, warmUp, watched = 10_000, 10, 15 * time.Second, time.Minute
	home := b.TempDir()
	logs, err := loggen.Home(home, sessions, 0)
	archivetest.Must(b, err)
	for i, log := range logs[sessions-live:] {
		makeLive(b, home, log, []string{"idle", "busy"}[i%2])
	}
	index(b, home)
	var first stopwatch
	var p *onPty
	var shown string
	first.time(func() {
		p = startOnPty(b, reinsIn(home), 160, 42)
		shown = p.await("1 of ")
	})
	first.report(b, "first-frame", 50)
	if !strings.Contains(shown, "5 working") {
		p.await("5 working")
	}
	used := func() float64 {
		times, err := processOf(b, p.command).Times()
		archivetest.Must(b, err)
		return times.User + times.System
	}
	time.Sleep(warmUp)
	before := used()
	time.Sleep(watched)
	b.ReportMetric(100*(used()-before)/watched.Seconds(), "cpu-%")
	b.ReportMetric(p.residentMB(b), "resident-MB")
}
