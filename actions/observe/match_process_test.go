package observe

import (
	"testing"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
)

func TestMatchProcesses(t *testing.T) {
	one, two := proc.ID{PID: 1, Start: 1}, proc.ID{PID: 2, Start: 2}
	idle := func(session string, process proc.ID) agent.Instance {
		return agent.Instance{Session: session, Process: process, State: event.StateIdle}
	}
	crashed := agent.Instance{Session: "a", State: event.StateCrashed}
	for name, c := range map[string]struct {
		instances []agent.Instance
		pins      map[proc.ID]string
		process   proc.ID
		doubt     bool
	}{
		"a trace before the resumed process": {instances: []agent.Instance{crashed, idle("a", one)}, process: one},
		"a trace after it":                   {instances: []agent.Instance{idle("a", one), crashed}, process: one},
		"one process, two sessions":          {instances: []agent.Instance{idle("a", one), idle("b", one)}, process: one, doubt: true},
		"two processes, two sessions": {instances: []agent.Instance{idle("a", one), idle("b", one), idle("a", two), idle("b", two)},
			process: two, doubt: true},
		"only one of the sessions has a second process": {instances: []agent.Instance{idle("b", one), idle("a", one), idle("b", two)},
			process: one, doubt: true},
		"pinned":                    {instances: []agent.Instance{idle("a", one), idle("b", one), idle("a", two)}, pins: map[proc.ID]string{one: "a"}, process: one},
		"pinned with no finder":     {pins: map[proc.ID]string{one: "a"}, process: one},
		"two sessions of a service": {instances: []agent.Instance{idle("a", proc.ID{}), idle("b", proc.ID{})}},
	} {
		got := matchProcesses(c.instances, c.pins)["a"]
		if got.Session != "a" || got.Process != c.process || (got.Doubt != "") != c.doubt {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
