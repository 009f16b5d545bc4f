package tui

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/shirou/gopsutil/v4/process"

	"reins/internal/archivetest"
	"reins/internal/loggen"
)

// These time the real binary on a pseudo-terminal, from a key or an append to the bytes of a frame.
// Each runs once, whatever b.N is.

const frameEnd = ansi.ResetModeSynchronizedOutput

type stopwatch []time.Duration

func (t *stopwatch) time(work func()) {
	start := time.Now()
	work()
	*t = append(*t, time.Since(start))
}

func (t stopwatch) report(b *testing.B, name string, percentile int) {
	slices.Sort(t)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(t[(len(t)-1)*percentile/100].Microseconds())/1000, fmt.Sprintf("%s-p%d-ms", name, percentile))
}

// localLog is a log of the directory that reins starts in.
func localLog(home string, start time.Time) *loggen.Session {
	log := loggen.NewSession(1<<40, start)
	log.Cwd = home
	return log
}

func index(b *testing.B, home string) {
	if output, err := reinsIn(home, "index").CombinedOutput(); err != nil {
		b.Fatalf("reins index: %v: %s", err, output)
	}
}

func processOf(b *testing.B, command *exec.Cmd) *process.Process {
	p, err := process.NewProcess(int32(command.Process.Pid))
	archivetest.Must(b, err)
	return p
}

func (p *onPty) residentMB(b *testing.B) float64 {
	memory, err := processOf(b, p.command).MemoryInfo()
	archivetest.Must(b, err)
	return float64(memory.RSS) / 1e6
}

// peakMB is the most memory that the process has held, where the system tells, and otherwise what it holds now.
func (p *onPty) peakMB(b *testing.B) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	_, line, found := strings.Cut(string(status), "VmHWM:")
	if !found {
		return p.residentMB(b)
	}
	kilobytes, err := strconv.Atoi(strings.Fields(line)[0])
	archivetest.Must(b, err)
	return float64(kilobytes) * 1024 / 1e6
}

// settle lets the frames that follow from one key pass, so that none is taken for the next key's.
// It returns when the last of them came.
func (p *onPty) settle() (last time.Time) {
	for last = time.Now(); ; last = time.Now() {
		select {
		case <-p.arrived:
		case <-time.After(40 * time.Millisecond):
			return last
		}
	}
}

func BenchmarkLongSession(b *testing.B) {
	home := b.TempDir()
	log := localLog(home, time.Now().AddDate(0, 0, -21))
	archivetest.Must(b, log.Fill(home, 150e6))
	archivetest.Must(b, log.Append(home, slices.Concat(bash(log, "cat big.log", "bigbegins\n"+log.Text(5e6), false), log.Reply("thelastword"))))
	index(b, home)
	listing, err := reinsIn(home, "sessions", "--json").Output()
	archivetest.Must(b, err)
	var session struct{ Events int }
	archivetest.Must(b, json.Unmarshal(listing, &session))
	for _, size := range [][2]int{{80, 24}, {250, 70}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			var first stopwatch
			var p *onPty
			for range 7 {
				if p != nil {
					p.close()
				}
				first.time(func() {
					p = startOnPty(b, reinsIn(home), size[0], size[1])
					p.await("thelastword")
				})
			}
			first.report(b, "first-frame", 50)
			p.roam(b, session.Events)
			p.openViews(b)
			b.ReportMetric(p.peakMB(b), "peak-MB")
			p.openHugeResult(b)
			b.ReportMetric(p.peakMB(b), "peak-with-5MB-MB")
		})
	}
}

// roam presses keys at places all over the session. A key's first frame moves the cursor or opens the
// view; its last also has whatever had to be read, such as the event beside the timeline.
func (p *onPty) roam(b *testing.B, events int) {
	const places, margin = 30, 1000
	var keys, settled, jumps stopwatch
	for place := range places {
		hundreds := strconv.Itoa((margin + place*(events-2*margin)/(places-1)) / 100)
		p.press("t" + hundreds + "50")
		p.settle()
		jumps.time(func() { p.press("\r"); p.await("#" + hundreds) })
		p.settle()
		for _, key := range []string{"j", "j", "j", "j", "k", "k", "\x1b[6~", "\x1b[6~", "\x1b[5~", "e", "p", "\r", "q"} {
			start := time.Now()
			keys.time(func() { p.press(key); p.await(frameEnd) })
			settled = append(settled, p.settle().Sub(start))
		}
	}
	keys.report(b, "key", 95)
	settled.report(b, "key-settled", 95)
	jumps.report(b, "jump", 95)
}

