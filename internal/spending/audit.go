package spending

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/store"
)

const (
	// cacheLife is the shortest time for which any provider keeps a prompt cached.
	cacheLife = 5 * time.Minute
	// usualOutput is how many tokens of a tool's result count as needed.
	usualOutput   = 5000
	bytesPerToken = 4
)

// audit finds the waste in one session. Each kind takes the tokens that it charges out of a call's
// unclaimed ones, so none is charged twice.
type audit struct {
	Reader
	filter store.UsageFilter
	// where names the session and its directory.
	where store.UsageSlice
	calls []call
	// events are the prompts and the tools' results.
	events   []store.Event
	findings []Finding
	charges  []charge
}

// call is a model call on the session's own context.
type call struct {
	store.ModelCall
	unclaimed event.Tokens
	// growth is how many tokens have come from outside since the call before, less those of the results already found.
	growth int64
	// continues says that its context begins with that of the call before, as it does not after a compaction.
	continues bool
}

func (a *audit) run(ctx context.Context) error {
	calls, err := a.Spending.ModelCalls(ctx, store.UsageFilter{Session: a.where.Session})
	for _, c := range calls {
		if c.Context == 0 || c.Spend.Calls != 1 || c.Model.Unlogged {
			continue
		}
		next := call{ModelCall: c, unclaimed: c.Spend.Tokens}
		if n := len(a.calls); n > 0 && c.Context >= a.calls[n-1].Context*4/5 { // old thinking may be dropped
			next.continues, next.growth = true, c.Context-a.calls[n-1].Context-a.calls[n-1].Spend.Tokens.Output
		}
		a.calls = append(a.calls, next)
	}
	if err != nil || len(a.calls) < 2 {
		return err
	}
	a.events, err = a.Events.List(ctx, a.where.Session, store.EventFilter{Own: true, Kinds: []event.Kind{event.KindPrompt, event.KindToolResult}})
	if err != nil {
		return err
	}
	a.events = slices.DeleteFunc(a.events, func(e store.Event) bool { return e.Sidechain || e.ApproxTime })
	a.findExpiredCaches()
	if err := a.findRepeatedFailures(ctx); err != nil {
		return err
	}
	return a.findOversizedOutput(ctx)
}

// claim leaves a call with fewer or cheaper tokens, and returns the difference in dollars.
func (a *audit) claim(kind Kind, c *call, left event.Tokens) float64 {
	cost := func(tokens event.Tokens) float64 { return a.Prices.Cost(event.Usage{c.Model: {Tokens: tokens}}).USD }
	usd := plus(cost(c.unclaimed), -cost(left))
	if usd <= 0 {
		return 0
	}
	c.unclaimed = left
	if c.Time.Before(a.filter.Since) || !a.filter.Until.IsZero() && !c.Time.Before(a.filter.Until) {
		return 0
	}
	where := a.where
	where.Start, where.Model = c.Time, c.Model
	a.charges = append(a.charges, charge{where, kind, usd})
	return usd
}

func (a *audit) found(kind Kind, at store.Event, usd float64, format string, values ...any) {
	if usd > 0 {
		a.findings = append(a.findings, Finding{kind, at.Seq, at.Time, usd, fmt.Sprintf(format, values...)})
	}
}

// withoutFresh takes up to n tokens out of those that were not read from the cache, and says how many it took.
func withoutFresh(t event.Tokens, n int64) (_ event.Tokens, taken int64) {
	written := min(n, t.CacheWrite)
	plain := min(n-written, t.Input)
	return t.Minus(event.Tokens{Input: plain, CacheWrite: written, CacheWriteHour: min(written, t.CacheWriteHour)}), written + plain
}

// findExpiredCaches charges what a call after a pause paid for its old context, beyond reading that from the cache.
func (a *audit) findExpiredCaches() {
	life, cached := cacheLife, false
	for i := 1; i < len(a.calls); i++ {
		before, c := a.calls[i-1], &a.calls[i]
		if tokens := before.Spend.Tokens; tokens.CacheWriteHour > 0 {
			life = time.Hour
		} else if tokens.CacheWrite > 0 {
			life = cacheLife
		}
		cached = cached || before.Spend.Tokens.CacheRead+before.Spend.Tokens.CacheWrite > 0
		pause, missed := c.Time.Sub(before.Time), min(before.Context, c.Context)-c.Spend.Tokens.CacheRead
		if !cached || !c.continues || c.Model.Name != before.Model.Name || pause < life || missed < before.Context/4 {
			continue
		}
		left, taken := withoutFresh(c.unclaimed, missed)
		left.CacheRead += taken
		a.found(ExpiredCache, a.eventBefore(c.Time), a.claim(ExpiredCache, c, left),
			"%s tokens paid for again after a pause of %s", human.Count(taken), human.Age(pause))
	}
}

func (a *audit) eventBefore(at time.Time) store.Event {
	for _, e := range slices.Backward(a.events) {
		if !e.Time.After(at) {
			return e
		}
	}
	return store.Event{Seq: 1, Time: at}
}

// callAfter returns the index of the call that read an event, which is len(a.calls) if none has.
func (a *audit) callAfter(e store.Event) int {
	return sort.Search(len(a.calls), func(i int) bool { return a.calls[i].Time.After(e.Time) })
}

// describe names the tool call that a result belongs to.
func (a *audit) describe(ctx context.Context, result store.Event) (string, error) {
	if result.Pair == 0 {
		return result.Tool, nil
	}
	toolCall, err := a.Events.Get(ctx, result.Session, result.Pair)
	return strings.TrimSpace(toolCall.Tool + " " + toolCall.Summary), err
}

// findOversizedOutput charges the tokens of a result beyond usualOutput, in every call that carried them.
func (a *audit) findOversizedOutput(ctx context.Context) error {
	for _, e := range a.events {
		i := a.callAfter(e)
		if i+1 < len(a.calls) && a.calls[i].growth <= usualOutput {
			i++ // some agents log a call's usage only after its tools have run
		}
		if e.Kind != event.KindToolResult || i == len(a.calls) || a.calls[i].growth <= usualOutput {
			continue
		}
		body, err := a.Events.Body(ctx, e)
		if err != nil {
			return err
		}
		// The log may have more of it than the model was given.
		tokens := min(int64(len(body.Text))/bytesPerToken, a.calls[i].growth)
		if tokens <= usualOutput {
			continue
		}
		a.calls[i].growth -= tokens
		what, err := a.describe(ctx, e)
		if err != nil {
			return err
		}
		usd, calls := a.carry(i, tokens-usualOutput)
		a.found(OversizedOutput, e, usd, "%s tokens of output, carried through %s: %s", human.Count(tokens), human.Plural(calls, "call"), what)
	}
	return nil
}

// carry claims tokens from a call, to which they were new, and from those after it until the context is compacted.
func (a *audit) carry(first int, tokens int64) (usd float64, calls int) {
	for i := first; i < len(a.calls) && a.calls[i].continues; i++ {
		c := &a.calls[i]
		var read int64
		if i > first {
			read = min(tokens, c.unclaimed.CacheRead)
		}
		left, _ := withoutFresh(c.unclaimed, tokens-read)
		left.CacheRead -= read
		usd, calls = plus(usd, a.claim(OversizedOutput, c, left)), calls+1
	}
	return usd, calls
}
