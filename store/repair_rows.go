package store

import (
	"database/sql"
	"math"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"
)

// tableSalvage copies the rows of one table that can still be reached.
type tableSalvage struct {
	source        *sql.DB
	table         string
	columns       string
	width         int
	withoutRowID  bool
	keyDescending string

	copied  int
	damaged bool
	// lastRow is the row id last read; failed is why the new archive could not be written.
	lastRow int64
	failed  error
}

func (r *tableSalvage) run(t *tx) error {
	from := ` FROM "` + r.table + `" NOT INDEXED `
	if r.withoutRowID {
		if !r.copy(t, `SELECT 0, `+r.columns+from) {
			r.copy(t, `SELECT 0, `+r.columns+from+`ORDER BY `+r.keyDescending)
		}
		return r.failed
	}
	// A search by row id goes round a broken page. No page holds more rows than this.
	const rowsInPage = 2000
	selectRows := `SELECT rowid, ` + r.columns + from
	for next, misses := int64(0), 0; r.failed == nil && !r.copy(t, selectRows+`WHERE rowid >= ? ORDER BY rowid`, next); {
		misses++
		switch {
		case r.lastRow >= next:
			next, misses = r.lastRow+1, 0
		case misses < rowsInPage:
			next++
		case next < math.MaxInt32:
			next += int64(misses-rowsInPage+1) * rowsInPage
		default:
			return r.failed
		}
	}
	if r.damaged {
		r.copy(t, selectRows+`ORDER BY rowid DESC`)
	}
	return r.failed
}

// copy reports whether the query ran to its end.
func (r *tableSalvage) copy(t *tx, query string, args ...any) bool {
	values, targets := make([]any, r.width), []any{&r.lastRow}
	for i := range values {
		targets = append(targets, &values[i])
	}
	insert := `INSERT OR IGNORE INTO "` + r.table + `" (` + r.columns + `) VALUES (?` + strings.Repeat(", ?", r.width-1) + `)`
	err := eachRow(t.ctx, r.source, func(row scanner) error {
		if err := row.Scan(targets...); err != nil {
			return err
		}
		switch inserted, err := t.affect(insert, values...); {
		case inserted:
			r.copied++
		case resultCode(err) == sqlite3.SQLITE_CONSTRAINT || resultCode(err) == sqlite3.SQLITE_MISMATCH:
			r.damaged = true
		default:
			r.failed = err
		}
		return r.failed
	}, query, args...)
	r.damaged = r.damaged || err != nil
	return err == nil
}
