//go:build e2e

package soak

import (
	"slices"
	"time"

	"reins/test/e2e/rig"
)

// node is a machine, and the program on it that the faults kill.
type node struct {
	rig.Machine
	name    string
	start   func() rig.Daemon
	process rig.Daemon
}

func (n *node) kill() {
	n.T.Helper()
	_ = n.process.Process.Kill() // its exit code tells if it had ended
	if code := n.process.ExitCode(); code != -1 {
		n.T.Errorf("the program on %s had ended by itself, with %d", n.name, code)
	}
}

type faultKind string

const (
	killed faultKind = "is killed"
	cutOff faultKind = "is cut off"
)

// fault lasts from one time until another, both counted from the start of the plan.
type fault struct {
	node        *node
	kind        faultKind
	from, until time.Duration
}

// plan lets faults overlap, but never has two of one kind on one machine.
func (f *fleet) plan(count int) (faults []fault) {
	upTo := func(longest time.Duration) time.Duration {
		return time.Duration(f.faultRandom.Int64N(int64(longest))).Round(time.Millisecond)
	}
	nodes := slices.Clone(f.servers)
	for _, m := range f.members {
		nodes = append(nodes, m.node)
	}
	for now := time.Duration(0); len(faults) < count; {
		now += upTo(2500 * time.Millisecond)
		next := fault{node: nodes[f.faultRandom.IntN(len(nodes))], kind: []faultKind{killed, cutOff}[f.faultRandom.IntN(2)], from: now}
		next.until = now + upTo(2*time.Second)
		if long && f.faultRandom.IntN(20) == 0 { // TCP outlasts a short cut, but both ends give up on one like this
			next.until += 20*time.Second + upTo(20*time.Second)
		}
		if !slices.ContainsFunc(faults, func(e fault) bool { return e.node == next.node && e.kind == next.kind && e.until >= now }) {
			faults = append(faults, next)
		}
	}
	return faults
}

// suffer has the agents work and the operators steer through so many faults. All are over when it returns.
func (f *fleet) suffer(count int) {
	coming, began := f.plan(count), time.Now()
	for active := []fault(nil); len(coming)+len(active) > 0; time.Sleep(50 * time.Millisecond) {
		now := time.Since(began)
		active = slices.DeleteFunc(active, func(e fault) bool {
			if e.until <= now {
				f.end(e)
			}
			return e.until <= now
		})
		if len(coming) > 0 && coming[0].from <= now {
			f.begin(coming[0])
			active, coming = append(active, coming[0]), coming[1:]
		}
		f.write()
		if f.random.IntN(12) == 0 {
			f.steer()
		}
	}
}

func (f *fleet) begin(e fault) {
	f.Logf("%s %s %s for %s", time.Now().Format(time.TimeOnly), e.node.name, e.kind, e.until-e.from)
	if e.kind == cutOff {
		e.node.Cut()
		return
	}
	e.node.kill()
	f.kills++
	for _, s := range f.steers {
		if s.from.node == e.node {
			_ = s.command.Process.Kill() // most have ended
		}
	}
}

func (f *fleet) end(e fault) {
	if e.kind == cutOff {
		e.node.Mend()
	} else {
		e.node.process = e.node.start()
	}
}
