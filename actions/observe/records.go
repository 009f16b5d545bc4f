package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"reins/internal/event"
	"reins/store"
)

// The archive keeps a record for every session that was ever seen running. An observer holds only the
// latest, so that no command gets slower with the years, and a running process is always among those.
const latestRecords = 1000

func decodeRecord(p store.Process) (Record, error) {
	r := Record{saved: p.ID}
	if err := json.Unmarshal(p.Facts, &r); err != nil {
		return r, fmt.Errorf("the journalled process of session %s: %w", p.Session.ID, err)
	}
	return r, nil
}

func (o *Observer) loadRecords(ctx context.Context) error {
	saved, err := o.store.Journal.Processes(ctx, o.lastRecord, o.mostRecords)
	if err != nil || len(saved) == 0 {
		return err
	}
	records := map[event.SessionKey]Record{}
	maps.Copy(records, o.records)
	for _, p := range saved {
		r, err := decodeRecord(p)
		if err != nil {
			return err
		}
		records[p.Session] = r
		if r.Pinned && !slices.Contains(o.pinned, p.Session) {
			o.pinned = append(o.pinned, p.Session)
		}
	}
	if len(records) >= o.mostRecords {
		o.dropOldest(ctx, records)
	}
	o.records, o.lastRecord = records, saved[len(saved)-1].ID
	return nil
}

func (o *Observer) dropOldest(ctx context.Context, records map[event.SessionKey]Record) {
	keys := slices.SortedFunc(maps.Keys(records), func(a, b event.SessionKey) int { return cmp.Compare(records[a].saved, records[b].saved) })
	tooMany := len(keys) - o.mostRecords
	o.recordsFrom = records[keys[tooMany]].SeenAt
	for _, key := range keys[:tooMany] {
		if r := records[key]; o.peeking || r.Left || !r.Process.Alive() {
			delete(records, key)
		} else {
			_ = o.store.Journal.RenewProcess(ctx, key) // the next record that is saved tries again
		}
	}
}

// archivedRecord reads one of any age, or gives the zero value.
func (o *Observer) archivedRecord(ctx context.Context, key event.SessionKey) (Record, error) {
	p, found, err := o.store.Journal.Process(ctx, key)
	if err != nil || !found {
		return Record{}, err
	}
	return decodeRecord(p)
}

// WithRecord returns the snapshot with a session's record in it, however long ago the session ran.
func (o *Observer) WithRecord(ctx context.Context, now *Snapshot, key event.SessionKey) (*Snapshot, error) {
	if _, held := now.records[key]; held || now.recordsFrom.IsZero() {
		return now, nil
	}
	r, err := o.archivedRecord(ctx, key)
	if err != nil || r.saved == 0 {
		return now, err
	}
	wider := *now
	wider.records = maps.Clone(now.records)
	wider.records[key] = r
	return &wider, nil
}

// amend changes a record as it is now, since another reins may have changed it after this look began.
func (o *Observer) amend(ctx context.Context, key event.SessionKey, change func(*Record)) error {
	r, err := o.archivedRecord(ctx, key)
	if err != nil {
		return err
	}
	change(&r)
	return errors.Join(o.SaveRecord(ctx, key, r), o.loadRecords(ctx))
}

// SaveRecord replaces what is journalled of a session's process.
func (o *Observer) SaveRecord(ctx context.Context, key event.SessionKey, r Record) error {
	facts, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return o.store.Journal.SaveProcess(ctx, key, facts)
}
