// Package wire holds the JSON that reins prints. These fields are promised: add, never change.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"
	"unicode"
	"unicode/utf8"

	"reins/internal/event"
	"reins/internal/price"
	"reins/store"
)

// Tokens is event.Tokens without the split of cache writes, which only pricing needs.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
}

// NewTokens converts tokens.
func NewTokens(t event.Tokens) Tokens { return Tokens{t.Input, t.Output, t.CacheRead, t.CacheWrite} }

// Usage is a line of `reins usage`, and part of a session.
type Usage struct {
	ModelCalls int      `json:"model_calls"`
	Tokens     Tokens   `json:"tokens"`
	CostUSD    *float64 `json:"cost_usd"`
	// UnloggedCostUSD is the part of CostUSD for calls that are not in ModelCalls and Tokens.
	UnloggedCostUSD float64 `json:"unlogged_cost_usd,omitempty"`
	// UnpricedModels are left out of CostUSD.
	UnpricedModels []string `json:"unpriced_models,omitempty"`
}

// NewUsage sums and prices usage.
func NewUsage(usage event.Usage, prices *price.Table) Usage {
	total, cost := usage.Total(), prices.Cost(usage)
	return Usage{ModelCalls: total.Calls, Tokens: NewTokens(total.Tokens), CostUSD: cost.JSON(),
		UnloggedCostUSD: cost.UnloggedUSD, UnpricedModels: cost.Unpriced}
}

// Session is a line of `reins sessions`.
type Session struct {
	ID          string          `json:"id"`
	Agent       event.Agent     `json:"agent"`
	Host        *event.Host     `json:"host"`
	Title       string          `json:"title"`
	Cwd         string          `json:"cwd"`
	Repository  string          `json:"repository,omitempty"`
	Worktree    string          `json:"worktree,omitempty"`
	Model       string          `json:"model"`
	State       event.State     `json:"state"`
	Parent      *string         `json:"parent"`
	Relation    *event.Relation `json:"relation"`
	Events      int             `json:"events"`
	LastSeq     int             `json:"last_seq"`
	Prompts     int             `json:"prompts"`
	ToolCalls   int             `json:"tool_calls"`
	ToolErrors  int             `json:"tool_errors"`
	Compactions int             `json:"compactions"`
	Usage
	ContextTokens        int64      `json:"context_tokens"`
	ContextWindow        int64      `json:"context_window"`
	ContextWindowGuessed bool       `json:"context_window_guessed"`
	StartedAt            *time.Time `json:"started_at"`
	UpdatedAt            *time.Time `json:"updated_at"`
}

// NewSession converts a session. Here is this machine's name, if it has one.
func NewSession(s event.Session, state event.State, prices *price.Table, here event.Host) Session {
	window := prices.Window(s.Facts)
	return Session{
		ID: s.Key.ID, Agent: s.Key.Agent, Host: OrNull(s.Host.Or(here)), Title: s.Title, Cwd: s.Cwd,
		Repository: s.Repository, Worktree: s.Worktree, Model: s.Model, State: state,
		Parent: OrNull(s.Parent), Relation: OrNull(s.Relation), Events: s.Events, LastSeq: s.LastSeq, Prompts: s.Prompts,
		ToolCalls: s.ToolCalls, ToolErrors: s.ToolErrors, Compactions: s.Compactions, Usage: NewUsage(s.Usage, prices),
		ContextTokens: s.ContextTokens, ContextWindow: window.Tokens, ContextWindowGuessed: window.Guessed,
		StartedAt: OrNull(s.StartedAt), UpdatedAt: OrNull(s.UpdatedAt),
	}
}

// OrNull makes the zero value null.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Event is a line of `reins events`.
type Event struct {
	Session string     `json:"session"`
	Seq     int        `json:"seq"`
	Time    time.Time  `json:"time"`
	Kind    event.Kind `json:"kind"`
	Tool    string     `json:"tool"`
	Error   bool       `json:"error"`
	Text    string     `json:"text"`
	Tag     event.Tag  `json:"tag,omitempty"`
	// Pair is the seq of a result's call.
	Pair       int  `json:"call_seq,omitempty"`
	Copy       bool `json:"copy,omitempty"`
	ApproxTime bool `json:"time_approximate,omitempty"`
}

// NewEvent converts an event and its text.
func NewEvent(e store.Event, text string) Event {
	converted := Event{Session: e.Session.ID, Seq: e.Seq, Time: e.Time, Kind: e.Kind, Tool: e.Tool, Error: e.Error, Text: text,
		Tag: e.Tag, Copy: e.Copy, ApproxTime: e.ApproxTime}
	if e.Kind == event.KindToolResult {
		converted.Pair = e.Pair
	}
	return converted
}

// Hit is a line of `reins search`.
type Hit struct {
	Event
	Snippet string      `json:"snippet,omitempty"`
	Host    *event.Host `json:"host"`
}

// NewHit converts a search hit in a session of the machine with that name.
func NewHit(hit store.Hit, host event.Host) Hit {
	return Hit{NewEvent(hit.Event, hit.Text), hit.Snippet, OrNull(host)}
}

// WriteLine writes a value as one line of JSON. It also escapes the control characters that JSON
// allows bare, since the line may go to a terminal.
func WriteLine[T any](w io.Writer, value T) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	isControl := func(r rune) bool { return r >= 0x7f && (r < 0xa0 || unicode.Is(unicode.Bidi_Control, r)) }
	text := line.Bytes()
	for at := bytes.IndexFunc(text, isControl); at >= 0; at = bytes.IndexFunc(text, isControl) {
		control, size := utf8.DecodeRune(text[at:])
		if _, err := fmt.Fprintf(w, `%s\u%04x`, text[:at], control); err != nil {
			return err
		}
		text = text[at+size:]
	}
	_, err := w.Write(text)
	return err
}
