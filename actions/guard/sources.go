package guard

import (
	"context"
	"time"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/store"
)

// archive is what guards need of the store. They write only their own tables.
type archive struct {
	file
	Guards   store.Guards
	Spending store.Spending
	Events   eventReader
	Sessions interface {
		Changed(ctx context.Context, after int64, activeSince time.Time) (_ []event.Session, next int64, _ error)
	}
	Relatives interface {
		Family(context.Context, event.SessionKey) ([]event.Session, error)
	}
	Journal interface {
		Heads(context.Context, ...event.SessionKey) ([]event.Entry, error)
		List(context.Context, store.EntryFilter) ([]event.Entry, error)
	}
}

type file interface {
	Lease(name string) lease.Lease
}

type eventReader interface {
	Get(context.Context, event.SessionKey, int) (store.Event, error)
	List(context.Context, event.SessionKey, store.EventFilter) ([]store.Event, error)
	Body(context.Context, store.Event) (event.Body, error)
}

// Actions is how guards see agents and respond to them. *actions.Service is one.
type Actions interface {
	ReadOnly() bool
	Observe(context.Context) (*observe.Snapshot, error)
	Follow(ctx context.Context, gap time.Duration, report func(error), look observe.Look)
	CheckWhenWorking(context.Context, actions.Request) (actions.Plan, error)
	Submit(context.Context, actions.Request) (event.Entry, error)
	Wait(ctx context.Context, id int64, onChange func(event.Entry)) (event.Entry, error)
	Cancel(ctx context.Context, id int64) (event.Entry, error)
	Notice(ctx context.Context, session event.SessionKey, origin event.Origin, text, evidence string) (event.Entry, error)
}
