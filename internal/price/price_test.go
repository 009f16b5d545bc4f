package price

import (
	"cmp"
	"math"
	"testing"

	"reins/internal/event"
)

const million = 1_000_000

func wantCost(t *testing.T, table *Table, model event.BilledModel, tokens event.Tokens, want float64) {
	t.Helper()
	if got := table.Cost(event.Usage{model: {Tokens: tokens}}); math.Abs(got.USD-want) > 1e-9 {
		t.Errorf("%+v of %+v cost %+v, want %v", tokens, model, got, want)
	}
}

func TestEachProvidersPrices(t *testing.T) {
	table := New(map[string]Model{"My-Model": {Input: new(1.0), Output: new(2.0)}, "gpt-5": {Output: new(99.0)}})
	kinds := []event.Tokens{{Input: million}, {Output: million}, {CacheRead: million}, {CacheWrite: million}, {CacheWrite: million, CacheWriteHour: million}}
	for model, want := range map[string][5]float64{
		"claude-opus-5":     {5, 25, 0.5, 6.25, 10},
		"claude-opus-5-6":   {4, 20, 0.2, 5, 8},
		"claude-sonnet-5-6": {2, 10, 0.1, 2.5, 4},
		"claude-haiku-5-5":  {0.1, 0.5, 0.01, 0.125, 0.2},
		"claude-fable-5-2":  {8, 40, 0.2, 10, 16},
		"gpt-5.5":           {5, 30, 0.5, 5, 5},
		"gpt-6.3-astra":     {8, 40, 0.4, 10, 10},
		"o3":                {2, 8, 0.5, 2, 2},
		"gemini-2.5-pro":    {1.25, 10, 0.125, 1.25, 1.25},
		"gemini-3.7-flash":  {0.75, 3.75, 0.075, 0.75, 0.75},
		"my-model":          {1, 2, 1, 1, 1},
		"gpt-5-2025-08-07":  {1.25, 99, 0.125, 1.25, 1.25},
	} {
		for i, tokens := range kinds {
			wantCost(t, table, event.BilledModel{Name: model, Day: "2026-11-10"}, tokens, want[i])
		}
	}
}

func TestHowCloudsAndGatewaysSpellNames(t *testing.T) {
	table := New(map[string]Model{"eu.openai.gpt-5.4": {Input: new(7.0)}, "gpt-5.2-fast": {Input: new(9.0)},
		"ollama/glm-4.6:latest": {Input: new(0.01), Output: new(0.01)}})
	for name, want := range map[string]float64{
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0":                                      3,
		"arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-6-v1": 5,
		"claude-opus-4-1@20250805":                                                          15,
		"claude-opus-4-0":                                                                   15,
		"claude-sonnet-4-6[1m]":                                                             3,
		"claude-3-5-haiku-latest":                                                           0.8,
		"anthropic--claude-4.5-sonnet":                                                      3,
		"databricks-claude-opus-4-5":                                                        5,
		"openrouter/anthropic/claude-opus-5.5":                                              4,
		"anthropic/claude-opus-5.5:batch":                                                   2,
		"anthropic/claude-opus-5.5-fast":                                                    8,
		"claude-opus-4-6-thinking":                                                          5,
		"global.openai.gpt-5.6-terra":                                                       2,
		"us.openai.gpt-5.6-terra":                                                           2.2,
		"openai/gpt-5.5-fast":                                                               12.5,
		"gpt-5.5-high":                                                                      5,
		"models/gemini-3.5-flash":                                                           1.5,
		"MiniMax-M2.7":                                                                      0.3,
		"eu.openai.gpt-5.4":                                                                 7,
		"gpt-5.2-fast":                                                                      9,
		"gpt-5.2":                                                                           1.75,
		"zai.glm-4.7":                                                                       0.6,
		"accounts/fireworks/models/glm-4p7":                                                 0.6,
		"moonshotai.kimi-k2.6":                                                              0.95,
		"minimax.minimax-m2":                                                                0.3,
		"claude-3-5-sonnet-v2@20241022":                                                     3,
		"anthropic.claude-haiku-4-5-20251001-v1:0:200k":                                     1,
		"gemini-2.5-pro-preview-06-05":                                                      1.25,
		"gemini-2.5-flash-001":                                                              0.3,
		// A model on one's own machine has only the price that the config gives it.
		"ollama/glm-4.7-flash:latest": 0, "lmstudio/zai-org/glm-4.7": 0, "glm-4.7:latest": 0, "ollama/glm-4.6:latest": 0.01,
		// A likeness of names is no price.
		"ft:gpt-4o:acme": 0, "gpt-5.5-turbo": 0, "claude-opus-5-9": 0, "glm-5.3:free": 0, "": 0,
	} {
		wantCost(t, table, event.BilledModel{Name: name, Day: "2026-11-10"}, event.Tokens{Input: million}, want)
	}
}

