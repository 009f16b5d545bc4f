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
	stored, err := d.callsWithKeys(keys, &holders{session.id})
	if err != nil {
		return err
	}
	owned := map[int64]*callRow{}
	for _, call := range stored {
		if call.session != session.id {
			owned[call.key] = call
		}
	}
	for _, call := range stored {
		if call.session != session.id {
			continue
		}
		session.charge(call, -1)
		before := *call
		call.absorb(seen[call.key])
		if call.spend != before.spend || call.flags != before.flags {
			d.contestedCalls = append(d.contestedCalls, call.key)
		}
		seen[call.key] = call
		delete(owned, call.key)
	}
	var rivals []*callRow
	for _, key := range keys {
		call := seen[key]
		session.charge(call, +1)
		if err := call.put(d.tx); err != nil {
			return err
		}
		if owner, shared := owned[key]; shared {
			rivals = append(rivals, owner, call)
			if err := d.contestIfLarger(call, owner); err != nil {
				return err
			}
		}
	}
	return d.settleCalls(rivals)
}

// contestIfLarger has all copies of a call looked at, unless its owner's row is known to have the largest usage.
func (d *derivation) contestIfLarger(call, owner *callRow) error {
	session, err := d.session(owner.session)
	if err == nil && (d.isOutdated(session) || owner.raisedTo(call.spend) != owner.spend) {
		d.contestedCalls = append(d.contestedCalls, call.key)
	}
	return err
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
