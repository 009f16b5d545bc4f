package soak

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

// killRepeatedly kills a command at random moments of its usual duration, until it has been killed
// often enough. It calls finished whenever the command got to its end first.
func (l *lab) killRepeatedly(kills int, usual time.Duration, finished func(), args ...string) {
	for kills > 0 {
		p := l.start(args...)
		select {
		case <-p.done:
		case <-time.After(time.Duration(l.random.Int64N(int64(usual)))):
		}
		if p.kill() {
			kills--
		} else if finished(); !p.ProcessState.Success() {
			l.Fatalf("reins %s: %s", strings.Join(args, " "), p.said())
		}
	}
}

func (l *lab) time(args ...string) time.Duration {
	start := time.Now()
	l.run(args...)
	return time.Since(start)
}

func (l *lab) removeArchive() {
	files, _ := filepath.Glob(l.archive + "*")
	for _, file := range files {
		Must(l, os.Remove(file))
	}
}

func TestKilledWhileIndexing(t *testing.T) {
	l := newLab(t)
	_, err := loggen.Home(l.home, scale(2, 6), scale[int64](700_000, 1_500_000))
	Must(t, err)
	usual := l.time("index")
	for range scale(1, 60) {
		l.removeArchive()
		l.killRepeatedly(5, usual, l.removeArchive, "index")
		l.run("index")
		l.wantClean(l.archive)
	}
}

// Making the archive is the migration to version 1. Package store kills a later one.
func TestKilledWhileMigrating(t *testing.T) {
	l := newLab(t)
	_, err := loggen.Home(l.home, 1, 0)
	Must(t, err)
	usual := l.time("index")
	for range scale(8, 200) {
		l.removeArchive()
		l.killRepeatedly(1, usual, l.removeArchive, "index")
		l.run("index")
		l.wantClean(l.archive)
	}
}

func TestKilledWhileRebuilding(t *testing.T) {
	l := newLab(t)
	_, err := loggen.Home(l.home, scale(3, 6), scale[int64](300_000, 1_500_000))
	Must(t, err)
	l.run("index")
	usual := l.time("index", "--rebuild")
	for range scale(1, 50) {
		l.killRepeatedly(4, usual, func() {}, "index", "--rebuild")
		l.run("index")
		l.wantClean(l.archive)
	}
}

// Small appends also make the tail merge chunks, every few commits.
func TestKilledWhileTailing(t *testing.T) {
	random := newLab(t).random
	for range scale(1, 15) {
		l := newLab(t)
		l.random = random
		stop := l.write(3, scale(500_000, 3_000_000), 5*time.Millisecond)
		l.killRepeatedly(scale(8, 20), 300*time.Millisecond, func() {}, "watch")
		stop()
		l.run("index")
		l.wantClean(l.archive)
	}
}

func TestFourProcessesAndTwentyWriters(t *testing.T) {
	l := newLab(t)
	_, err := loggen.Home(l.home, 1, 0)
	Must(t, err)
	stop := l.write(20, scale(80_000, 2_000_000), 40*time.Millisecond)
	watchers := []*process{l.start("watch"), l.start("watch"), l.start("watch"), l.start("watch")}
	for range scale(3, 30) {
		tailing := -1
		Eventually(t, "one is elected", func() bool {
			tailing = slices.IndexFunc(watchers, func(p *process) bool { return strings.Contains(p.said(), "reins: watching") })
			return tailing >= 0
		})
		l.run("search", loggen.CommonWord)
		l.run("doctor", "--backup", filepath.Join(t.TempDir(), "backup.db"))
		watchers[tailing].kill()
		for line := range strings.Lines(watchers[tailing].said()) {
			if !strings.Contains(line, "watching") {
				t.Errorf("a user was told: %s", line)
			}
		}
		watchers[tailing] = l.start("watch")
	}
	stop()
	l.awaitCaughtUp(func() string { return l.archive })
	l.wantClean(l.archive)
}
