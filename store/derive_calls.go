package store

import (
	"cmp"

	"reins/internal/event"
)

// applyCalls counts each model call once in its session, at the largest that was seen.
func (d *derivation) applyCalls(session *sessionRow, sightings []*callRow) error {
	if len(sightings) == 0 {
		return nil
	}
	var keys []int64
	seen := map[int64]*callRow{}
	for _, sighting := range sightings {
		if call, ok := seen[sighting.key]; ok {
			call.absorb(sighting)
			continue
		}
		call := *sighting
		call.session = session.id
		keys, seen[call.key] = append(keys, call.key), &call
	}
	stored, err := d.callsWithKeys(keys)
	if err != nil {
		return err
	}
	sharers := map[int64]bool{}
	for _, call := range stored {
		if call.session != session.id {
			sharers[call.session] = true
			d.contestedCalls = append(d.contestedCalls, call.key)
			continue
		}
		session.charge(call, -1)
		call.absorb(seen[call.key])
		seen[call.key] = call
	}
	for _, key := range keys {
		session.charge(seen[key], +1)
		if err := seen[key].put(d.tx); err != nil {
			return err
		}
	}
	return d.noteOverlaps(session, sharers)
}

func (d *derivation) callsWithKeys(keys []int64) ([]*callRow, error) {
	return collect(d.ctx, d, scanCallRow,
		`SELECT `+callColumns+` FROM model_calls WHERE key IN (SELECT value FROM json_each(?))`, idList(keys))
}

func (c *callRow) absorb(later *callRow) {
	c.spend = c.spend.Max(later.spend)
	c.model = event.BilledModel{Name: cmp.Or(later.model.Name, c.model.Name), Tier: cmp.Or(later.model.Tier, c.model.Tier),
		USOnly: later.model.USOnly || c.model.USOnly}
	c.prompt = max(c.prompt, later.prompt)
	if c.spend.Calls > 1 {
		c.prompt = 0
	}
	c.flags = c.flags.with(flagMarked, c.flags.has(flagMarked) && later.flags.has(flagMarked))
}
