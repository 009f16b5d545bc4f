package store

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"reins/internal/event"
)

// ledger sets a session's running totals against the calls that it and its subagents logged. Where
// it cannot tell whether a total covers a call, it assumes so: better to miss an unlogged call than
// to count a logged one twice.
type ledger struct {
	session          *sessionRow
	logged, unlogged []*callRow
}

func newLedger(session *sessionRow, stored []*callRow) *ledger {
	books := &ledger{session: session}
	for _, call := range stored {
		if !call.model.Unlogged {
			fresh := *call
			fresh.spend.LoggedNanoUSD = 0
			books.logged = append(books.logged, &fresh)
		}
	}
	return books
}

func (l *ledger) rows() []*callRow { return slices.Concat(l.logged, l.unlogged) }

// nextOwnCall is the time of the first call after a moment that the session itself made. A total has
// no time of its own, and a subagent can work on after its parent's last record, so a total covers
// all calls until then.
func (l *ledger) nextOwnCall(after int64) int64 { return nextOwnCall(l.logged, l.session.id, after) }

func nextOwnCall(calls []*callRow, session, after int64) int64 {
	for _, call := range calls {
		if call.time > after && call.session == session && call.flags&(flagCopy|flagMarked) == 0 && !call.model.Unlogged {
			return call.time
		}
	}
	return math.MaxInt64
}

// inheritance is what a fork's totals hold of its ancestor's work.
type inheritance struct {
	models map[string]event.Spend
	// late are the calls that the subagents of a parked ancestor made after its total, since they may
	// have moved to the new session.
	late []*callRow
}

func lateCalls(total totalRow, family []*callRow) []*callRow {
	until := nextOwnCall(family, total.session, total.time)
	return slices.DeleteFunc(family, func(c *callRow) bool { return c.session == total.session || c.time <= total.time || c.time >= until })
}

// enter takes the totals that have one start, smallest first, and returns the time until which they cover calls.
func (l *ledger) enter(totals []totalRow, inherited inheritance) (until int64) {
	last := totals[len(totals)-1]
	until = l.nextOwnCall(last.time)
	covered := l.covered(last.start, until, inherited)
	stated := subtract(last.models, inherited.models)
	accounts := assign(covered, stated)
	for _, call := range covered {
		// Another model behind a gateway does not cost what the agent thinks that it asked for.
		if account := accounts[call.model.Name]; sameModel(account, call.model.Name) && !slices.Contains(inherited.late, call) {
			call.spend.LoggedNanoUSD = share(call.spend.Tokens, stated[account])
		}
	}
	accounted, searches := map[string]event.Tokens{}, 0
	for _, total := range totals {
		for end := l.nextOwnCall(total.time); len(covered) > 0 && covered[0].time < end; covered = covered[1:] {
			account := accounts[covered[0].model.Name]
			accounted[account], searches = accounted[account].Plus(covered[0].spend.Tokens), searches+covered[0].spend.WebSearches
		}
		sums, statedSearches := subtract(total.models, inherited.models), 0
		for _, name := range slices.Sorted(maps.Keys(sums)) {
			// The log does not say which model made a search, so searches are compared over all of them.
			statedSearches += sums[name].WebSearches
			rest := event.Spend{Tokens: sums[name].Tokens.Minus(accounted[name]), WebSearches: statedSearches - searches}.Max(event.Spend{})
			rest.Tokens.CacheWriteHour = min(rest.Tokens.CacheWriteHour, rest.Tokens.CacheWrite)
			accounted[name], searches = accounted[name].Plus(rest.Tokens), searches+rest.WebSearches
			l.addUnlogged(total, name, rest, stated[name], accounts)
		}
	}
	return until
}

// covered returns each call of a span once. Copies count only if no inherited total stands for them.
func (l *ledger) covered(from, until int64, inherited inheritance) []*callRow {
	byKey := map[int64]*callRow{}
	for _, call := range slices.Concat(l.logged, inherited.late) {
		isCopy := call.flags.has(flagCopy)
		if call.time >= from && call.time < until && (!isCopy || inherited.models == nil && byKey[call.key] == nil) {
			byKey[call.key] = call
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *callRow) int { return cmp.Compare(a.time, b.time) })
}

func (l *ledger) addUnlogged(total totalRow, name string, rest, stated event.Spend, accounts map[string]string) {
	if rest == (event.Spend{}) {
		return
	}
	// It goes under the name that the logged calls have, so that one model is one line of a report.
	model := event.BilledModel{Name: name, Unlogged: true}
	for _, logged := range slices.Sorted(maps.Keys(accounts)) {
		if accounts[logged] == name && accounts[name] != name {
			model.Name = logged
		}
	}
	if sameModel(name, model.Name) {
		rest.LoggedNanoUSD = share(rest.Tokens, stated)
	}
	key := hash(string(l.session.key.Agent), l.session.key.ID, name, strconv.FormatInt(total.start, 10), strconv.FormatInt(total.tokens, 10))
	l.unlogged = append(l.unlogged, &callRow{session: l.session.id, key: key, flags: flagSidechain, time: total.time, model: model, spend: rest})
}

func subtract(total, part map[string]event.Spend) map[string]event.Spend {
	rest := map[string]event.Spend{}
	for name, spend := range total {
		rest[name] = spend.Minus(part[name]).Max(event.Spend{})
	}
	return rest
}

// assign says under which of a total's models each logged model is counted. A total names what the
// agent asked for and a call what answered, which behind a gateway can be any other name.
func assign(calls []*callRow, stated map[string]event.Spend) map[string]string {
	used, room := map[string]int64{}, map[string]int64{}
	for _, call := range calls {
		used[call.model.Name] += call.spend.Tokens.Total()
	}
	for name, spend := range stated {
		room[name] = spend.Tokens.Total()
	}
	accounts, names := map[string]string{}, slices.Sorted(maps.Keys(stated))
	mostUsedFirst := slices.SortedFunc(maps.Keys(used), func(a, b string) int { return cmp.Or(cmp.Compare(used[b], used[a]), cmp.Compare(a, b)) })
	for _, fits := range []func(a, b string) bool{func(a, b string) bool { return a == b }, sameModel, func(_, _ string) bool { return true }} {
		for _, logged := range mostUsedFirst {
			candidates := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fits(name, logged) })
			if _, done := accounts[logged]; !done && len(candidates) > 0 {
				accounts[logged] = slices.MaxFunc(candidates, func(a, b string) int { return cmp.Compare(room[a], room[b]) })
				room[accounts[logged]] -= used[logged]
			}
		}
	}
	return accounts
}

// sameModel allows one of the names a provider before it or a date after it.
func sameModel(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) }

// share divides a stated cost by tokens, weighted by the ratios that most models' prices have. The
// weights only move cost between calls: the shares of all the stated tokens add up to the whole.
func share(tokens event.Tokens, stated event.Spend) int64 {
	weight := func(t event.Tokens) float64 {
		return float64(t.Input) + 5*float64(t.Output) + 0.1*float64(t.CacheRead) + 1.25*float64(t.CacheWrite)
	}
	if stated.Tokens.Total() == 0 {
		return 0
	}
	return int64(math.Round(float64(stated.LoggedNanoUSD) * weight(tokens) / weight(stated.Tokens)))
}
