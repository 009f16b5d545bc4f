package price

import (
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// loadCatalogue takes prices from the models' own makers only: resellers list other prices under
// the same names, and subscriptions list none.
func loadCatalogue() map[string]Model {
	makers := []catwalk.InferenceProvider{"anthropic", "openai", "gemini", "xai", "deepseek", "zai", "minimax"}
	models := map[string]Model{
		// Fitted exactly to the costs that Claude Code 2.1.328 logs, and the window that it reports.
		"claude-opus-5-5": anthropicModel(catwalk.Model{
			CostPer1MIn: 4, CostPer1MOut: 20, CostPer1MInCached: 5, CostPer1MOutCached: 0.2, ContextWindow: 1_000_000}),
		"claude-opus-5-6": anthropicModel(catwalk.Model{
			CostPer1MIn: 4, CostPer1MOut: 20, CostPer1MInCached: 5, CostPer1MOutCached: 0.2, ContextWindow: 1_000_000}),
		"claude-sonnet-5-6": anthropicModel(catwalk.Model{
			CostPer1MIn: 2, CostPer1MOut: 10, CostPer1MInCached: 2.5, CostPer1MOutCached: 0.1, ContextWindow: 1_000_000}),
		"claude-haiku-5-5": anthropicModel(catwalk.Model{
			CostPer1MIn: 0.1, CostPer1MOut: 0.5, CostPer1MInCached: 0.125, CostPer1MOutCached: 0.01, ContextWindow: 1_000_000}),
		"claude-fable-5-2": anthropicModel(catwalk.Model{
			CostPer1MIn: 8, CostPer1MOut: 40, CostPer1MInCached: 10, CostPer1MOutCached: 0.2, ContextWindow: 1_000_000}),
		"gpt-6.3-astra": otherModel(catwalk.Model{CostPer1MIn: 8, CostPer1MOut: 40, CostPer1MOutCached: 0.4, ContextWindow: 272_000}),
		"gpt-6.1-sol":   otherModel(catwalk.Model{CostPer1MIn: 2, CostPer1MOut: 10, CostPer1MOutCached: 0.1, ContextWindow: 272_000}),
	}
	for _, provider := range embedded.GetAll() {
		if !slices.Contains(makers, provider.ID) {
			continue
		}
		for _, listed := range provider.Models {
			switch {
			case listed.CostPer1MIn == 0:
			case provider.ID == "anthropic":
				models[canonical(listed.ID)] = anthropicModel(listed)
			default:
				models[canonical(listed.ID)] = otherModel(listed)
			}
		}
	}
	// OpenAI does not list this variant. The catalogue's one seller of it charges the base model's prices.
	spark := models["gpt-5.3-codex"]
	spark.ContextWindow = 0
	models["gpt-5.3-codex-spark"] = spark
	return models
}

func anthropicModel(listed catwalk.Model) Model {
	return Model{
		Input: &listed.CostPer1MIn, Output: &listed.CostPer1MOut, ContextWindow: listed.ContextWindow,
		CacheWrite: &listed.CostPer1MInCached, CacheRead: &listed.CostPer1MOutCached, CacheWriteHour: new(2 * listed.CostPer1MIn),
		windowVaries: strings.HasPrefix(listed.ID, "claude-sonnet-4") || strings.HasPrefix(listed.ID, "claude-opus-4-6"),
	}
}

// otherModel goes by size, since the catalogue puts the two cache prices in either field: a read
// costs less than plain input, and only a write, in the first field, costs more.
func otherModel(listed catwalk.Model) Model {
	model := Model{Input: &listed.CostPer1MIn, Output: &listed.CostPer1MOut, ContextWindow: listed.ContextWindow}
	for _, cached := range []float64{listed.CostPer1MInCached, listed.CostPer1MOutCached} {
		if cached > 0 && cached < listed.CostPer1MIn {
			model.CacheRead = &cached
		}
	}
	if listed.CostPer1MInCached > listed.CostPer1MIn {
		model.CacheWrite = &listed.CostPer1MInCached
	}
	return model
}
