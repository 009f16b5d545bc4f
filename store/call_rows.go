package store

import (
	"cmp"
	"strings"
	"time"

	"reins/internal/event"
)

// callRow is one row of the model_calls table.
type callRow struct {
	session, key int64
	flags        flags
	time         int64
	// model has what the log says of the call. billed adds what follows from the other fields.
	model  event.BilledModel
	prompt int64
	spend  event.Spend
}

func newCallRow(session event.SessionKey, call event.ModelCall, millis int64) *callRow {
	row := &callRow{
		key: keyOf(session, call.Identity), time: millis, flags: flags(0).with(flagMarked, call.Copied).with(flagSidechain, call.Aside),
		model: event.BilledModel{Name: strings.Clone(call.Model), Tier: call.Tier, USOnly: call.USOnly},
		spend: event.Spend{Calls: max(call.Count, 1), Tokens: call.Tokens, WebSearches: call.WebSearches, LoggedNanoUSD: event.NanoUSD(call.LoggedUSD)},
	}
	if call.WebSearches > 0 && call.Tokens.Total() == 0 {
		row.spend.Calls, row.flags = 0, row.flags|flagSidechain
	}
	if !call.Summed && call.Count <= 1 {
		row.prompt = cmp.Or(call.Prompt, call.Tokens.Prompt())
	}
	return row
}

func (c *callRow) billed() event.BilledModel {
	model := c.model
	model.Day = time.UnixMilli(c.time).UTC().Format(time.DateOnly)
	model.PromptAbove, model.CostLogged = event.PromptStep(c.prompt), c.spend.LoggedNanoUSD > 0
	return model
}

// modelColumn scans the text of a billed model.
type modelColumn struct{ *event.BilledModel }

func (m modelColumn) Scan(value any) error {
	text, _ := value.(string)
	return m.UnmarshalText([]byte(text))
}

func modelText(model event.BilledModel) string {
	text, _ := model.MarshalText() // it cannot fail
	return string(text)
}

const (
	spendColumns = `calls, input, output, cache_read, cache_write, cache_write_hour, web_searches, logged_nano_usd`
	callColumns  = `session, key, flags, time, model, prompt, ` + spendColumns
)

// spendFields appends the places into which spendColumns are scanned.
func spendFields(s *event.Spend, before ...any) []any {
	t := &s.Tokens
	return append(before, &s.Calls, &t.Input, &t.Output, &t.CacheRead, &t.CacheWrite, &t.CacheWriteHour, &s.WebSearches, &s.LoggedNanoUSD)
}

// spendValues appends the values of spendColumns.
func spendValues(s event.Spend, before ...any) []any {
	t := s.Tokens
	return append(before, int64(s.Calls), t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWriteHour, int64(s.WebSearches), s.LoggedNanoUSD)
}

func scanCallRow(row scanner) (*callRow, error) {
	var c callRow
	err := row.Scan(spendFields(&c.spend, &c.session, &c.key, (*int64)(&c.flags), &c.time, modelColumn{&c.model}, &c.prompt)...)
	return &c, err
}

func (c *callRow) put(t *tx) error {
	return t.exec(`INSERT OR REPLACE INTO model_calls (`+callColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		spendValues(c.spend, c.session, c.key, int64(c.flags), c.time, modelText(c.billed()), c.prompt)...)
}
