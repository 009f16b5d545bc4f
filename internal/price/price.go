// Package price knows what models cost and how large their context windows are. Usage is priced
// when it is read, so that a better table corrects all history.
package price

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"reins/internal/event"
)

// Model is what the config says of a model: prices in dollars a million tokens, and its window.
// A nil price is left to the built-in table.
type Model struct {
	Input          *float64 `toml:"input" default:"the cost that the agent logged, or else an unknown one" help:"input that is not cached"`
	Output         *float64 `toml:"output" default:"the cost that the agent logged, or else an unknown one" help:"output, with reasoning"`
	CacheRead      *float64 `toml:"cache_read" default:"the price of input" help:"reading from the prompt cache"`
	CacheWrite     *float64 `toml:"cache_write" default:"the price of input" help:"writing to the prompt cache"`
	CacheWriteHour *float64 `toml:"cache_write_1h" default:"the price of cache_write" help:"writing to a one-hour cache"`
	ContextWindow  int64    `toml:"context_window" default:"a guess, marked ~" help:"the window in tokens; it also overrides what a log states"`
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

// Table prices usage. It is safe for concurrent use.
type Table struct {
	catalogue  func() catalogue
	configured atomic.Pointer[configured]
}

// configured is the config's models, and a match for each name that was looked up under them.
type configured struct {
	overrides map[string]Model
	matches   sync.Map
}

// New returns the built-in table, with overrides by model name taking its place field by field.
// The table is read when it is first used.
func New(overrides map[string]Model) *Table {
	table := &Table{catalogue: sync.OnceValue(loadCatalogue)}
	table.Configure(overrides)
	return table
}

// Configure replaces the overrides.
func (t *Table) Configure(overrides map[string]Model) {
	next := &configured{overrides: map[string]Model{}}
	for name, model := range overrides {
		next.overrides[Canonical(name)] = model
	}
	t.configured.Store(next)
}

// match is what a name in a log stands for.
type match struct {
	// name is the table's, or the canonical one if the table lacks the model.
	name     string
	override Model
	// tier and regional are set if the name itself says so, and the config does not price that name.
	tier     event.Tier
	regional bool
	// local says that the model runs on the operator's own hardware, where its maker's prices do not hold.
	local bool
}

func (t *Table) match(logged string) match {
	own := t.configured.Load()
	if known, ok := own.matches.Load(logged); ok {
		return known.(match)
	}
	m := match{local: patterns().local.MatchString(logged)}
	m.name, m.regional = parseName(logged)
	m.override = own.overrides[m.name]
	for t.catalogue()[m.name] == nil {
		base, tier, found := CutVariant(m.name)
		if !found {
			break
		}
		if m.override.Input == nil {
			m.tier = cmp.Or(m.tier, tier)
		}
		m.name, m.override = base, cmp.Or(m.override, own.overrides[base])
	}
	m.regional = m.regional && m.override.Input == nil
	own.matches.Store(logged, m)
	return m
}

func today() string { return time.Now().UTC().Format(time.DateOnly) }

// Priced reports whether the table has a price for the model.
func (t *Table) Priced(name string) bool {
	_, priced := t.dollars(t.match(name), event.BilledModel{}, event.Tokens{})
	return priced
}

// dollars prices tokens on the terms on which they were used.
func (t *Table) dollars(m match, terms event.BilledModel, tokens event.Tokens) (_ float64, priced bool) {
	if terms.Day == "" {
		terms.Day = today()
	}
	own := m.override
	listing, listed := t.catalogue().on(terms.Day, m.name)
	if m.local {
		listing, listed = Listing{}, false
	}
	if !listed && (own.Input == nil || own.Output == nil) {
		return 0, false
	}
	rates := listing.Rates
	if listing.LongAbove > 0 && terms.PromptAbove >= listing.LongAbove {
		rates = listing.Long
	}
	input := or(own.Input, rates.Input)
	write := or(own.CacheWrite, cmp.Or(rates.CacheWrite, input))
	writeHour := write
	if listed && family(m.name) == "claude" {
		writeHour = 2 * rates.Input
	}
	sum := float64(tokens.Input)*input + float64(tokens.Output)*or(own.Output, rates.Output) +
		float64(tokens.CacheRead)*or(own.CacheRead, cmp.Or(rates.CacheRead, input)) +
		float64(tokens.CacheWrite-tokens.CacheWriteHour)*write + float64(tokens.CacheWriteHour)*or(own.CacheWriteHour, writeHour)
	if terms.USOnly || m.regional {
		sum *= 1.1
	}
	return sum * tierFactor(m.name, cmp.Or(terms.Tier, m.tier)) / 1e6, true
}

func or(override *float64, listed float64) float64 {
	if override != nil {
		return *override
	}
	return listed
}

// tierFactor is how many times the standard rates a tier costs.
func tierFactor(name string, tier event.Tier) float64 {
	claude := family(name) == "claude"
	switch {
	case tier == event.TierFlex || tier == event.TierBatch:
		return 0.5
	case tier != event.TierFast && tier != event.TierPriority:
		return 1
	case claude && tier == event.TierPriority: // Anthropic's is capacity that is bought ahead
		return 1
	case strings.HasPrefix(name, "claude-sonnet") || strings.HasPrefix(name, "claude-haiku"): // they have no fast mode
		return 1
	case name == "claude-opus-4-6" || name == "claude-opus-4-7":
		return 6
	case name == "gpt-5-5":
		return 2.5
	case family(name) == "gemini":
		return 1.8
	}
	return 2
}
