package tui

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"reins/internal/archivetest"
	"reins/internal/fleet"
	"reins/internal/fleet/fleettest"
	"reins/internal/loggen"
	"reins/store"
)

// BenchmarkFleetToScreen times an append on one machine until another shows it. The hub runs in this process.
func BenchmarkFleetToScreen(b *testing.B) {
	b.Run("1-machine", func(b *testing.B) { fleetToScreen(b, 1, 0) })
	b.Run("50-machines", func(b *testing.B) { fleetToScreen(b, 50, 5) })
}

func inFleet(hub *fleettest.Hub, host string, command *exec.Cmd) *exec.Cmd {
	command.Env = append(command.Env, fleet.AddressVariable+"="+hub.Address, fleet.HostVariable+"="+host)
	return command
}

// sender is a machine that runs `reins watch`, and receives nothing.
type sender struct {
	home   string
	watch  *exec.Cmd
	agents []*loggen.Session
}

func startSender(b *testing.B, hub *fleettest.Hub, number, agents int) sender {
	s := sender{home: b.TempDir()}
	for i := range agents {
		log := loggen.NewSession(uint64(number*agents+i), time.Now())
		archivetest.Must(b, log.Append(s.home, log.Prompt(log.Text(100))))
		makeLive(b, s.home, log, "busy")
		s.agents = append(s.agents, log)
	}
	watch := inFleet(hub, fmt.Sprint("machine-", number), reinsIn(s.home, "watch"))
	watch.Env = append(watch.Env, "REINS_SEND_ONLY=1")
	if number > 0 { // they stand for other computers, so they must not starve the hub, the viewer and the timed sender
		nice := exec.Command("nice", append([]string{"-n", "19"}, watch.Args...)...)
		watch.Path, watch.Args = nice.Path, nice.Args
	}
	archivetest.Must(b, watch.Start())
	s.watch = watch
	b.Cleanup(func() {
		_ = watch.Process.Kill()
		_ = watch.Wait()
	})
	return s
}

// work has an agent make a tool call of about 2 kB every two seconds.
func (s sender) work(ctx context.Context, b *testing.B, log *loggen.Session) {
	for time.Sleep(rand.N(2 * time.Second)); ctx.Err() == nil; time.Sleep(time.Second + rand.N(2*time.Second)) {
		log.Now = time.Now()
		if err := log.Append(s.home, bash(log, "make "+log.Text(20), log.Text(500), false)); err != nil {
			b.Error(err)
			return
		}
	}
}

func fleetToScreen(b *testing.B, machines, agents int) {
	hub, home := fleettest.NewHub(b), b.TempDir()
	var senders []sender
	for number := range machines {
		senders = append(senders, startSender(b, hub, number, agents))
	}
	log := loggen.NewSession(1<<40, time.Now())
	archivetest.Must(b, log.Fill(senders[0].home, 1e6))
	archivetest.Must(b, log.Append(senders[0].home, slices.Concat(log.Prompt("signpost withitsneighbour"), log.Reply("thelastword"))))
	archivetest.Eventually(b, "the session has arrived", func() bool {
		return inFleet(hub, "viewer", reinsIn(home, "sync")).Run() == nil && reinsIn(home, "search", "thelastword").Run() == nil
	})
	p := startOnPty(b, inFleet(hub, "viewer", reinsIn(home)), 80, 24)
	p.await("today")
	for _, step := range [][2]string{{"/", "Search"}, {"signpost", "withitsneighbour"}, {"\r", "paused"}, {"G", "following"}} {
		p.press(step[0])
		p.await(step[1])
	}
	archive := archivetest.Open(b, home, filepath.Join(home, "reins.db"))
	allHere := func() bool { return !slices.ContainsFunc(senders, func(s sender) bool { return !s.isIn(b, archive) }) }
	archivetest.Eventually(b, "every machine is there", allHere)

	ctx, stop := context.WithCancel(b.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	for _, s := range senders {
		for _, agent := range s.agents {
			working.Go(func() { s.work(ctx, b, agent) })
		}
	}
	var delays, last stopwatch
	began, lasts, pause := time.Now(), 10*time.Second, 100*time.Millisecond
	viewerShare, senderShare := shareOfACore(b, p.command), shareOfACore(b, senders[machines-1].watch)
	if agents > 0 {
		lasts, pause = 45*time.Second, 600*time.Millisecond
	}
	for ; time.Since(began) < lasts; time.Sleep(rand.N(pause)) {
		word := fmt.Sprintf("mark%dend", len(delays))
		line := log.Reply(word)
		delays.time(func() {
			archivetest.Must(b, log.Append(senders[0].home, line))
			p.await(word)
		})
	}
	b.ReportMetric(viewerShare(), "viewer-cpu-%")
	b.ReportMetric(senderShare(), "sender-cpu-%")
	stop()
	working.Wait()
	last.time(func() { archivetest.Eventually(b, "every byte has arrived", allHere) })
	delays.report(b, "append", 50)
	delays.report(b, "append", 95)
	b.ReportMetric(last[0].Seconds(), "rest-arrives-s")
	b.ReportMetric(p.peakMB(b), "viewer-peak-MB")
}

// shareOfACore measures a process from now until the result is called.
func shareOfACore(b *testing.B, command *exec.Cmd) (percent func() float64) {
	used := func() float64 {
		times, err := processOf(b, command).Times()
		archivetest.Must(b, err)
		return times.User + times.System
	}
	began, before := time.Now(), used()
	return func() float64 { return 100 * (used() - before) / time.Since(began).Seconds() }
}

// isIn reports whether an archive has as many bytes as the agents' logs.
func (s sender) isIn(b *testing.B, archive *archivetest.Machine) bool {
	return !slices.ContainsFunc(s.agents, func(log *loggen.Session) bool {
		file, err := os.Stat(log.Path(s.home))
		archivetest.Must(b, err)
		streams, err := archive.Ingest.AllStreams(b.Context(), archivetest.Key(log))
		archivetest.Must(b, err)
		return !slices.ContainsFunc(streams, func(t store.Stream) bool { return t.Size == file.Size() })
	})
}
