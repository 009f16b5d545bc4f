package spending

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/price"
	"reins/internal/wire"
	"reins/store"
)

// Kind is a way in which money is wasted.
type Kind string

// The kinds, in the order in which they claim a call's tokens.
const (
	ExpiredCache    Kind = "expired_cache"
	RepeatedFailure Kind = "repeated_failure"
	OversizedOutput Kind = "oversized_output"
)

// Wasted is dollars by kind. No dollar is in two of them.
type Wasted struct {
	USD                 float64 `json:"waste_usd"`
	ExpiredCacheUSD     float64 `json:"expired_cache_usd"`
	RepeatedFailuresUSD float64 `json:"repeated_failures_usd"`
	OversizedOutputUSD  float64 `json:"oversized_output_usd"`
}

func plus(a, b float64) float64 { return math.Round((a+b)*1e8) / 1e8 }

func (w *Wasted) add(kind Kind, usd float64) {
	part := map[Kind]*float64{ExpiredCache: &w.ExpiredCacheUSD, RepeatedFailure: &w.RepeatedFailuresUSD, OversizedOutput: &w.OversizedOutputUSD}[kind]
	w.USD, *part = plus(w.USD, usd), plus(*part, usd)
}

// Part is one kind of waste, or all, by its name for the operator.
type Part struct {
	Name string
	USD  float64
}

// Parts lists the kinds, and then the total.
func (w Wasted) Parts() []Part {
	return []Part{{"a cache that had expired", w.ExpiredCacheUSD}, {"repeated failures", w.RepeatedFailuresUSD},
		{"oversized tool output", w.OversizedOutputUSD}, {"total", w.USD}}
}

// Finding is one cause of waste, at the event where it began.
type Finding struct {
	Kind Kind      `json:"kind"`
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	USD  float64   `json:"waste_usd"`
	// Text is one line, of which a part comes from the log.
	Text string `json:"text"`
}

// SessionWaste is what one session wasted.
type SessionWaste struct {
	ID    string      `json:"session"`
	Agent event.Agent `json:"agent"`
	Host  *event.Host `json:"host"`
	Title string      `json:"title"`
	Wasted
	// Findings has the dearest first.
	Findings []Finding `json:"findings"`
}

// Key returns the session's key.
func (s SessionWaste) Key() event.SessionKey { return event.SessionKey{Agent: s.Agent, ID: s.ID} }

// Waste is what was wasted of some usage.
type Waste struct {
	// Sessions are those that wasted anything, the most wasteful first.
	Sessions []SessionWaste
	spent    []store.UsageSlice
	charges  []charge
}

// charge is the wasted part of one model call.
type charge struct {
	store.UsageSlice
	kind Kind
	usd  float64
}

// Reader reads the archive. The store's subjects of the same names fit it.
type Reader struct {
	Sessions interface {
		Get(context.Context, event.SessionKey) (event.Session, error)
	}
	Events interface {
		List(context.Context, event.SessionKey, store.EventFilter) ([]store.Event, error)
		Get(ctx context.Context, key event.SessionKey, seq int) (store.Event, error)
		Body(context.Context, store.Event) (event.Body, error)
	}
	Spending interface {
		Usage(context.Context, store.UsageFilter) ([]store.UsageSlice, error)
		ModelCalls(context.Context, store.UsageFilter) ([]store.ModelCall, error)
	}
	Prices *price.Table
	// Here is the name that this machine's usage gets.
	Here event.Host
}

// In returns the reader of an archive.
func In(archive *store.Store, prices *price.Table) Reader {
	return Reader{Sessions: archive.Sessions, Events: archive.Events, Spending: archive.Spending, Prices: prices}
}

// On returns a reader on the machine with this name.
func (r Reader) On(here event.Host) Reader {
	r.Here = here
	return r
}

// Usage returns what was spent.
func (r Reader) Usage(ctx context.Context, filter store.UsageFilter) ([]store.UsageSlice, error) {
	spent, err := r.Spending.Usage(ctx, filter)
	for i := range spent {
		spent[i].Host = spent[i].Host.Or(r.Here)
	}
	return spent, err
}

// Waste looks at the calls that the filter passes, in the sessions that shown passes, if it is set.
func (r Reader) Waste(ctx context.Context, filter store.UsageFilter, shown func(event.SessionKey) bool) (Waste, error) {
	spent, err := r.Usage(ctx, filter)
	if err != nil {
		return Waste{}, err
	}
	w := Waste{Sessions: []SessionWaste{}, spent: slices.DeleteFunc(spent, func(s store.UsageSlice) bool { return shown != nil && !shown(s.Session) })}
	done := map[event.SessionKey]bool{}
	for _, slice := range w.spent {
		if done[slice.Session] {
			continue
		}
		done[slice.Session] = true
		a := &audit{Reader: r, filter: filter, where: slice}
		if err := a.run(ctx); err != nil {
			return Waste{}, err
		}
		if len(a.charges) == 0 {
			continue
		}
		s, err := r.Sessions.Get(ctx, slice.Session)
		if err != nil {
			return Waste{}, err
		}
		wasted := SessionWaste{ID: s.Key.ID, Agent: s.Key.Agent, Host: wire.OrNull(slice.Host), Title: s.Title, Findings: a.findings}
		for _, c := range a.charges {
			wasted.add(c.kind, c.usd)
		}
		slices.SortStableFunc(wasted.Findings, func(a, b Finding) int { return cmp.Compare(b.USD, a.USD) })
		w.Sessions, w.charges = append(w.Sessions, wasted), append(w.charges, a.charges...)
	}
	slices.SortFunc(w.Sessions, func(a, b SessionWaste) int { return cmp.Or(cmp.Compare(b.USD, a.USD), cmp.Compare(a.ID, b.ID)) })
	return w, nil
}
