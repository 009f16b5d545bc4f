package store

import (
	"cmp"
	"fmt"
	"slices"

	"reins/store/segment"
)

// textIndex names an FTS5 table.
type textIndex string

const (
	wordIndex  textIndex = "words"
	proseIndex textIndex = "prose"
)

// add writes documents that the index does not have as one segment.
func (index textIndex) add(t *tx, documents []segment.Document) error {
	slices.SortFunc(documents, func(a, b segment.Document) int { return cmp.Compare(a.ID, b.ID) })
	leaves, name := segment.Leaves(documents, index == proseIndex), string(index)
	if len(leaves) == 0 {
		return nil
	}
	// This has FTS5 write out its deletions and drop its copy of the list of segments.
	if err := index.merge(t, 0); err != nil {
		return err
	}
	record, err := scanValue[[]byte](t.queryRow(`SELECT block FROM `+name+`_data WHERE id = ?`, segment.StructureID))
	if err != nil {
		return err
	}
	var place segment.Place
	structure, err := segment.ParseStructure(record)
	if err == nil {
		place, err = structure.Add(len(leaves), len(documents))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if err := index.insertLeaves(t, place, leaves); err != nil {
		return err
	}
	ids := make([]int64, len(documents))
	for i, document := range documents {
		ids[i] = document.ID
	}
	if err := t.exec(`INSERT OR REPLACE INTO `+name+`_docsize (id, sz, origin) SELECT value, x'00', ? FROM json_each(?)`,
		place.Origin, idList(ids)); err != nil {
		return err
	}
	if err := t.exec(`UPDATE `+name+`_data SET block = ? WHERE id = ?`, structure.Record(), segment.StructureID); err != nil {
		return err
	}
	if work := structure.MergeWork(len(leaves)); work > 0 {
		return index.merge(t, work)
	}
	return nil
}

func (index textIndex) insertLeaves(t *tx, place segment.Place, leaves []segment.Leaf) error {
	for i, leaf := range leaves {
		err := t.exec(`INSERT OR REPLACE INTO `+string(index)+`_data (id, block) VALUES (?, ?)`, place.LeafID(i), leaf.Data)
		if err == nil && leaf.Key != nil {
			err = t.exec(`INSERT INTO `+string(index)+`_idx (segid, term, pgno) VALUES (?, ?, ?)`, place.ID, leaf.Key, segment.LeafNumber(i))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (index textIndex) merge(t *tx, leaves int) error {
	return t.exec(fmt.Sprintf(`INSERT INTO %s (%[1]s, rank) VALUES ('merge', ?)`, index), leaves)
}
