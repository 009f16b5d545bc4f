package bench

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "reins/internal/archivetest"
)

// cost is the median of some runs, on the clock and in processor time.
type cost struct{ clock, processor time.Duration }

// costOf times whole processes. Exit status 1 is no failure, since it says that a search found nothing.
func costOf(b *testing.B, runs int, command func() *exec.Cmd) cost {
	var clock, processor []time.Duration
	for range runs {
		next, start := command(), time.Now()
		err := next.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
			b.Fatalf("%.200s: %v", next, err)
		}
		clock, processor = append(clock, time.Since(start)), append(processor, next.ProcessState.UserTime()+next.ProcessState.SystemTime())
	}
	slices.Sort(clock)
	slices.Sort(processor)
	return cost{clock[runs/2], processor[runs/2]}
}

func BenchmarkRegex(b *testing.B) {
	eachSize(b, func(b *testing.B, l *logs) {
		Must(b, l.reins("index")().Run())
		for _, c := range []struct{ name, pattern string }{
			{"literal", `TS[0-9]{4}: Prop`},
			{"classes", `[0-9]{3}-[0-9]{2}-[0-9]{4}x`},
			{"classes-of-common-words", `[0-9]{3}-[0-9]{2}-[0-9]{4}`},
			{"any-case", `(?i)XYLOC.rp`},
			{"alternatives", `panic:|deadlock|SIGSEGV`},
			{"punctuation", `[{}]{7}`},
		} {
			b.Run(c.name, func(b *testing.B) {
				ours := costOf(b, 3, l.reins("search", "--regex", c.pattern))
				theirs := costOf(b, 3, l.other(b, "rg", "-c", c.pattern, filepath.Join(l.home, ".claude")))
				report(b, map[string]float64{"search-ms": millis(ours.clock), "rg-ms": millis(theirs.clock), "x-rg": float64(ours.clock) / float64(theirs.clock)})
			})
		}
	}, 700e6)
}

func BenchmarkWordSearch(b *testing.B) {
	eachSize(b, func(b *testing.B, l *logs) {
		Must(b, l.reins("index")().Run())
		compare := func(b *testing.B) {
			ours := median(b, 21, l.reins("search", rareWord))
			theirs := median(b, 11, l.other(b, "rg", "-i", "-c", rareWord, filepath.Join(l.home, ".claude")))
			report(b, map[string]float64{"search-ms": millis(ours), "rg-ms": millis(theirs), "times-faster": float64(theirs) / float64(ours)})
		}
		b.Run("alone", compare)
		l.openUI(b)
		b.Run("beside-the-UI", compare)
	}, 700e6)
}
