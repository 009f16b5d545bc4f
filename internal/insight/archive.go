package insight

import (
	"context"

	"reins/internal/event"
	"reins/store"
)

// Archive is all that a Reader reads. The store's subjects of the same names fit it.
type Archive struct {
	Relatives interface {
		Chain(context.Context, event.SessionKey) ([]event.Session, error)
		WithSubagents(context.Context, event.SessionKey) ([]event.Session, error)
	}
	Sessions interface {
		List(context.Context, store.SessionFilter) ([]event.Session, error)
		Looks(context.Context) (store.Looks, error)
		Seen(context.Context, event.SessionKey) (int, error)
	}
	Events interface {
		List(context.Context, event.SessionKey, store.EventFilter) ([]store.Event, error)
		Each(context.Context, event.SessionKey, store.EventFilter, func(store.Event) error) error
		Body(context.Context, store.Event) (event.Body, error)
		Pairs(context.Context, []store.Event) (map[int]store.Event, error)
		CallsMentioning(ctx context.Context, key event.SessionKey, from int, phrases []string) ([]store.Event, error)
		GitCalls(ctx context.Context, key event.SessionKey, from int) ([]store.Event, error)
		Quarters(context.Context, event.SessionKey) ([]store.Quarter, error)
	}
	Journal interface {
		List(context.Context, store.EntryFilter) ([]event.Entry, error)
	}
	Notes interface {
		List(context.Context, event.SessionKey) ([]store.Note, error)
	}
	Spending interface {
		Usage(context.Context, store.UsageFilter) ([]store.UsageSlice, error)
	}
}
