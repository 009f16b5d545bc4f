package bench

import (
	"database/sql"
	"os/exec"
	"slices"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

// BenchmarkFind also reports processor time, which a busy machine changes far less than the time taken.
func BenchmarkFind(b *testing.B) {
	eachSize(b, func(b *testing.B, l *logs) {
		Must(b, l.reins("index")().Run())
		for _, query := range []struct{ name, text string }{
			{"rare", rareWord},
			{"typo", "xylocrap"},
			{"common", "why did the test of the file fail after the change to " + rareWord + " " + loggen.CommonWord},
		} {
			b.Run(query.name, func(b *testing.B) {
				var runs []*exec.Cmd
				took := median(b, 11, func() *exec.Cmd {
					runs = append(runs, l.reins("find", query.text)())
					return runs[len(runs)-1]
				})
				var used []time.Duration
				for _, run := range runs {
					used = append(used, run.ProcessState.UserTime()+run.ProcessState.SystemTime())
				}
				slices.Sort(used)
				report(b, map[string]float64{"find-ms": millis(took), "processor-ms": millis(used[len(used)/2]), "index-share": proseShare(b, l)})
			})
		}
	}, 2e9)
}

// proseShare returns how much the index of prose adds to the rest of the archive.
func proseShare(b *testing.B, l *logs) (share float64) {
	db, err := sql.Open("sqlite", l.archive)
	Must(b, err)
	defer db.Close()
	Must(b, db.QueryRow(`SELECT total(pgsize) FILTER (WHERE name LIKE 'prose%') / total(pgsize) FILTER (WHERE name NOT LIKE 'prose%')
		FROM dbstat WHERE aggregate = TRUE`).Scan(&share))
	return share
}
