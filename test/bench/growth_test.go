package bench

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

func newLogs(b *testing.B) *logs {
	return &logs{home: b.TempDir(), archive: filepath.Join(b.TempDir(), "reins.db")}
}

// medianProcessorTime is median in processor time, which a busy machine changes far less.
func medianProcessorTime(b *testing.B, runs int, command func() *exec.Cmd) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		next := command()
		Must(b, next.Run())
		times[i] = next.ProcessState.UserTime() + next.ProcessState.SystemTime()
	}
	slices.Sort(times)
	return times[runs/2]
}

func (l *logs) coldIndex(b *testing.B) func() *exec.Cmd {
	return func() *exec.Cmd {
		Must(b, os.RemoveAll(filepath.Dir(l.archive)))
		return l.reins("index")()
	}
}

// BenchmarkForks indexes forks of one history of 1 MB, none of which marks what it copied.
func BenchmarkForks(b *testing.B) {
	original := loggen.NewSession(1, time.Now().Add(-1000*time.Hour))
	var history []byte
	for len(history) < 1e6 {
		history = append(history, original.Turn()...)
	}
	index := func(forks int) time.Duration {
		l := newLogs(b)
		for i := range forks {
			fork := loggen.NewSession(uint64(i+2), original.Now.Add(time.Duration(i)*time.Hour))
			Must(b, fork.Append(l.home, append(bytes.ReplaceAll(history, []byte(original.ID), []byte(fork.ID)), fork.Turn()...)))
		}
		return medianProcessorTime(b, 3, l.coldIndex(b))
	}
	few, many := index(20), index(200)
	report(b, map[string]float64{"20-forks-processor-s": few.Seconds(), "200-forks-processor-s": many.Seconds(), "times": float64(many) / float64(few)})
}

// BenchmarkFirstSearchAfterAnUpgrade has every session outdated, as a new decoder leaves them.
func BenchmarkFirstSearchAfterAnUpgrade(b *testing.B) {
	eachSize(b, func(b *testing.B, l *logs) {
		Must(b, l.reins("index")().Run())
		usual := median(b, 5, l.reins("search", rareWord))
		db, err := sql.Open("sqlite", l.archive)
		Must(b, err)
		_, err = db.Exec(`UPDATE sessions SET format_version = 0`)
		Must(b, errors.Join(err, db.Close()))
		began := time.Now()
		output, err := l.reins("search", rareWord)().CombinedOutput()
		first := time.Since(began)
		if err != nil || !bytes.Contains(output, []byte(rareWord)) || !bytes.Contains(output, []byte("catching up")) {
			b.Fatalf("the search must answer, and say that it is catching up: %v: %s", err, output)
		}
		report(b, map[string]float64{"first-ms": millis(first), "usual-ms": millis(usual)})
		Must(b, os.RemoveAll(filepath.Dir(l.archive))) // the next benchmark wants one that is up to date
	}, 200e6, 2e9)
}
