package mcp

import (
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/fleet/fleettest"
)

func TestToolsCoverTheOtherMachines(t *testing.T) {
	hub, l := fleettest.NewHub(t), newLab(t)
	build := newMachine(t)
	there, here := l.log(1, "shop"), l.log(2, "shop")
	build.append(there, there.Prompt("ledger there"))
	l.append(here, here.Prompt("ledger here"))
	for _, machine := range []struct {
		*lab
		name event.Host
	}{{build, "build-1"}, {l, "laptop"}} {
		machine.call(toolSessions, nil) // reads its logs
		_, err := machine.Join(t.Context(), hub.Member(machine.name))
		Must(t, err)
		Must(t, machine.Replica().Sync(t.Context()))
	}
	l.Fleet.Host = "laptop"
	l.connect(Options{})

	l.wantHits(object{"query": "ledger host:laptop"}, "ledger here")
	hits := l.call(toolSearch, object{"query": "ledger host:build-1"}).Lineages
	if len(hits) != 1 || hits[0].Hits[0].Host != "build-1" {
		t.Errorf("the hits on the other machine are %+v", hits)
	}
	for host, id := range map[event.Host]string{"build-1": there.ID, "laptop": here.ID} {
		if listed := l.call(toolSessions, object{"host": host}).Sessions; len(listed) != 1 || listed[0].ID != id || *listed[0].Host != host {
			t.Errorf("the sessions on %s are %+v", host, listed)
		}
	}
}
