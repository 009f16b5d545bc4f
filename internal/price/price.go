// Package price knows what models cost and how large their context windows are. Usage is priced
// when it is read, so that a better table corrects all history.
package price

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"reins/internal/event"
)

// Model is one model's prices, in dollars a million tokens, and its window. A nil price is unknown.
type Model struct {
	Input          *float64 `toml:"input"`
	Output         *float64 `toml:"output"`
	CacheRead      *float64 `toml:"cache_read"`
	CacheWrite     *float64 `toml:"cache_write"`
	CacheWriteHour *float64 `toml:"cache_write_1h"`
	ContextWindow  int64    `toml:"context_window"`
	// windowVaries says that the model is also sold with a larger window under the same name.
	windowVaries bool
}

// Table prices usage. It is safe for concurrent use.
type Table struct {
	overrides map[string]Model
	catalogue func() map[string]Model
}

// New returns the built-in table, with overrides by model name taking its place field by field.
func New(overrides map[string]Model) *Table {
	table := &Table{overrides: map[string]Model{}, catalogue: sync.OnceValue(loadCatalogue)}
	for name, model := range overrides {
		table.overrides[canonical(name)] = model
	}
	return table
}

// Load reads the built-in table now, which its first use would otherwise do.
func (t *Table) Load() { t.catalogue() }

// canonical drops what providers add to a model's name: their own, a region, a date, a revision.
func canonical(name string) string {
	name = strings.ToLower(name[strings.LastIndex(name, "/")+1:])
	if _, rest, found := strings.Cut(name, "anthropic."); found {
		name, _, _ = strings.Cut(rest, "-v1")
	}
	if cut := strings.IndexAny(name, "@["); cut >= 0 {
		name = name[:cut]
	}
	for _, date := range []string{"-20060102", "-2006-01-02"} {
		cut := len(name) - len(date)
		if cut > 0 && strings.HasPrefix(name[cut:], "-20") && strings.Trim(name[cut:], "-0123456789") == "" {
			return name[:cut]
		}
	}
	return name
}

func (t *Table) model(name string) Model {
	name = canonical(name)
	own, listed := t.overrides[name], t.catalogue()[name]
	return Model{
		Input: cmp.Or(own.Input, listed.Input), Output: cmp.Or(own.Output, listed.Output),
		CacheRead: cmp.Or(own.CacheRead, listed.CacheRead), CacheWrite: cmp.Or(own.CacheWrite, listed.CacheWrite),
		CacheWriteHour: cmp.Or(own.CacheWriteHour, listed.CacheWriteHour),
		ContextWindow:  cmp.Or(own.ContextWindow, listed.ContextWindow),
		windowVaries:   listed.windowVaries && own.ContextWindow == 0,
	}
}

// Priced reports whether the table has a price for the model.
func (t *Table) Priced(name string) bool { return t.model(name).priced() }

func (m Model) priced() bool { return m.Input != nil && m.Output != nil }

// Cost is the price of some usage.
type Cost struct {
	// USD covers the models that have a price.
	USD float64
	// Unpriced names the models that were used and have none.
	Unpriced []string
}

// Known is false when there was usage and none of it has a price.
func (c Cost) Known() bool { return c.USD > 0 || len(c.Unpriced) == 0 }

// JSON returns the cost for a JSON field, in which an unknown one is null.
func (c Cost) JSON() *float64 {
	if !c.Known() {
		return nil
	}
	return new(math.Round(c.USD*1e8) / 1e8)
}

// String gives "$1.23", with a plus if some models have no price, or "$?" if none has.
func (c Cost) String() string {
	switch {
	case !c.Known():
		return "$?"
	case len(c.Unpriced) > 0:
		return fmt.Sprintf("$%.2f+", c.USD)
	}
	return fmt.Sprintf("$%.2f", c.USD)
}

// Cost prices usage. A model that the table lacks costs what its agent logged, if anything.
func (t *Table) Cost(usage event.Usage) Cost {
	var cost Cost
	for _, name := range slices.Sorted(maps.Keys(usage)) {
		switch spend, model := usage[name], t.model(name); {
		case model.priced():
			cost.USD += model.dollars(spend.Tokens)
		case spend.LoggedNanoUSD > 0:
			cost.USD += float64(spend.LoggedNanoUSD) / 1e9
		case spend.Tokens.Total() > 0:
			cost.Unpriced = append(cost.Unpriced, name)
		}
	}
	return cost
}

func (m Model) dollars(tokens event.Tokens) float64 {
	write := cmp.Or(m.CacheWrite, m.Input)
	return (float64(tokens.Input)**m.Input + float64(tokens.Output)**m.Output +
		float64(tokens.CacheRead)**cmp.Or(m.CacheRead, m.Input) +
		float64(tokens.CacheWrite-tokens.CacheWriteHour)**write +
		float64(tokens.CacheWriteHour)**cmp.Or(m.CacheWriteHour, write)) / 1e6
}

// Window is the size of a context window.
type Window struct {
	Tokens int64
	// Guessed says that neither the log, the config nor the table settles it.
	Guessed bool
}

// Window returns a session's window, which is never smaller than what it holds. It is zero for a
// session whose log tells nothing of its model.
func (t *Table) Window(facts event.Facts) Window {
	const usual, large = 200_000, 1_000_000
	if facts.Model == "" && facts.ContextTokens == 0 && facts.ContextWindow == 0 {
		return Window{}
	}
	window := Window{Tokens: cmp.Or(t.overrides[canonical(facts.Model)].ContextWindow, facts.ContextWindow)}
	if window.Tokens == 0 {
		model := t.model(facts.Model)
		window = Window{Tokens: cmp.Or(model.ContextWindow, usual), Guessed: model.ContextWindow == 0 || model.windowVaries}
		if facts.ContextTokens > window.Tokens {
			window = Window{Tokens: max(large, window.Tokens), Guessed: true}
		}
	}
	window.Tokens = max(window.Tokens, facts.ContextTokens)
	return window
}

// Validate refuses values that no model has.
func (m Model) Validate() error {
	for _, dollars := range []*float64{m.Input, m.Output, m.CacheRead, m.CacheWrite, m.CacheWriteHour} {
		if dollars != nil && (*dollars < 0 || math.IsNaN(*dollars) || math.IsInf(*dollars, 0)) {
			return fmt.Errorf("%v is not a price", *dollars)
		}
	}
	if m.ContextWindow < 0 {
		return fmt.Errorf("%d is not a context window", m.ContextWindow)
	}
	return nil
}

// Percent gives how full the window is as "71%", or "~71%" if it is guessed, or "" without one.
func (w Window) Percent(tokens int64) string {
	switch {
	case w.Tokens == 0:
		return ""
	case w.Guessed:
		return fmt.Sprintf("~%d%%", 100*tokens/w.Tokens)
	}
	return fmt.Sprintf("%d%%", 100*tokens/w.Tokens)
}
