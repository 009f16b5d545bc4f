package event

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Tokens counts a model's work. Input excludes cached tokens, and Output includes reasoning.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	// CacheWriteHour is the part of CacheWrite that was kept for an hour, which costs more.
	CacheWriteHour int64 `json:"cache_write_1h,omitempty"`
}

// Total is every token that was read or written.
func (t Tokens) Total() int64 { return t.Input + t.Output + t.CacheRead + t.CacheWrite }

// Prompt is every token that was read.
func (t Tokens) Prompt() int64 { return t.Total() - t.Output }

// Plus returns the sum of t and o.
func (t Tokens) Plus(o Tokens) Tokens {
	return Tokens{t.Input + o.Input, t.Output + o.Output, t.CacheRead + o.CacheRead,
		t.CacheWrite + o.CacheWrite, t.CacheWriteHour + o.CacheWriteHour}
}

// Minus returns t without o.
func (t Tokens) Minus(o Tokens) Tokens {
	return Tokens{t.Input - o.Input, t.Output - o.Output, t.CacheRead - o.CacheRead,
		t.CacheWrite - o.CacheWrite, t.CacheWriteHour - o.CacheWriteHour}
}

// Max returns the larger of each count.
func (t Tokens) Max(o Tokens) Tokens {
	return Tokens{max(t.Input, o.Input), max(t.Output, o.Output), max(t.CacheRead, o.CacheRead),
		max(t.CacheWrite, o.CacheWrite), max(t.CacheWriteHour, o.CacheWriteHour)}
}

// Tier is a class of service that changes what a call costs. The zero one is the standard.
type Tier string

// The tiers.
const (
	TierFast     Tier = "fast"
	TierPriority Tier = "priority"
	TierFlex     Tier = "flex"
	TierBatch    Tier = "batch"
)

// ParseTier takes any name that it does not know, such as "default", for the standard tier.
func ParseTier(name string) Tier {
	for _, tier := range []Tier{TierFast, TierPriority, TierFlex, TierBatch} {
		if string(tier) == name {
			return tier
		}
	}
	return ""
}

// WebSearchUSD is what Anthropic and OpenAI charge for one web search.
const WebSearchUSD = 0.01

// NanoUSD converts dollars to an integer, so that sums do not depend on their order.
func NanoUSD(dollars float64) int64 { return int64(math.Round(dollars * 1e9)) }

// ModelCall is one sighting of a model call's usage. Sightings with one Key count once, at their largest.
type ModelCall struct {
	Identity
	Time   time.Time
	Model  string
	Tier   Tier
	USOnly bool
	Tokens Tokens
	// Prompt is the size of the last prompt, if Tokens adds up several passes over one context.
	Prompt int64
	// Summed says that Tokens adds up calls of unknown sizes. Count is how many; zero means one.
	Summed bool
	Count  int
	// Aside marks a call that does not hold the session's context, such as an advisor's.
	Aside bool
	// WebSearches with no Tokens is a charge that does not count as a call.
	WebSearches int
	// LoggedUSD is what the agent itself logged as the cost of Tokens, used when the model has no known price.
	LoggedUSD float64
}

// RunningTotal is an agent's own account of all that a session and its subagents have used since
// Start, calls that it does not log included. A resume or a fork goes on with the same Start.
type RunningTotal struct {
	Start time.Time
	// LastCall is the time of the latest call that the log holds before it.
	LastCall time.Time
	// Models has no LoggedNanoUSD if the agent was not sure of its prices.
	Models map[string]Spend
}

// Spend is the usage of one model.
type Spend struct {
	Calls         int    `json:"calls"`
	Tokens        Tokens `json:"tokens"`
	WebSearches   int    `json:"web_searches,omitempty"`
	LoggedNanoUSD int64  `json:"logged_nano_usd,omitempty"`
}

