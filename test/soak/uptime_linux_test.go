package soak

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/tail"
)

// TestUptimeStaysFlat runs all of a long-lived reins's background work in this process, where its
// goroutines can be counted, while sessions come and go.
func TestUptimeStaysFlat(t *testing.T) {
	if scale(true, false) {
		t.Skip("only `make soak` runs for an hour")
	}
	const rounds, roundLength = 62, time.Minute
	l := newLab(t)
	a, err := app.Open(t.Context(), app.Options{Env: agent.Env{Home: l.home, Getenv: func(string) string { return "" }}, Archive: l.archive})
	Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { a.Run(ctx, func(tail.Status) {}, func(err error) { t.Error(err) }) })

	samples := map[string][]int64{}
	for round := range rounds {
		stop := l.write(5, 1<<30, 200*time.Millisecond)
		time.Sleep(roundLength / 2)
		l.run("search", "test", "--count-by", "day")
		time.Sleep(roundLength / 2)
		stop()
		now := gauges(t, l.archive)
		for name, value := range now {
			samples[name] = append(samples[name], value)
		}
		t.Logf("minute %d: %v", round+1, now)
	}
	cancel()
	running.Wait()
	Must(t, a.Close())

	// The first third fills the caches.
	for name, values := range samples {
		if middle, last := median(values[rounds/3:2*rounds/3]), median(values[2*rounds/3:]); last > middle+middle/8 {
			t.Errorf("%s grew from %d to %d", name, middle, last)
		}
	}
	l.run("index")
	l.wantClean(l.archive)
}

func gauges(t *testing.T, archive string) map[string]int64 {
	runtime.GC()
	statm, err := os.ReadFile("/proc/self/statm")
	Must(t, err)
	pages, err := strconv.ParseInt(strings.Fields(string(statm))[1], 10, 64)
	Must(t, err)
	files, err := os.ReadDir("/proc/self/fd")
	Must(t, err)
	wal, err := os.Stat(archive + "-wal")
	Must(t, err)
	return map[string]int64{"resident kB": pages * int64(os.Getpagesize()) >> 10, "goroutines": int64(runtime.NumGoroutine()),
		"open files": int64(len(files)), "WAL kB": wal.Size() >> 10}
}

func median(values []int64) int64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
