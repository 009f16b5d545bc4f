// Package fleettest starts a real hub within a test.
package fleettest

import (
	"testing"

	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/fleet/hub"
)

// Hub is a hub on a free port of loopback. It stops with the test.
type Hub struct {
	*hub.Hub
	// Options are used by the next Start.
	Options hub.Options
	t       testing.TB
}

// NewHub starts a hub.
func NewHub(t testing.TB) *Hub {
	h := &Hub{Options: hub.Options{Folder: t.TempDir(), Listen: "127.0.0.1:0"}, t: t}
	h.Start()
	t.Cleanup(func() { h.Stop() })
	return h
}

// Start starts it again after Stop, with the same address and data.
func (h *Hub) Start() {
	h.t.Helper()
	started, err := hub.Start(h.t.Context(), h.Options)
	if err != nil {
		h.t.Fatal(err)
	}
	h.Hub, h.Options.Listen = started, started.Listening
}

// Member returns the membership of a machine that takes no actions.
func (h *Hub) Member(host event.Host) fleet.Membership {
	h.t.Helper()
	address, err := fleet.ParseAddress(h.Address)
	if err != nil {
		h.t.Fatal(err)
	}
	return fleet.Membership{Host: host, Address: address}
}
