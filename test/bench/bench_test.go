package bench

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

// median times whole processes, whose output goes nowhere.
func median(b *testing.B, runs int, command func() *exec.Cmd) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		next := command()
		start := time.Now()
		if err := next.Run(); err != nil {
			b.Fatalf("%.200s: %v", next, err)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[runs/2]
}

func (l *logs) reins(args ...string) func() *exec.Cmd {
	return func() *exec.Cmd { return reins.Command(l.home, l.archive, args...) }
}

func (l *logs) other(b *testing.B, name string, args ...string) func() *exec.Cmd {
	if _, err := exec.LookPath(name); err != nil {
		b.Fatalf("%s is needed to compare with: see docs/performance.md", name)
	}
	return func() *exec.Cmd {
		command := exec.Command(name, args...)
		command.Env = []string{"HOME=" + l.home, "PATH=" + os.Getenv("PATH")}
		return command
	}
}

func report(b *testing.B, metrics map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range metrics {
		b.ReportMetric(value, unit)
	}
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func BenchmarkColdIndex(b *testing.B) {
	eachSize(b, func(b *testing.B, l *logs) {
		runs := 5
		if l.bytes > 1e9 {
			runs = 1
		}
		gzip := median(b, runs, l.other(b, "gzip", append([]string{"-1", "-c"}, l.files...)...))
		index := median(b, runs, func() *exec.Cmd {
			Must(b, os.RemoveAll(filepath.Dir(l.archive)))
			return l.reins("index")()
		})
		info, err := os.Stat(l.archive)
		Must(b, err)
		report(b, map[string]float64{"index-s": index.Seconds(), "gzip-s": gzip.Seconds(), "x-gzip": float64(index) / float64(gzip),
			"ns/byte": float64(index) / float64(l.bytes), "archive/logs": float64(info.Size()) / float64(l.bytes), "peak-MB": peakMemory(b, l)})
	}, asGiven, 200e6, 2e9)
}

// peakMemory indexes once more and asks the running process: the peak that the system reports at a
// child's exit includes that of the process that started it.
func peakMemory(b *testing.B, l *logs) (megabytes float64) {
	Must(b, os.RemoveAll(filepath.Dir(l.archive)))
	index := l.reins("index")()
	Must(b, index.Start())
	running, err := process.NewProcess(int32(index.Process.Pid))
	Must(b, err)
	done := make(chan error)
	go func() { done <- index.Wait() }()
	for {
		select {
		case err := <-done:
			Must(b, err)
			return megabytes
		case <-time.After(5 * time.Millisecond):
			if memory, err := running.MemoryInfo(); err == nil {
				megabytes = max(megabytes, float64(memory.RSS)/1e6)
			}
		}
	}
}

// BenchmarkLineByLine commits each line of every log on its own, as a live tail does.
func BenchmarkLineByLine(b *testing.B) {
	l, m := logsOf(b, 200e6), New(b)
	var archived int64
	for _, path := range l.files {
		content, err := os.ReadFile(path)
		Must(b, err)
		name, err := filepath.Rel(l.home, path)
		Must(b, err)
		file, err := os.OpenFile(m.Write(name), os.O_APPEND|os.O_WRONLY, 0)
		Must(b, err)
		for line := range bytes.Lines(content) {
			_, err := file.Write(line)
			Must(b, err)
			archived += m.CatchUp().Bytes
		}
		Must(b, errors.Join(file.Close(), os.Remove(file.Name()))) // which spares each later line a look at it
	}
	if archived != l.bytes {
		b.Fatalf("%d of %d bytes were archived", archived, l.bytes)
	}
	size, err := m.Size(b.Context())
	Must(b, err)
	report(b, map[string]float64{"archive/logs": float64(size) / float64(l.bytes)})
}

func BenchmarkSearch(b *testing.B) {
	eachSize(b, func(b *testing.B, l *logs) {
		Must(b, l.reins("index")().Run())
		for _, search := range []string{rareWord, loggen.CommonWord, "the test"} {
			b.Run(search, func(b *testing.B) {
				ours := median(b, 11, l.reins("search", `"`+search+`"`))
				theirs := median(b, 5, l.other(b, "rg", "-i", "-c", search, filepath.Join(l.home, ".claude")))
				report(b, map[string]float64{"search-ms": millis(ours), "rg-ms": millis(theirs), "times-faster": float64(theirs) / float64(ours)})
			})
		}
	}, 2e9)
}

func BenchmarkUsageByDay(b *testing.B) {
	eachSize(b, func(b *testing.B, l *logs) {
		Must(b, l.reins("index")().Run())
		ours := median(b, 11, l.reins("usage", "--by", "day"))
		theirs := median(b, 3, l.other(b, "ccusage", "daily", "--offline"))
		report(b, map[string]float64{"usage-ms": millis(ours), "ccusage-ms": millis(theirs), "times-faster": float64(theirs) / float64(ours)})
	}, 200e6, 2e9)
}

func BenchmarkNothingNewIn10000Logs(b *testing.B) {
	l := &logs{home: b.TempDir(), archive: filepath.Join(b.TempDir(), "reins.db")}
	_, err := loggen.Home(l.home, 10_000, 0)
	Must(b, err)
	Must(b, l.reins("index")().Run())
	report(b, map[string]float64{"catch-up-ms": millis(median(b, 21, l.reins("index")))})
}
