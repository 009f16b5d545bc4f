package bench

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

// BenchmarkStatusWith10000Sessions also gives the processor time, which a loaded machine changes less.
func BenchmarkStatusWith10000Sessions(b *testing.B) {
	const today, runs = 100, 41
	l := &logs{home: b.TempDir(), archive: filepath.Join(b.TempDir(), "reins.db")}
	_, err := loggen.Home(l.home, 10_000-today, 0)
	Must(b, err)
	for i := range uint64(today) {
		s := loggen.NewSession(1<<40+i, time.Now().Add(-time.Minute))
		Must(b, s.Append(l.home, append(s.Prompt(s.Text(60)), s.Reply(s.Text(200))...)))
	}
	Must(b, l.reins("index")().Run())
	var started []*exec.Cmd
	elapsed := median(b, runs, func() *exec.Cmd {
		started = append(started, l.reins("status")())
		return started[len(started)-1]
	})
	var cpu []time.Duration
	for _, command := range started {
		cpu = append(cpu, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
	}
	slices.Sort(cpu)
	report(b, map[string]float64{"status-ms": millis(elapsed), "cpu-ms": millis(cpu[runs/2])})
}
