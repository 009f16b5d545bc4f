package event

import "time"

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

// ModelCall is one sighting of a model call's usage. Sightings with one Key count once, at their largest.
type ModelCall struct {
	Identity
	Time   time.Time
	Model  string
	Tokens Tokens
	// Count is how many calls a running total stands for; zero means one.
	Count int
	// LoggedUSD is the cost that the agent itself logged, used when the model has no known price.
	LoggedUSD float64
}

// Spend is the usage of one model.
type Spend struct {
	Calls  int    `json:"calls"`
	Tokens Tokens `json:"tokens"`
	// LoggedNanoUSD is an integer so that sums do not depend on their order.
	LoggedNanoUSD int64 `json:"logged_nano_usd,omitempty"`
}

// Plus returns the sum of s and o.
func (s Spend) Plus(o Spend) Spend {
	return Spend{s.Calls + o.Calls, s.Tokens.Plus(o.Tokens), s.LoggedNanoUSD + o.LoggedNanoUSD}
}

// Minus returns s without o.
func (s Spend) Minus(o Spend) Spend {
	return Spend{s.Calls - o.Calls, s.Tokens.Minus(o.Tokens), s.LoggedNanoUSD - o.LoggedNanoUSD}
}

// Max returns the larger of each count.
func (s Spend) Max(o Spend) Spend {
	return Spend{max(s.Calls, o.Calls), s.Tokens.Max(o.Tokens), max(s.LoggedNanoUSD, o.LoggedNanoUSD)}
}

// Usage is spend by model, kept apart so that it can be priced when it is read.
type Usage map[string]Spend

// Add adds o to u, making the map if needed.
func (u *Usage) Add(o Usage) {
	for model, spend := range o {
		u.AddModel(model, spend)
	}
}

// AddModel adds one model's spend to u, making the map if needed.
func (u *Usage) AddModel(model string, spend Spend) {
	if *u == nil {
		*u = Usage{}
	}
	(*u)[model] = (*u)[model].Plus(spend)
}

// Total sums every model.
func (u Usage) Total() Spend {
	var total Spend
	for _, spend := range u {
		total = total.Plus(spend)
	}
	return total
}