// openViews times the views that read the whole session.
func (p *onPty) openViews(b *testing.B) {
	for _, view := range []struct{ name, key, shows, leave string }{
		{"report", "w", "Last reply", "q"}, {"chart", "o", "compact", "q"}, {"memory", "m", "has written to no", "q"}, {"fold", "z", " calls", "z"},
	} {
		var opened stopwatch
		opened.time(func() { p.press(view.key); p.await(view.shows) })
		opened.report(b, view.name, 50)
		p.press(view.leave)
		p.settle()
	}
}

func (p *onPty) openHugeResult(b *testing.B) {
	var opened, whole, scrolled stopwatch
	p.press("G")
	p.await("thelastword")
	p.press("k")
	p.settle()
	for range 5 {
		whole.time(func() {
			opened.time(func() { p.press("\r"); p.await("bigbegins") })
			p.await("1–") // the count of lines
		})
		p.settle()
		scrolled.time(func() { p.press("G"); p.await(frameEnd) })
		p.press("q")
		p.settle()
	}
	opened.report(b, "open-5MB", 50)
	whole.report(b, "all-of-5MB", 50)
	scrolled.report(b, "end-of-5MB", 50)
}

func BenchmarkAppendToScreen(b *testing.B) {
	for _, c := range []struct {
		name               string
		writers, subagents int
		cold               bool
	}{
		{name: "1-writer", writers: 1}, {name: "20-writers", writers: 20},
		{name: "1-writer-cold-index", writers: 1, cold: true}, {name: "20-writers-cold-index", writers: 20, cold: true},
		{name: "10-subagents", writers: 1, subagents: 10}, {name: "1000-subagents", writers: 1, subagents: 1000},
	} {
		b.Run(c.name, func(b *testing.B) { appendToScreen(b, c.writers, c.subagents, c.cold) })
	}
}

func appendToScreen(b *testing.B, writers, subagents int, cold bool) {
	home := b.TempDir()
	if cold {
		_, err := loggen.Home(home, 200, 3e6)
		archivetest.Must(b, err)
	}
	log := localLog(home, time.Now())
	archivetest.Must(b, log.Fill(home, 1e6))
	if subagents > 0 {
		addSubagents(b, home, log, subagents)
		index(b, home)
	}
	archivetest.Must(b, log.Append(home, log.Reply("thelastword")))
	p := startOnPty(b, reinsIn(home), 80, 24)
	p.await("thelastword")
	before := p.processorTime(b)
	ctx, stop := context.WithCancel(b.Context())
	var others sync.WaitGroup
	for i := 1; i < writers; i++ {
		others.Go(func() { keepWriting(ctx, b, home, i) })
	}
	var delays stopwatch
	for indexing := true; len(delays) < 200 && indexing; time.Sleep(rand.N(40 * time.Millisecond)) {
		word := fmt.Sprintf("mark%dend", len(delays))
		line := log.Reply(word)
		delays.time(func() {
			archivetest.Must(b, log.Append(home, line))
			output := p.await(word)
			// The top line is written again without the progress bar when indexing is over.
			if top := strings.LastIndex(output, "reins"); cold && top >= 0 && len(delays) > 20 {
				indexing = strings.Contains(output[top:], "indexing")
			}
		})
	}
	stop()
	others.Wait()
	delays.report(b, "append", 50)
	delays.report(b, "append", 95)
	b.ReportMetric(float64(len(delays)), "appends")
	b.ReportMetric(1000*(p.processorTime(b)-before).Seconds()/float64(len(delays)), "processor-ms/append")
}

func (p *onPty) processorTime(b *testing.B) time.Duration {
	used, err := processOf(b, p.command).Times()
	archivetest.Must(b, err)
	return time.Duration((used.User + used.System) * float64(time.Second))
}

func addSubagents(b *testing.B, home string, parent *loggen.Session, count int) {
	for i := range count {
		child := loggen.NewSession(uint64(1<<42+i), parent.Now.Add(-time.Hour))
		child.ID, child.Cwd = parent.ID, parent.Cwd
		path := fmt.Sprintf("%s/subagents/agent-a%016x.jsonl", strings.TrimSuffix(parent.Path(home), ".jsonl"), i)
		lines := bytes.ReplaceAll(child.Turn(), []byte(`"isSidechain":false`), []byte(`"isSidechain":true`))
		archivetest.Must(b, loggen.AppendFile(path, lines))
	}
}

// keepWriting is another agent, which makes about five tool calls a second.
func keepWriting(ctx context.Context, b *testing.B, home string, n int) {
	log := loggen.NewSession(uint64(1<<41+n), time.Now())
	for ; ctx.Err() == nil; time.Sleep(rand.N(400 * time.Millisecond)) {
		if err := log.Append(home, bash(log, "make", log.Text(1000), false)); err != nil {
			b.Error(err)
			return
		}
	}
}
