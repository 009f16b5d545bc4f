package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/fleet"
	"reins/internal/fleet/fleettest"
	"reins/internal/loggen"
)

// timings are the times of several runs, on the clock and on the processor. A loaded machine changes the second less.
type timings struct{ clock, cpu []time.Duration }

func (t *timings) run(b *testing.B, command *exec.Cmd) {
	start := time.Now()
	if err := command.Run(); err != nil {
		b.Fatalf("%s: %v", command, err)
	}
	t.clock = append(t.clock, time.Since(start))
	t.cpu = append(t.cpu, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
}

func middle(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// BenchmarkFleetCatchUp has a new machine fetch from the hub what another has indexed. The hub runs in this process.
func BenchmarkFleetCatchUp(b *testing.B) {
	l, hub := logsOf(b, asGiven), fleettest.NewHub(b)
	sync := func(home, archive, host string) *exec.Cmd {
		command := reins.Command(home, archive, "sync")
		command.Env = append(command.Env, fleet.AddressVariable+"="+hub.Address, fleet.HostVariable+"="+host)
		return command
	}
	newArchive := func() string { return filepath.Join(b.TempDir(), "reins.db") }
	var index, send, fetch timings
	for run := range 3 {
		owner, viewer, home := newArchive(), newArchive(), b.TempDir()
		index.run(b, reins.Command(l.home, owner, "index"))
		if run == 0 {
			send.run(b, sync(l.home, owner, "owner"))
		}
		fetch.run(b, sync(home, viewer, "viewer"))
		want, err := reins.Command(l.home, owner, "search", loggen.CommonWord, "--count-by", "day").Output()
		Must(b, err)
		got, err := reins.Command(home, viewer, "search", loggen.CommonWord, "--count-by", "day").Output()
		if err != nil || string(got) != string(want) {
			b.Fatalf("the copy finds %.500s (%v), and its owner %.500s", got, err, want)
		}
	}
	report(b, map[string]float64{"index-s": middle(index.clock).Seconds(), "send-s": middle(send.clock).Seconds(), "fetch-s": middle(fetch.clock).Seconds(),
		"speed-of-index": float64(middle(index.clock)) / float64(middle(fetch.clock)), "speed-by-cpu": float64(middle(index.cpu)) / float64(middle(fetch.cpu))})
}

// BenchmarkFleetStart shows what the fleet's code costs a machine that has not joined one. The two programs take turns.
func BenchmarkFleetStart(b *testing.B) {
	earlier := earlierProgram(b)
	for _, command := range []string{"version", "status"} {
		b.Run(command, func(b *testing.B) {
			var now, before timings
			homeNow, homeBefore := b.TempDir(), b.TempDir()
			for range 201 {
				now.run(b, reins.Command(homeNow, filepath.Join(homeNow, "reins.db"), command))
				before.run(b, earlier.Command(homeBefore, filepath.Join(homeBefore, "reins.db"), command))
			}
			report(b, map[string]float64{"start-ms": millis(middle(now.clock)), "later-ms": millis(middle(now.clock) - middle(before.clock)),
				"more-cpu-ms": millis(middle(now.cpu) - middle(before.cpu))})
		})
	}
}

// earlierProgram is $REINS_EARLIER, or else is built from the last commit that had no fleet.
func earlierProgram(b *testing.B) Program {
	if path := os.Getenv("REINS_EARLIER"); path != "" {
		return Program(path)
	}
	folder := b.TempDir()
	build := exec.Command("sh", "-ec", `first=$(git log --format=%H --reverse -- internal/fleet | head -1)
		git archive "$first^" | tar -x -C "$0"
		cd "$0"
		CGO_ENABLED=0 go build -trimpath -buildvcs=false -o earlier .`, folder)
	build.Dir = "../.."
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("building the earlier program, which REINS_EARLIER can name instead: %v: %s", err, out)
	}
	return Program(filepath.Join(folder, "earlier"))
}
