package store

import (
	"maps"
	"slices"
)

// New records can change which of two sessions precedes, and so who owns what they share. The table
// overlaps has the pairs whose order has decided an owner. Every copy is paired with some session that
// has a better claim to it, so only a session in a pair whose order has turned can become the owner.
// A family of forks thus needs about one pair for each fork, and not one for each two.

type overlap struct{ first, second int64 }

func (d *derivation) noteOverlap(a, b *sessionRow) {
	if b.precedes(a) {
		a, b = b, a
	}
	d.overlaps[overlap{a.id, b.id}] = true
}

func (d *derivation) saveOverlaps() error {
	for pair := range d.overlaps {
		if err := d.exec(`INSERT OR IGNORE INTO overlaps (first, second) VALUES (?, ?)`, pair.first, pair.second); err != nil {
			return err
		}
	}
	clear(d.overlaps)
	return nil
}

// reorderOverlaps chooses owners again for the pairs whose order has turned.
func (d *derivation) reorderOverlaps() error {
	pairs, err := collect(d.ctx, d, func(row scanner) (pair overlap, _ error) {
		err := row.Scan(&pair.first, &pair.second)
		return pair, err
	}, `SELECT first, second FROM overlaps
		WHERE first IN (SELECT value FROM json_each(?1)) OR second IN (SELECT value FROM json_each(?1))`,
		idList(slices.Collect(maps.Keys(d.sessions))))
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		if err := d.reorder(pair); err != nil {
			return err
		}
	}
	return nil
}

func (d *derivation) reorder(pair overlap) error {
	first, err := d.session(pair.first)
	if err != nil {
		return err
	}
	second, err := d.session(pair.second)
	if err != nil || first.precedes(second) {
		return err
	}
	if err := d.exec(`DELETE FROM overlaps WHERE first = ? AND second = ?`, pair.first, pair.second); err != nil {
		return err
	}
	d.noteOverlap(first, second)
	keysOfBoth := func(table string) ([]int64, error) {
		return collect(d.ctx, d, scanValue[int64], `SELECT key FROM `+table+` own WHERE session = ?1 AND EXISTS (
			SELECT 1 FROM `+table+` WHERE key = own.key AND `+copyIn+` IN (0, ?2) AND +session = ?2)`, pair.second, pair.first)
	}
	events, err := keysOfBoth("events")
	if err != nil {
		return err
	}
	calls, err := keysOfBoth("model_calls")
	if err != nil {
		return err
	}
	return d.settleKeys(events, calls, &holders{pair.first, pair.second})
}
