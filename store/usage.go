package store

import (
	"cmp"
	"context"
	"time"

	"reins/internal/event"
)

// UsageFilter narrows usage. Zero fields do not.
type UsageFilter struct {
	Agent   event.Agent
	Session event.SessionKey
	// Own keeps this machine's sessions, and Host those of another.
	Own  bool
	Host event.Host
	// Since is inclusive and Until exclusive.
	Since, Until time.Time
}

// UsageSlice is what one session spent on one model in one quarter of an hour. Every time zone's
// days and hours are made of whole quarters.
type UsageSlice struct {
	Session event.SessionKey
	Host    event.Host
	// Repository is empty outside git.
	Cwd, Repository string
	Start           time.Time
	Model           event.BilledModel
	Spend           event.Spend
}

const (
	ownedCall      = `c.flags & 1 = 0`
	sumsOfSpending = `SELECT s.agent, s.name, s.host, s.cwd, s.repository, c.time, c.model, ` + spendColumns + `
		FROM sessions s CROSS JOIN spending c ON c.session = s.id`
	// sumsOfCalls is slower, and is for a range that starts or ends within a quarter.
	sumsOfCalls = `SELECT s.agent, s.name, s.host, s.cwd, s.repository, c.time / 900000 * 900000 AS start, c.model, sum(c.calls), sum(c.input), sum(c.output),
			sum(c.cache_read), sum(c.cache_write), sum(c.cache_write_hour), sum(c.web_searches), sum(c.logged_nano_usd)
		FROM sessions s CROSS JOIN model_calls c ON c.session = s.id`
)

// Usage returns spend, with each model call counted once, in the session that owns it.
func (s Spending) Usage(ctx context.Context, filter UsageFilter) ([]UsageSlice, error) {
	where, source, grouping := filter.conditions(), sumsOfSpending, ""
	if toMillis(filter.Since)%quarterMillis != 0 || toMillis(filter.Until)%quarterMillis != 0 {
		where.addIf(true, ownedCall)
		source, grouping = sumsOfCalls, ` GROUP BY s.id, start, c.model`
	}
	return collect(ctx, s.db, func(row scanner) (UsageSlice, error) {
		var u UsageSlice
		var start int64
		err := row.Scan(spendFields(&u.Spend, &u.Session.Agent, &u.Session.ID, &u.Host, &u.Cwd, &u.Repository, &start, modelColumn{&u.Model})...)
		u.Start = time.UnixMilli(start).UTC()
		return u, err
	}, source+where.String()+grouping, where.args...)
}

func (f UsageFilter) conditions() conditions {
	var where conditions
	where.addIf(f.Agent != "", `+s.agent = ?`, f.Agent)
	where.addIf(!f.Session.IsZero(), `s.name = ? AND s.agent = ?`, f.Session.ID, f.Session.Agent)
	where.addIf(f.Own || f.Host != "", `+s.host = ?`, f.Host)
	// A call can be logged a little after its session's last event.
	where.addIf(!f.Since.IsZero(), `s.updated_at >= ? AND c.time >= ?`, toMillis(f.Since.Add(-24*time.Hour)), toMillis(f.Since))
	where.addIf(!f.Until.IsZero(), `c.time < ?`, toMillis(f.Until))
	return where
}

// ModelCall is one model call of a session.
type ModelCall struct {
	Time  time.Time
	Model event.BilledModel
	Spend event.Spend
	// Context is the size of the session's context at the call. It is zero for a call beside it, such as an advisor's.
	Context int64
}

// ModelCalls returns the calls that the filter passes, oldest first.
func (s Spending) ModelCalls(ctx context.Context, filter UsageFilter) ([]ModelCall, error) {
	where := filter.conditions()
	where.addIf(true, ownedCall)
	return collect(ctx, s.db, func(row scanner) (ModelCall, error) {
		call, err := scanCallRow(row)
		found := ModelCall{Time: fromMillis(call.time), Model: call.model, Spend: call.spend}
		if !call.flags.has(flagSidechain) {
			found.Context = cmp.Or(call.prompt, call.spend.Tokens.Prompt())
		}
		return found, err
	}, `SELECT `+callColumns+` FROM sessions s CROSS JOIN model_calls c ON c.session = s.id`+where.String()+` ORDER BY c.time, c.key`,
		where.args...)
}
