// Package soak runs the real program under faults. Each test ends with the archive sound and equal
// to a clean index of the same logs. REINS_SOAK=1 makes them long, and REINS_SEED picks the faults.
package soak

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

var reins Program

func TestMain(m *testing.M) { os.Exit(WithProgram(m, &reins)) }

// scale picks the quick value, or the long one in a soak.
func scale[T any](quick, long T) T {
	if os.Getenv("REINS_SOAK") != "" {
		return long
	}
	return quick
}

// lab is a home with logs in it, and the place of its archive.
type lab struct {
	*testing.T
	home, archive string
	random        *rand.Rand
}

func newLab(t *testing.T) *lab {
	seed, _ := strconv.ParseUint(os.Getenv("REINS_SEED"), 10, 64)
	t.Logf("REINS_SEED=%d", seed)
	return &lab{T: t, home: t.TempDir(), archive: filepath.Join(t.TempDir(), "reins.db"), random: rand.New(rand.NewPCG(seed, 0))}
}

// process is a reins that the test started.
type process struct {
	*exec.Cmd
	mu     sync.Mutex
	stderr bytes.Buffer
	done   chan struct{}
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(text)
}

func (p *process) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

func (l *lab) awaitSaying(p *process, text string) {
	l.Helper()
	Eventually(l, "reins says "+text, func() bool {
		select {
		case <-p.done:
			l.Fatalf("reins ended, saying %q", p.said())
		default:
		}
		return strings.Contains(p.said(), text)
	})
}

// kill reports whether the process was still running.
func (p *process) kill() bool {
	_ = p.Process.Kill()
	<-p.done
	return p.ProcessState.Sys().(syscall.WaitStatus).Signaled()
}

func (l *lab) start(args ...string) *process {
	return l.launch(reins.Command(l.home, l.archive, args...))
}

func (l *lab) launch(command *exec.Cmd) *process {
	p := &process{Cmd: command, done: make(chan struct{})}
	p.Stderr = p
	Must(l, p.Start())
	go func() {
		defer close(p.done)
		_ = p.Wait()
	}()
	l.Cleanup(func() { p.kill() })
	return p
}

// run returns what reins prints, and wants it to succeed without a word on stderr.
func (l *lab) run(args ...string) string {
	l.Helper()
	var stderr strings.Builder
	command := reins.Command(l.home, l.archive, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil || stderr.Len() > 0 {
		l.Errorf("reins %s: %v: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out)
}

// write has agents append turns, cut at random bytes, until stop is called or each has written its share.
func (l *lab) write(agents int, share int, pause time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(l.Context())
	var writing sync.WaitGroup
	for range agents {
		seed := l.random.Uint64()
		writing.Go(func() {
			log, random := loggen.NewSession(seed, time.Now()), rand.New(rand.NewPCG(seed, 0))
			var unwritten []byte
			for written := 0; ctx.Err() == nil && written < share; time.Sleep(pause) {
				if len(unwritten) == 0 {
					unwritten = log.Turn()
				}
				piece := 1 + random.IntN(min(len(unwritten), 6000))
				if err := log.Append(l.home, unwritten[:piece]); err != nil {
					l.Error(err)
				}
				written, unwritten = written+piece, unwritten[piece:]
			}
		})
	}
	stop = func() { cancel(); writing.Wait() }
	l.Cleanup(stop)
	return stop
}

// state is what the program shows of an archive, without catching up.
func state(l *lab, archive string) (string, error) {
	var all []byte
	for _, args := range [][]string{{"sessions"}, {"search", loggen.CommonWord, "--count-by", "hour"}} {
		out, err := reins.Command(l.home, archive, append(args, "--json", "--cached")...).Output()
		if err != nil {
			return "", err
		}
		all = append(all, out...)
	}
	return string(all), nil
}

// cleanIndex indexes the logs as they are now into a new archive.
func (l *lab) cleanIndex() string {
	archive := filepath.Join(l.TempDir(), "clean.db")
	Must(l, reins.Command(l.home, archive, "index").Run())
	return archive
}

// awaitCaughtUp waits for a running reins to get there by itself.
func (l *lab) awaitCaughtUp(archive func() string) {
	l.Helper()
	want, err := state(l, l.cleanIndex())
	Must(l, err)
	Eventually(l, "the archive has caught up", func() bool {
		got, _ := state(l, archive())
		return got == want
	})
}

func (l *lab) wantClean(archive string) {
	l.Helper()
	if out, err := reins.Command(l.home, archive, "doctor", "--cached").CombinedOutput(); err != nil {
		l.Fatalf("the integrity check failed: %s", out)
	}
	WantSame(l, Open(l, l.home, archive).Fingerprint(), Open(l, l.home, l.cleanIndex()).Fingerprint())
}
