package fleet

import (
	"time"

	"reins/internal/event"
	"reins/store"
)

// Status is what the archive knows of the fleet.
type Status struct {
	Membership
	// Syncing says that a running reins keeps the archive in step, or tries to.
	Syncing bool
	// Problem is why that one cannot. Since is when that began, or else when it connected.
	Problem string
	Since   time.Time
	// Hosts has this machine first, if it has joined, and then the others by name.
	Hosts    []HostStatus
	Refusals []store.Refusal
}

// HostStatus is what the archive knows of one machine.
type HostStatus struct {
	Host event.Host
	Self bool
	// LastHeard is by this machine's clock. Silent says that it is too long ago to tell what runs there.
	LastHeard time.Time
	Silent    bool

	AcceptsActions, SendOnly bool
	// Live counts its sessions that are running.
	Live int
	// BehindBytes of its logs are known not to be here yet or, for this machine, not on the hub.
	BehindBytes int64
	// Missing is what the hub no longer has. Its owner has been asked for it.
	Missing []store.Gap
}
