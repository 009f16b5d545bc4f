package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reins/store/segment"
)

// randomText has words that are in every text, words that are rare, and now and then one so often
// that its positions fill several leaves.
func randomText(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(40) {
		fmt.Fprintf(&text, "%s%d ", []string{"w", "c++", "é", "§k", strings.Repeat("long", 15)}[random.IntN(5)], random.IntN(1<<random.IntN(14)))
	}
	if random.IntN(500) == 0 {
		text.WriteString(strings.Repeat("again w0 ", 6000))
	}
	return text.String() + "every"
}

// The twin table gets the same changes as plain statements, so FTS5 itself says what is right.
func TestSegmentsGiveTheIndexThatInsertsGive(t *testing.T) {
	t.Parallel()
	for index, detail := range map[textIndex]string{wordIndex: "none", proseIndex: "full"} {
		s, err := Open(t.Context(), filepath.Join(t.TempDir(), "reins.db"), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		write := func(change func(*tx) error) {
			t.Helper()
			if err := s.writeWith(t.Context(), killSafe, change); err != nil {
				t.Fatalf("%s: %v", index, err)
			}
		}
		write(func(t *tx) error {
			return t.script(fmt.Sprintf(`CREATE VIRTUAL TABLE twin USING fts5 (text, content = '', contentless_delete = 1, detail = %s,
				tokenize = "ascii tokenchars '+#'"); CREATE VIRTUAL TABLE want USING fts5vocab (twin, 'instance');
				CREATE VIRTUAL TABLE got USING fts5vocab (%s, 'instance')`, detail, index))
		})
		random := rand.New(rand.NewPCG(1, 2))
		var ids []int64
		for _, count := range slices.Concat([]int{2500}, slices.Repeat([]int{1, 2, 30}, 25), []int{300}) {
			var changed []int64
			for range count {
				ids = append(ids, 1+random.Int64N(1<<random.IntN(63)))
				changed = append(changed, ids[len(ids)-1], ids[random.IntN(len(ids))])
			}
			changed = distinct(changed)
			write(func(t *tx) error {
				errs := []error{t.exec(`DELETE FROM `+string(index)+` WHERE rowid IN (SELECT value FROM json_each(?))`, idList(changed)),
					t.exec(`DELETE FROM twin WHERE rowid IN (SELECT value FROM json_each(?))`, idList(changed))}
				var documents []segment.Document
				for _, id := range changed[len(changed)/5:] {
					text := randomText(random)
					documents = append(documents, segment.Document{ID: id, Texts: [2]string{text}})
					errs = append(errs, t.exec(`INSERT INTO twin (rowid, text) VALUES (?, ?)`, id, text))
				}
				return errors.Join(append(errs, index.add(t, documents))...)
			})
		}
		for _, statement := range []string{
			`SELECT concat_ws(' ', term, doc, "offset") FROM %[2]s`,
			`SELECT rowid FROM %[1]s('every AND "w1"*') ORDER BY rowid DESC`,
			`SELECT rowid FROM %[1]s('"é1" NOT w0') WHERE rowid > 1 << 40`,
			`SELECT count(*) FROM (SELECT DISTINCT term FROM want) CROSS JOIN %[1]s('"' || term || '"')`,
		} {
			got, err := collect(t.Context(), s.db, scanValue[string], fmt.Sprintf(statement, index, "got"))
			want, twinErr := collect(t.Context(), s.db, scanValue[string], fmt.Sprintf(statement, "twin", "want"))
			if err != nil || twinErr != nil || len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s: %s gives %d rows that differ from the twin's %d: %v, %v", index, statement, len(got), len(want), err, twinErr)
			}
		}
		segments, err := scanValue[int](s.db.QueryRowContext(t.Context(), `SELECT count(DISTINCT segid) FROM `+string(index)+`_idx`))
		if err := errors.Join(err, s.Health.Check(t.Context())); err != nil || segments > 40 {
			t.Errorf("%s has %d segments: %v", index, segments, err)
		}
	}
}
