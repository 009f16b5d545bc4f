package claude

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// modelCalls reads the usage that every line of one API message repeats: the message's own call,
// then those that the server made on its behalf. It also returns the size of the context after it.
func modelCalls(message decode.Object, uuid string) (calls []event.ModelCall, context int64) {
	usage := decode.Split(message.Get("usage"))
	if usage == nil || message.Str("model") == syntheticModel {
		return nil, 0
	}
	own := event.ModelCall{
		Identity: event.Identity{Key: cmp.Or(message.Str("id"), uuid), Shared: true}, Model: message.Str("model"), Tokens: tokensOf(usage),
		Tier:        cmp.Or(event.ParseTier(usage.Str("speed")), event.ParseTier(usage.Str("service_tier"))),
		USOnly:      usage.Str("inference_geo") == "us",
		WebSearches: int(usage.Get("server_tool_use").Get("web_search_requests").Int()),
	}
	calls, context = []event.ModelCall{own}, own.Tokens.Total()
	// The usage above adds up the model's own passes over the context, and leaves out the other iterations.
	for value := range decode.Each(usage.Get("iterations")) {
		iteration := decode.Split(value)
		switch kind, tokens := iteration.Str("type"), tokensOf(iteration); {
		case tokens.Total() == 0:
		case kind == "message":
			calls[0].Prompt, context = tokens.Prompt(), tokens.Total()
		case kind == "advisor_message" || kind == "compaction":
			calls = append(calls, event.ModelCall{Identity: event.Identity{Key: own.Key + "/" + strconv.Itoa(len(calls)), Shared: true},
				Model: cmp.Or(iteration.Str("model"), own.Model), Tokens: tokens, USOnly: own.USOnly, Aside: true})
		}
	}
	return calls, context
}

func tokensOf(usage decode.Object) event.Tokens {
	written := usage.Int("cache_creation_input_tokens")
	return event.Tokens{Input: usage.Int("input_tokens"), Output: usage.Int("output_tokens"), CacheRead: usage.Int("cache_read_input_tokens"),
		CacheWrite: written, CacheWriteHour: min(written, usage.Get("cache_creation").Get("ephemeral_1h_input_tokens").Int())}
}

// meter is what the records about cost need to know of the calls before them.
type meter struct {
	Model    string    `json:"model,omitempty"`
	LastCall time.Time `json:"last_call,omitzero"`
}

// read adds the costs that are not in a message's usage.
func (m *meter) read(r *record, out *event.Changes) {
	switch {
	case r.echoOf != "":
	case r.kind == "assistant" && len(r.calls) > 0:
		m.Model = r.Facts.Model
		if r.time.After(m.LastCall) {
			m.LastCall = r.time
		}
	case r.kind == "cost-state":
		out.Total = &event.RunningTotal{Start: time.UnixMilli(r.fields.Int("startTime")), LastCall: m.LastCall, Models: statedUsage(r.fields)}
	case r.kind == "user" && strings.Contains(r.fields.Raw("toolUseResult"), `"searchCount"`):
		// WebSearch searches in a call that has no record.
		if count := r.fields.Get("toolUseResult").Get("searchCount").Int(); count > 0 && r.uuid != "" {
			r.calls = append(r.calls, event.ModelCall{Identity: event.Identity{Key: r.uuid + "/searches", Shared: true},
				Model: m.Model, WebSearches: int(count)})
		}
	}
}

// statedUsage reads a cost-state. Claude Code gives a model that it does not know another's prices,
// and does not say which model that was, so then none of its costs is taken.
func statedUsage(state decode.Object) map[string]event.Spend {
	models := map[string]event.Spend{}
	for name, value := range state.Get("modelUsage").Map() {
		used := decode.Split(value)
		spend := event.Spend{WebSearches: int(used.Int("webSearchRequests")), Tokens: event.Tokens{
			Input: used.Int("inputTokens"), Output: used.Int("outputTokens"), CacheRead: used.Int("cacheReadInputTokens"),
			CacheWrite: used.Int("cacheCreationInputTokens"), CacheWriteHour: used.Int("cacheCreationEphemeral1hInputTokens")}}
		if state.Get("hasUnknownModelCost").Type != gjson.True {
			spend.LoggedNanoUSD = event.NanoUSD(used.Get("costUSD").Num - float64(spend.WebSearches)*event.WebSearchUSD)
		}
		model := strings.Clone(strings.TrimSuffix(name, "[1m]"))
		models[model] = models[model].Plus(spend)
	}
	return models
}
