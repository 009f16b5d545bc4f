package tail

import (
	"context"

	"reins/internal/clock"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/store"
)

// archive is what the tail needs of the store: all of Ingest, and a little of the rest.
type archive struct {
	file
	Ingest   store.Ingest
	Sessions interface {
		Get(context.Context, event.SessionKey) (event.Session, error)
	}
	Privacy interface {
		HasExclusions() bool
		Excludes(path string) bool
		Withheld(context.Context, event.SessionKey) (bool, error)
		Withhold(context.Context, event.SessionKey) error
		Erasures(context.Context) (int64, error)
		HashedName(path string) string
	}
}

type file interface {
	Clock() *clock.Clock
	Path() string
	Lease(name string) lease.Lease
	Unwritable() error
}
