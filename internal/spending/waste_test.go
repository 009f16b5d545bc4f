package spending

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"reins/internal/archivetest"
	"reins/internal/price"
	"reins/store"
)

// log writes Claude Code's lines, a second apart, for a model whose million tokens cost $20 to cache and $1 to read.
type log struct {
	lines []byte
	now   time.Time
	calls int
}

func newLog() *log { return &log{now: time.Date(2026, time.March, 2, 10, 0, 0, 0, time.UTC)} }

func (l *log) add(kind, message string) {
	l.now = l.now.Add(time.Second)
	l.lines = fmt.Appendf(l.lines, `{"type":%q,"uuid":"u%d","timestamp":%q,"cwd":"/shop","message":%s}`+"\n", kind, len(l.lines), l.now.Format(time.RFC3339), message)
}

func (l *log) prompt(after time.Duration) {
	l.now = l.now.Add(after)
	l.add("user", `{"role":"user","content":"Carry on"}`)
}

// call is a model call that runs a command. Its tokens are in thousands.
func (l *log) call(read, written int, command, result string, failed bool) {
	l.calls++
	l.add("assistant", fmt.Sprintf(`{"id":"msg_%d","model":"m","usage":{"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d},`+
		`"content":[{"type":"tool_use","id":"toolu_%[1]d","name":"Bash","input":{"command":%[4]q}}]}`, l.calls, read*1000, written*1000, command))
	l.add("user", fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_%d","content":%q,"is_error":%t}]}`, l.calls, result, failed))
}

func (l *log) waste(t *testing.T, filter store.UsageFilter) Waste {
	m := archivetest.New(t)
	m.Write(".claude/projects/shop/aaaa1111-0000-4000-8000-000000000001.jsonl", l.lines)
	m.CatchUp()
	prices := price.New(map[string]price.Model{"m": {Input: new(10.0), Output: new(50.0), CacheRead: new(1.0), CacheWrite: new(20.0)}})
	w, err := In(m.Store, prices).Waste(t.Context(), filter, nil)
	archivetest.Must(t, err)
	return w
}

func TestNoDollarIsCountedTwice(t *testing.T) {
	l := newLog()
	l.prompt(0)
	l.call(0, 100, "cat big.log", strings.Repeat("log ", 15_000), false)
	l.call(100, 15, "make", "cannot find package ledger, after 12 ms", true)  // 10k too many are written: $0.20
	l.call(115, 0, "make -B", "cannot find package ledger, after 7 ms", true) // and read: $0.01
	l.now = l.now.Add(10 * time.Minute)
	paused := l.now
	l.call(0, 115, "ls", "ok", false) // all three at once: $2.185 for the cache, and the last $0.115 for the failure
	l.call(115, 0, "ls", "ok", false) // $0.01
	l.prompt(time.Hour)
	l.call(0, 20, "ls", "ok", false) // a compaction has left a new context
	l.call(20, 0, "ls", "ok", false)

	w := l.waste(t, store.UsageFilter{})

	if _, total := w.Sum(); total.Wasted != (Wasted{2.52, 2.185, 0.115, 0.22}) || w.Sessions[0].Wasted != total.Wasted {
		t.Errorf("the total is %+v, and the session has %+v", total.Wasted, w.Sessions[0].Wasted)
	}
	var found []string
	for _, f := range w.Sessions[0].Findings {
		found = append(found, fmt.Sprintf("#%d $%v %s", f.Seq, f.USD, f.Text))
	}
	archivetest.WantSame(t, found, []string{"#7 $2.185 115k tokens paid for again after a pause of 10m",
		"#3 $0.22 15k tokens of output, carried through 4 calls: Bash cat big.log",
		"#5 $0.115 failed 2 times in the same way: Bash: cannot find package ledger, after 12 ms"})

	if groups, _ := l.waste(t, store.UsageFilter{Until: paused}).Sum(Day, Model); len(groups) != 1 || groups[0].Wasted != (Wasted{USD: 0.21, OversizedOutputUSD: 0.21}) ||
		!slices.Contains(groups[0].Values, "m") {
		t.Errorf("before the pause: %+v", groups)
	}
}

func TestOrdinaryWorkIsNoWaste(t *testing.T) {
	l := newLog()
	l.prompt(0)
	l.call(0, 100, "grep one", "Exit code 1", true)
	l.call(100, 1, "grep other", "Exit code 1", true)
	l.call(101, 1, "make", "cannot find package ledger in any folder", true)
	l.call(0, 103, "cat big.log", strings.Repeat("log ", 15_000), false) // the cache was lost with no pause
	l.call(103, 1, "ls", "ok", false)                                    // the model was given only the start of the output
	l.prompt(20 * time.Minute)
	l.call(104, 1, "make", "cannot find package ledger in any folder", true) // the cache outlived the pause, and the turn is new
	l.call(105, 1, "ls", "ok", false)

	if w := l.waste(t, store.UsageFilter{}); len(w.spent) == 0 || len(w.Sessions) > 0 {
		t.Errorf("of %d slices, these were wasted: %+v", len(w.spent), w.Sessions)
	}
}

func TestWhichFailuresAreRepeats(t *testing.T) {
	// # stands for the number of the round.
	for _, c := range []struct {
		command, printed string
		exitFailed, want bool
	}{
		{"pytest | tail -#", "FAILED test_a.py::test_x - assert 1\n1 failed in 0.#s", false, true},
		{"pytest test_#.py", "FAILED test_#.py::test_case_# - assert # == 0", true, false},
		{"pytest | tail", "5 passed in 0.#s", false, false},
		{"make lint", "$ biome check --error-on-warnings\nfile#.ts has an unused import", true, false},
	} {
		l := newLog()
		l.prompt(0)
		for round := range 4 {
			numbered := strings.NewReplacer("#", fmt.Sprint(round))
			l.call(100, 0, numbered.Replace(c.command), numbered.Replace(c.printed), c.exitFailed)
		}
		if w := l.waste(t, store.UsageFilter{}); len(w.Sessions) > 0 != c.want {
			t.Errorf("%+v wasted %+v", c, w.Sessions)
		}
	}
}
