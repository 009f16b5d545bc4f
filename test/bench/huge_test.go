package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sync/errgroup"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

var (
	sessionBytes = flag.Int("session-bytes", 200_000, "the size of each session of BenchmarkHugeArchive")
	sessionCount = flag.Int("sessions", 100_000, "how many sessions BenchmarkHugeArchive ends with")
)

// figure is one measurement, in a unit that its name ends with.
type figure struct {
	name  string
	value float64
}

// BenchmarkHugeArchive measures an archive of 2 GB and 10,000 sessions, adds to it until it is ten times
// that, and measures again. Its peer is the smaller archive.
func BenchmarkHugeArchive(b *testing.B) {
	l := &logs{home: b.TempDir(), archive: filepath.Join(b.TempDir(), "reins.db")}
	marked := loggen.NewSession(1<<40, time.Now())
	marked.Cwd = l.home
	Must(b, marked.Append(l.home, marked.Prompt("find the "+rareWord)))
	l.addSessions(b, 0, *sessionCount/10)
	small := l.everydayCosts(b, marked.ID)
	l.addSessions(b, *sessionCount/10, *sessionCount)
	for i, large := range l.everydayCosts(b, marked.ID) {
		b.Run(large.name, func(b *testing.B) {
			report(b, map[string]float64{"small": small[i].value, "ten-times-as-large": large.value, "ratio": large.value / small[i].value})
		})
	}
}

// addSessions writes logs on all cores, each a quarter of an hour before the last, and indexes them.
func (l *logs) addSessions(b *testing.B, from, to int) {
	start := time.Now()
	var writers errgroup.Group
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for i := from; i < to; i++ {
		writers.Go(func() error {
			s := loggen.NewSession(uint64(i), start.AddDate(0, 0, -7).Add(-time.Duration(i)*15*time.Minute))
			content := append(s.Prompt(s.Text(60)), s.Reply(s.Text(200))...)
			for len(content) < *sessionBytes {
				content = append(content, s.Turn()...)
			}
			if err := s.Append(l.home, content); err != nil {
				return err
			}
			return os.Chtimes(s.Path(l.home), s.Now, s.Now)
		})
	}
	Must(b, writers.Wait())
	written := time.Now()
	Must(b, l.reins("index")().Run())
	Must(b, exec.Command("sync").Run())
	fmt.Printf("%d sessions: written in %.0f s, indexed in %.0f s\n", to-from, written.Sub(start).Seconds(), time.Since(written).Seconds())
}

func (l *logs) everydayCosts(b *testing.B, session string) (figures []figure) {
	add := func(name string, value float64) { figures = append(figures, figure{name, value}) }
	command := func(name string, args ...string) { add(name+"-ms", millis(median(b, 11, l.reins(args...)))) }
	command("search-alone", "search", rareWord)
	command("status-alone", "status")
	var frames []time.Duration
	for range 5 {
		ui := l.startUI(b)
		frames = append(frames, ui.firstFrame)
		ui.close()
	}
	slices.Sort(frames)
	add("first-frame-ms", millis(frames[len(frames)/2]))

	ui := l.openUI(b)
	defer ui.close()
	command("search", "search", rareWord)
	command("search-common", "search", loggen.CommonWord)
	command("find", "find", rareWord)
	command("find-common", "find", "why did the test of the file fail after the change to "+rareWord)
	command("status", "status")
	command("sessions", "sessions", "--limit", "20")
	figures = append(figures, l.toolCosts(b, session)...)
	share, resident := ui.idleCost(b)
	add("idle-percent-of-a-core", share)
	add("idle-MB", resident)
	add("emit-ms", millis(median(b, 11, func() *exec.Cmd {
		emit := l.reins("emit", "--session", "bench")()
		emit.Stdin = strings.NewReader(`{"kind":"reply","text":"Done.","key":"` + time.Now().String() + `"}`)
		return emit
	})))
	return figures
}

// toolCosts times the calls of one MCP server, which shows all projects.
func (l *logs) toolCosts(b *testing.B, session string) (figures []figure) {
	client, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(b.Context(), &sdk.CommandTransport{Command: l.reins("mcp", "--all")()}, nil)
	Must(b, err)
	defer client.Close()
	for _, call := range []*sdk.CallToolParams{
		{Name: "list_sessions", Arguments: map[string]string{}},
		{Name: "session_search", Arguments: map[string]string{"query": rareWord}},
		{Name: "get_session", Arguments: map[string]string{"session": session}},
	} {
		times := make([]time.Duration, 11)
		for i := range times {
			start := time.Now()
			result, err := client.CallTool(b.Context(), call)
			if Must(b, err); result.IsError {
				b.Fatalf("%s: %+v", call.Name, result.Content[0])
			}
			times[i] = time.Since(start)
		}
		slices.Sort(times)
		figures = append(figures, figure{"mcp-" + call.Name + "-ms", millis(times[len(times)/2])})
	}
	return figures
}

// idleCost lasts long enough to take in one of the watcher's sweeps.
func (ui *terminalUI) idleCost(b *testing.B) (percent, megabytes float64) {
	running, err := process.NewProcess(int32(ui.Process.Pid))
	Must(b, err)
	used := func() float64 {
		times, err := running.Times()
		Must(b, err)
		return times.User + times.System
	}
	before := used()
	time.Sleep(time.Minute)
	memory, err := running.MemoryInfo()
	Must(b, err)
	return 100 * (used() - before) / time.Minute.Seconds(), float64(memory.RSS) / 1e6
}