// Plus returns the sum of s and o.
func (s Spend) Plus(o Spend) Spend {
	return Spend{s.Calls + o.Calls, s.Tokens.Plus(o.Tokens), s.WebSearches + o.WebSearches, s.LoggedNanoUSD + o.LoggedNanoUSD}
}

// Minus returns s without o.
func (s Spend) Minus(o Spend) Spend {
	return Spend{s.Calls - o.Calls, s.Tokens.Minus(o.Tokens), s.WebSearches - o.WebSearches, s.LoggedNanoUSD - o.LoggedNanoUSD}
}

// Max returns the larger of each count.
func (s Spend) Max(o Spend) Spend {
	return Spend{max(s.Calls, o.Calls), s.Tokens.Max(o.Tokens), max(s.WebSearches, o.WebSearches), max(s.LoggedNanoUSD, o.LoggedNanoUSD)}
}

// BilledModel is a model, with all else that decides the price of its tokens. Calls are summed only
// where all of it is equal.
type BilledModel struct {
	Name string
	// Day is the date in UTC, as 2006-01-02. Empty means today.
	Day    string
	Tier   Tier
	USOnly bool
	// PromptAbove is the PromptStep of the calls' prompts.
	PromptAbove int64
	// CostLogged says that the agent logged the cost of each of the calls.
	CostLogged bool
	// Unlogged marks calls that are only known from a RunningTotal.
	Unlogged bool
}

// PromptStep returns the largest size that a prompt exceeds, of those above which some model costs
// more. Archives hold the result, so a new size needs a migration that derives them again.
func PromptStep(prompt int64) int64 {
	for _, step := range []int64{512_000, 272_000, 256_000, 200_000, 128_000, 100_000} {
		if prompt > step {
			return step
		}
	}
	return 0
}

// MarshalText gives the name, a tab, and the rest as words, such as "2026-11-10 fast us >200000".
func (m BilledModel) MarshalText() ([]byte, error) {
	text := m.Name + "\t" + m.Day
	addIf := func(set bool, word string) {
		if set {
			text += " " + word
		}
	}
	addIf(m.Tier != "", string(m.Tier))
	addIf(m.USOnly, "us")
	addIf(m.PromptAbove > 0, ">"+strconv.FormatInt(m.PromptAbove, 10))
	addIf(m.CostLogged, "cost")
	addIf(m.Unlogged, "unlogged")
	return []byte(text), nil
}

// UnmarshalText also reads a bare name, which is what schema 1 holds.
func (m *BilledModel) UnmarshalText(text []byte) (err error) {
	*m = BilledModel{Name: string(text)}
	tab := strings.LastIndexByte(m.Name, '\t')
	if tab < 0 {
		return nil
	}
	day, words, _ := strings.Cut(m.Name[tab+1:], " ")
	m.Name, m.Day = m.Name[:tab], day
	for word := range strings.FieldsSeq(words) {
		switch {
		case word == "us":
			m.USOnly = true
		case word == "cost":
			m.CostLogged = true
		case word == "unlogged":
			m.Unlogged = true
		case word[0] == '>':
			m.PromptAbove, err = strconv.ParseInt(word[1:], 10, 64)
		default:
			m.Tier = Tier(word)
		}
	}
	return err
}

// Usage is spend by model and terms, kept apart so that it can be priced when it is read.
type Usage map[BilledModel]Spend

// Add adds o to u, making the map if needed.
func (u *Usage) Add(o Usage) {
	for model, spend := range o {
		u.AddModel(model, spend)
	}
}

// AddModel adds one model's spend to u, making the map if needed.
func (u *Usage) AddModel(model BilledModel, spend Spend) {
	if *u == nil {
		*u = Usage{}
	}
	(*u)[model] = (*u)[model].Plus(spend)
}

// Total sums the calls that the logs hold.
func (u Usage) Total() Spend {
	var total Spend
	for model, spend := range u {
		if !model.Unlogged {
			total = total.Plus(spend)
		}
	}
	return total
}
