package codex

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// meter is the state of the token counts.
type meter struct {
	Model string     `json:"model,omitempty"`
	Tier  event.Tier `json:"tier,omitempty"`
	// PerCall says that each call has its own usage record, so running totals are not counted.
	PerCall          bool  `json:"per_call,omitempty"`
	Total            int64 `json:"total,omitempty"`
	Context          int64 `json:"context,omitempty"`
	BeforeCompaction int64 `json:"before_compaction,omitempty"`
	// Resets is when the limits that are used up end.
	Resets  time.Time `json:"resets,omitzero"`
	Limited bool      `json:"limited,omitempty"`
}

// logsEachCall reports whether a version is known to write usage records. That must be known
// before the first one, because a fork can start by repeating the total that it inherited.
func logsEachCall(version string) bool {
	const since = 169
	major, rest, _ := strings.Cut(version, ".")
	minor, _, _ := strings.Cut(rest, ".")
	number, err := strconv.Atoi(minor)
	return err == nil && (major != "0" || number >= since)
}

func (d *decoder) readUsage(r *record, out *event.Changes) {
	d.Meter.PerCall = true
	usage := r.payload.Get("usage")
	identity := d.identity(r, "usage", r.payload.Str("response_id"), r.payload.Get("thread_token_usage").Get("total_tokens").Raw)
	d.addCall(identity, r, usage, out)
	d.Meter.Context = cmp.Or(usage.Get("total_tokens").Int(), d.Meter.Context)
	out.Facts.ContextTokens = d.Meter.Context
}

// readTotals reads a running total, which is repeated whether or not a call was made.
func (d *decoder) readTotals(r *record, out *event.Changes) {
	if limits := r.payload.Get("rate_limits"); limits.IsObject() {
		d.Meter.Resets = resetTime(limits)
		if !d.identity(r).Copied { // a fork gives old figures a new time
			out.Facts.PlanUsage = planUsage(limits, r.time)
		}
	}
	info := decode.Split(r.payload.Get("info"))
	if info == nil {
		return
	}
	last, total := info.Get("last_token_usage"), info.Get("total_token_usage").Get("total_tokens")
	if !d.Meter.PerCall && total.Int() != d.Meter.Total {
		d.addCall(d.identity(r, "total", total.Raw), r, last, out)
	}
	d.Meter.Total, d.Meter.Context = total.Int(), cmp.Or(last.Get("total_tokens").Int(), d.Meter.Context)
	out.Facts.ContextTokens, out.Facts.ContextWindow = d.Meter.Context, info.Int("model_context_window")
}

func (d *decoder) addCall(identity event.Identity, r *record, usage gjson.Result, out *event.Changes) {
	counts := decode.Split(usage)
	out.NotUnderstood = append(out.NotUnderstood, counts.UnknownCounts("input_tokens", "output_tokens", "cached_input_tokens",
		"cache_write_input_tokens", "reasoning_output_tokens", "total_tokens")...)
	tokens := event.Tokens{Output: counts.Int("output_tokens"), CacheRead: counts.Int("cached_input_tokens"),
		CacheWrite: counts.Int("cache_write_input_tokens")}
	tokens.Input = max(0, counts.Int("input_tokens")-tokens.CacheRead-tokens.CacheWrite)
	if tokens.Total() > 0 {
		model := cmp.Or(r.payload.Keep("model"), d.Meter.Model)
		out.Calls = append(out.Calls, event.ModelCall{Identity: identity, Time: r.time, Model: model, Tier: d.Meter.Tier, Tokens: tokens})
	}
}

// readSearch charges for a search. Opening a page that was found is free.
func (d *decoder) readSearch(r *record, out *event.Changes) {
	if r.payload.Get("action").Get("type").Str == "search" && r.payload.Str("status") != "failed" {
		out.Calls = append(out.Calls, event.ModelCall{Identity: d.identity(r, d.next("search")), Time: r.time, Model: d.Meter.Model, WebSearches: 1})
	}
}

func resetTime(limits gjson.Result) time.Time {
	var latest time.Time
	for _, name := range []string{"primary", "secondary"} {
		window := limits.Get(name)
		if at := jsontext.UnixTime(window.Get("resets_at")); window.Get("used_percent").Num >= 100 && at.After(latest) {
			latest = at
		}
	}
	return latest
}

func planUsage(limits gjson.Result, at time.Time) (usage event.PlanUsage) {
	for _, name := range []string{"primary", "secondary"} {
		window := limits.Get(name)
		limit := event.PlanLimit{UsedPercent: window.Get("used_percent").Num, Resets: jsontext.UnixTime(window.Get("resets_at")),
			Name: strings.Clone(strings.TrimSpace(periodName(window.Get("window_minutes").Int()) + " " + limits.Get("limit_name").Str))}
		if seconds := window.Get("resets_in_seconds").Int(); seconds > 0 && seconds < 1e8 { // as older versions give it
			limit.Resets = at.Add(time.Duration(seconds) * time.Second)
		}
		if !limit.Resets.IsZero() && limit.UsedPercent >= 0 && limit.UsedPercent < 1e4 {
			usage.At, usage.Limits = at, append(usage.Limits, limit)
		}
	}
	return usage
}

// periodName rounds, since five hours have also been given as 299 minutes.
func periodName(minutes int64) string {
	switch hours := (minutes + 30) / 60; {
	case hours >= 24:
		return strconv.FormatInt((hours+12)/24, 10) + "d"
	case hours > 0:
		return strconv.FormatInt(hours, 10) + "h"
	}
	return ""
}
