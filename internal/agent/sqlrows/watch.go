package sqlrows

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"reins/internal/agent"
	"reins/internal/event"
)

// Watch is a way to find the sessions that may have changed.
type Watch struct {
	Table string
	// Session is the column that names a row's session.
	Session string
	// Columns is a select list over the table, called t. In a table that only grows it tells a row
	// from another that later takes its rowid.
	Columns string
	// Updated says that rows change in place. The Columns of every row are then compared, so the
	// table should have about one row a session.
	Updated bool
}

// Mark is how far a table has been seen.
type Mark struct {
	Rowid  int64  `json:"rowid,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Sums holds a checksum for each share of the sessions, which keeps a mark small.
	Sums map[uint8]uint64 `json:"sums,omitempty"`
}

// Checkpoint holds the mark of each table.
type Checkpoint map[string]Mark

// LoadCheckpoint returns the feed's checkpoint, which is empty at first.
func LoadCheckpoint(ctx context.Context, feed agent.Feed) (Checkpoint, error) {
	marks := Checkpoint{}
	saved, err := feed.Checkpoint(ctx)
	if err != nil || saved == "" {
		return marks, err
	}
	return marks, json.Unmarshal([]byte(saved), &marks)
}

// Save gives the feed the checkpoint, unless it has it already.
func (c Checkpoint) Save(ctx context.Context, feed agent.Feed) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if saved, err := feed.Checkpoint(ctx); err != nil || saved == string(text) {
		return err
	}
	return feed.SetCheckpoint(ctx, string(text))
}

// EachChanged calls read for every session that a watch has found changed since the last call that
// succeeded. It may also name sessions that have not changed, which their cursors then show.
func (db *DB) EachChanged(ctx context.Context, feed agent.Feed, watches []Watch, read func(session string) error) error {
	marks, err := LoadCheckpoint(ctx, feed)
	if err != nil {
		return err
	}
	changed := map[string]bool{}
	for _, watch := range watches {
		find := db.inserted
		if watch.Updated {
			find = db.updated
		}
		marks[watch.Table], err = find(ctx, watch, marks[watch.Table], changed)
		if err != nil {
			return err
		}
	}
	delete(changed, "")
	for _, session := range slices.Sorted(maps.Keys(changed)) {
		if err := read(session); err != nil {
			return err
		}
	}
	return marks.Save(ctx, feed)
}

// Session is what a source needs to bring one session up to date. C is the type of its cursor.
type Session[C any] struct {
	DB     *DB
	Schema Schema
	ID     string
	Out    *Writer[C]
}

// EachSession is [DB.EachChanged] with a writer that stands where the session was left.
func EachSession[C any](ctx context.Context, db *DB, schema Schema, feed agent.Feed, name event.Agent, watches []Watch, read func(Session[C]) error) error {
	return db.EachChanged(ctx, feed, watches, func(id string) error {
		out, err := Resume[C](ctx, feed, event.SessionKey{Agent: name, ID: id})
		if err != nil {
			return err
		}
		return read(Session[C]{db, schema, id, out})
	})
}

func (w Watch) from() string { return " FROM " + Quote(w.Table) + " t " }

// Span returns the rowid that the unseen rows of a growing table follow, and the mark of its last
// row. If the marked row is gone or is another, as after a deletion or in a replaced file, every
// row is unseen.
func (db *DB) Span(ctx context.Context, watch Watch, seen Mark) (after int64, end Mark, err error) {
	query := "SELECT t.rowid, " + watch.Columns + watch.from()
	last, err := db.One(ctx, query+"ORDER BY t.rowid DESC")
	if err != nil || last == nil {
		return Start, Mark{}, err
	}
	end = Mark{Rowid: last.Position(), Digest: last.Digest()}
	marked, err := db.One(ctx, query+"WHERE t.rowid = ?", seen.Rowid)
	if marked == nil || marked.Digest() != seen.Digest {
		return Start, end, err
	}
	return seen.Rowid, end, err
}

func (db *DB) inserted(ctx context.Context, watch Watch, seen Mark, changed map[string]bool) (Mark, error) {
	after, end, err := db.Span(ctx, watch, seen)
	if err != nil {
		return seen, err
	}
	return end, db.Pages(ctx, after, func(page []Row) error {
		for _, row := range page {
			changed[row.Text("session")] = true
		}
		return nil
	}, "SELECT t.rowid, t."+Quote(watch.Session)+" AS session"+watch.from()+"WHERE t.rowid > ?1 ORDER BY t.rowid")
}

func (db *DB) updated(ctx context.Context, watch Watch, seen Mark, changed map[string]bool) (Mark, error) {
	sums, shares := map[uint8]uint64{}, map[uint8][]string{}
	err := db.Pages(ctx, Start, func(page []Row) error {
		for _, row := range page {
			session := row.Text("session")
			share := uint8(xxhash.Sum64String(session))
			sums[share] += xxhash.Sum64(row[1:].appendJSON(nil))
			shares[share] = append(shares[share], session)
		}
		return nil
	}, "SELECT t.rowid, t."+Quote(watch.Session)+" AS session, "+watch.Columns+watch.from()+"WHERE t.rowid > ?1 ORDER BY t.rowid")
	for share, sessions := range shares {
		if sums[share] != seen.Sums[share] {
			for _, session := range sessions {
				changed[session] = true
			}
		}
	}
	return Mark{Sums: sums}, err
}