// The costs of Claude's models are those that Claude Code 2.1.358 states for these tokens.
func TestWhatTheTermsOfACallChange(t *testing.T) {
	table, tokens := New(nil), event.Tokens{Input: 10_000, Output: 2000, CacheRead: 50_000, CacheWrite: 4000}
	for model, want := range map[event.BilledModel]float64{
		{Name: "claude-opus-4-6", Tier: event.TierFast}:               0.9,
		{Name: "claude-opus-4-7", Tier: event.TierFast}:               0.9,
		{Name: "claude-opus-4-8", Tier: event.TierFast}:               0.3,
		{Name: "claude-fable-5-2", Tier: event.TierFast}:              0.42,
		{Name: "claude-sonnet-5-6", Tier: event.TierFast}:             0.055,
		{Name: "claude-opus-5-6", USOnly: true}:                       0.121,
		{Name: "claude-opus-5-6", USOnly: true, Tier: event.TierFast}: 0.242,
		{Name: "claude-opus-5-6", Tier: event.TierPriority}:           0.11,
		{Name: "claude-sonnet-4-5", PromptAbove: 272_000}:             0.09,
		{Name: "claude-haiku-5-5"}:                                    0.003,
		{Name: "claude-haiku-5-5", PromptAbove: 100_000}:              0.015,
		{Name: "gpt-5.5", PromptAbove: 256_000}:                       0.155,
		{Name: "gpt-5.5", PromptAbove: 272_000}:                       0.28,
		{Name: "gpt-5.5", Tier: event.TierPriority}:                   0.3875,
		{Name: "gpt-6.3-astra", Tier: event.TierPriority}:             0.44,
		{Name: "gpt-6.3-astra", Tier: event.TierFlex}:                 0.11,
		{Name: "gemini-3.1-pro-preview", PromptAbove: 200_000}:        0.112,
		{Name: "gpt-5.6-luna", Day: "2026-07-29"}:                     0.032,
		{Name: "gpt-5.6-luna", Day: "2026-07-30"}:                     0.0064,
		{Name: "gemini-3.7-flash", Day: "2026-12-31"}:                 0.02175,
		{Name: "gemini-3.7-flash", Day: "2027-01-01"}:                 0.0435,
	} {
		model.Day = cmp.Or(model.Day, "2026-11-10")
		wantCost(t, table, model, tokens, want)
	}
}

func TestEveryListingCanApply(t *testing.T) {
	for name, listings := range loadCatalogue() {
		for _, listing := range listings {
			if Canonical(name) != name || event.PromptStep(listing.LongAbove+1) != listing.LongAbove {
				t.Errorf("%s has a name that is not canonical, or a size that event.PromptStep lacks", listing)
			}
		}
		if !New(nil).Priced(name) {
			t.Errorf("%s has no price today", name)
		}
	}
}

func TestAnUnknownPriceIsNotZeroAndOnlyABudgetEstimatesIt(t *testing.T) {
	table, some := New(nil), event.Spend{Tokens: event.Tokens{Output: million}}
	logged := some
	logged.LoggedNanoUSD = 1.5e9
	for want, usage := range map[[2]string]event.Usage{
		{"$?", "~$75.00"}:       {{Name: "us.anthropic.claude-next-9"}: some},
		{"$?", "~$20.00"}:       {{Name: "gemini-9"}: some},
		{"$?", "~$180.00"}:      {{Name: "mystery"}: some},
		{"$25.00+", "~$100.00"}: {{Name: "claude-next-9"}: some, {Name: "claude-opus-5"}: some},
		{"$1.50", "$1.50"}:      {{Name: "mystery", CostLogged: true}: logged},
		{"$1.50+", "~$76.50"}:   {{Name: "claude-next-9", CostLogged: true}: logged, {Name: "claude-next-9"}: some},
		{"$0.00", "$0.00"}:      nil,
	} {
		cost := table.Cost(usage)
		if got := [2]string{cost.String(), cost.ForBudget().String()}; got != want || (cost.JSON() == nil) != (want[0] == "$?") {
			t.Errorf("%v costs %s, want %s", usage, got, want)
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
