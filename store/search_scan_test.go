package store_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/store"
	"reins/store/query"
	"reins/test/need"
)

// wantPlainScan compares each pattern's hits with what package regexp finds in the text of every event.
func wantPlainScan(t *testing.T, m *Machine, patterns ...string) {
	t.Helper()
	all, err := m.Index.Search(t.Context(), query.Query{}, store.SearchOptions{})
	Must(t, err)
	for _, pattern := range patterns {
		q, err := query.ParseRegex(pattern, time.Now())
		Must(t, err)
		want := slices.DeleteFunc(slices.Clone(all), func(hit store.Hit) bool { return !q.Pattern.MatchString(hit.Text) })
		got, err := m.Index.Search(t.Context(), q, store.SearchOptions{})
		Must(t, err)
		if len(want) == 0 || !slices.EqualFunc(got, want, func(a, b store.Hit) bool { return a.Position == b.Position && a.Text == b.Text }) {
			t.Errorf("%s has %d hits, and a plain scan %d", pattern, len(got), len(want))
		}
	}
}

func TestRegexFindsWhatAPlainScanFinds(t *testing.T) {
	t.Parallel()
	m, old := New(t), NewLog(1)
	m.Append(old, old.Prompt("error xTS2339: Property <é> \"quoted\"\ttab"), old.Reply("\x1b[31mredword\x1b[0m 123-45-6789xy"),
		old.Reply(strings.Repeat("q", 80)+"buried"), old.Reply(strings.Repeat("across blocks ", 50_000)+"{{{}}}"),
		old.Tool("Bash", map[string]string{"command": "c++ main.cc"}, "修复了数据库", false))
	for range 6 { // each commit makes a segment of the index
		m.CatchUp()
		for range 20 {
			m.Append(old, old.Turn())
		}
	}
	m.CatchUp()
	wantPlainScan(t, m, `TS[0-9]{4}: Prop`, `[0-9]{3}-[0-9]{2}-[0-9]{4}x`, `(?i)PROPERTY <É> "q`, `"\ttab$`, `1mredw`, `qburied`, `[{}]{6}`,
		`^command: c\+\+`, `数据|redword|no such thing`, `the`, `\b[a-z]{9}\b`, `e [a-z]+e `)
}

func TestRegexOnPublishedLogs(t *testing.T) {
	t.Parallel()
	m := Open(t, need.Corpus(t), filepath.Join(t.TempDir(), "reins.db"))
	m.CatchUp()
	wantPlainScan(t, m, `TS[0-9]{4}: Prop`, `\[3[0-9]m\w`, `\[image\]`, `Context compacted`, `ENOENT|panic:`, `sha512-\S+==`)
}
