package mcp

import (
	"context"
	"iter"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/blame"
	"reins/internal/corrections"
	"reins/internal/event"
	"reins/internal/find"
	"reins/internal/insight"
	"reins/internal/price"
	"reins/internal/spending"
	"reins/store"
	"reins/store/query"
	"reins/tail"
)

// Sources is all that a server can reach. Nothing in it acts on an agent.
type Sources struct {
	// Cwd chooses the project.
	Cwd, Home string
	// Here is this machine's name, if it has one.
	Here        event.Host
	Agents      []agent.Agent
	Prices      *price.Table
	Insights    *insight.Reader
	Blame       blame.Reader
	Finder      find.Finder
	Spending    spending.Reader
	Corrections corrections.Reader
	Events      eventReader
	Logs        logReader
	Sessions    interface {
		Get(context.Context, event.SessionKey) (event.Session, error)
		List(context.Context, store.SessionFilter) ([]event.Session, error)
		Recent(ctx context.Context, dirs []string) iter.Seq2[event.Session, error]
		Families(context.Context, []event.SessionKey) ([]event.Session, error)
		Directories(context.Context) ([]string, error)
	}
	Relatives interface {
		Chain(context.Context, event.SessionKey) ([]event.Session, error)
	}
	Index interface {
		EachHit(context.Context, query.Query, store.SearchOptions, func(store.Hit) error) error
		WhyNoMatch(context.Context, query.Query, store.SearchOptions) (string, error)
	}
	Processes interface {
		Observe(context.Context) (*observe.Snapshot, error)
	}
}

type eventReader interface {
	Each(context.Context, event.SessionKey, store.EventFilter, func(store.Event) error) error
	Get(ctx context.Context, key event.SessionKey, seq int) (store.Event, error)
	Body(context.Context, store.Event) (event.Body, error)
	Window(context.Context, event.SessionKey) (store.Window, error)
}

type logReader interface {
	CatchUp(context.Context, func(tail.Progress)) (tail.Report, error)
}
