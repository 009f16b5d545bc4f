package price

import (
	"math"
	"testing"

	"reins/internal/event"
)

func TestEachProvidersPrices(t *testing.T) {
	const million = 1_000_000
	table := New(map[string]Model{"My-Model": {Input: new(1.0), Output: new(2.0)}, "gpt-5": {Output: new(99.0)}})
	kinds := []event.Tokens{{Input: million}, {Output: million}, {CacheRead: million}, {CacheWrite: million}, {CacheWrite: million, CacheWriteHour: million}}
	for model, want := range map[string][5]float64{
		"claude-opus-5":     {5, 25, 0.5, 6.25, 10},
		"claude-opus-5-5":   {4, 20, 0.2, 5, 8},
		"claude-sonnet-4-5": {3, 15, 0.3, 3.75, 6},
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": {3, 15, 0.3, 3.75, 6},
		"gpt-5.5":            {5, 30, 0.5, 5, 5},
		"openai/gpt-5.6-sol": {5, 30, 0.5, 6.25, 6.25},
		"o3":                 {2, 8, 0.5, 2, 2},
		"gemini-2.5-pro":     {1.25, 10, 0.125, 1.25, 1.25},
		"gemini-3.7-flash":   {0.75, 3.75, 0.075, 0.75, 0.75},
		"my-model":           {1, 2, 1, 1, 1},
		"gpt-5-2025-08-07":   {1.25, 99, 0.125, 1.25, 1.25},
	} {
		for i, tokens := range kinds {
			if got := table.Cost(event.Usage{model: {Tokens: tokens}}).USD; math.Abs(got-want[i]) > 1e-9 {
				t.Errorf("%+v of %s cost %v, want %v", tokens, model, got, want[i])
			}
		}
	}
}

func TestAnUnknownPriceIsNotZero(t *testing.T) {
	table, some := New(nil), event.Tokens{Output: 1_000_000}
	for want, usage := range map[string]event.Usage{
		"$?":      {"mystery": {Tokens: some}},
		"$25.00+": {"mystery": {Tokens: some}, "claude-opus-5": {Tokens: some}},
		"$1.50":   {"mystery": {Tokens: some, LoggedNanoUSD: 1.5e9}},
		"$0.00":   nil,
	} {
		if cost := table.Cost(usage); cost.String() != want || (cost.JSON() == nil) != (want == "$?") {
			t.Errorf("%v costs %s, want %s", usage, cost, want)
		}
	}
}

func TestAWindowIsNeverOverfullAndAGuessIsMarked(t *testing.T) {
	table := New(map[string]Model{"claude-sonnet-4-6": {ContextWindow: 1_000_000}})
	for want, facts := range map[string]event.Facts{
		"10%":  {Model: "claude-opus-5", ContextTokens: 100_000},
		"~50%": {Model: "claude-opus-4-6", ContextTokens: 100_000},
		"~30%": {Model: "claude-opus-4-6", ContextTokens: 300_000},
		"20%":  {Model: "claude-sonnet-4-6", ContextTokens: 200_000},
		"~5%":  {Model: "mystery", ContextTokens: 10_000},
		"100%": {Model: "mystery", ContextTokens: 1100, ContextWindow: 1000},
		"":     {},
	} {
		if got := table.Window(facts).Percent(facts.ContextTokens); got != want {
			t.Errorf("%+v is %q full, want %q", facts, got, want)
		}
	}
}
