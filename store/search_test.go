package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
	"reins/store/query"
)

func TestSearch(t *testing.T) {
	t.Parallel()
	const (
		open    = "Open src/main.go, don't guess"
		reverse = "go to the main src folder"
		chinese = "修复了dbPool数据库连接"
		command = "command: g++ --force http://x/y"
		failure = "connection refused -> \"retry\""
		english = "C++ is refused a connection"
		plainC  = "plain C in a café"
	)
	m, first, second := New(t), NewLog(1), NewLog(2)
	m.Append(first, first.Prompt(open), first.Thinking(reverse), first.Reply(chinese))
	m.Append(second, second.Tool("Bash", map[string]string{"command": strings.TrimPrefix(command, "command: ")}, failure, true),
		second.Reply(english), second.Reply(plainC))
	m.CatchUp()
	for search, want := range map[string][]string{
		"MAIN":                           {reverse, open},
		"src/main.go":                    {open},
		"don't":                          {open},
		"connection refused":             {english, failure},
		`"connection refused"`:           {failure},
		`refused -"connection refused"`:  {english},
		`"connection ref"*`:              {failure},
		"conn* -retry":                   {english},
		"guess OR folder OR cafe":        {plainC, reverse, open},
		`main guess OR "the main"`:       {reverse, open},
		"C++":                            {english},
		"--force":                        {command},
		"http://x":                       {command},
		`"`:                              {failure},
		"->":                             {failure},
		"guess OR ->":                    {failure, open},
		"数据库":                            {chinese},
		"库数据":                            nil,
		"dbpool":                         {chinese},
		"NEAR(a b) AND NOT {x}: ^y":      nil,
		"main kind:thinking":             {reverse},
		"main -kind:thinking":            {open},
		"tool:bash":                      {failure, command},
		"is:error":                       {failure},
		"-refused -main -tool:Bash":      {plainC, chinese},
		"refused agent:claude":           {english, failure},
		"refused agent:codex":            nil,
		"kind:reply project:project-1":   {chinese},
		"kind:reply project:/work/proj":  nil,
		"kind:reply since:2026-03-03":    {plainC, english},
		"kind:reply until:2026-03-02":    {chinese},
		"kind:reply since:29d":           {plainC, english},
		"kind:reply session:" + first.ID: {chinese},
	} {
		if got := m.Find(search); !slices.Equal(got, want) {
			t.Errorf("%s found %q, want %q", search, got, want)
		}
	}

	pattern, err := query.ParseRegex(`ai?n\.g kind:prompt`, time.Now())
	Must(t, err)
	if hits, err := m.Index.Search(t.Context(), pattern, store.SearchOptions{}); err != nil || len(hits) != 1 || hits[0].Text != open {
		t.Errorf("the pattern found %v, %v", hits, err)
	}
}

func TestBestFirstAndPaging(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	m.Append(log, log.Reply("flaky flaky test"), log.Reply("flaky "+log.Text(3000)), log.Reply(log.Text(500)+" flaky"))
	m.CatchUp()
	seqs := func(options store.SearchOptions) (seqs []int, last store.Position) {
		hits, err := m.Index.Search(t.Context(), m.Query("flaky"), options)
		Must(t, err)
		for _, hit := range hits {
			seqs, last = append(seqs, hit.Seq), hit.Position
		}
		return seqs, last
	}
	best, _ := seqs(store.SearchOptions{Best: true, Limit: 2})
	page, last := seqs(store.SearchOptions{Limit: 2})
	rest, _ := seqs(store.SearchOptions{Limit: 2, After: last})
	if got := fmt.Sprint(best, page, rest); got != "[1 3] [3 2] [1]" {
		t.Errorf("best, first page and second page are %s", got)
	}
}

// Events of one instant take ids that belong to later ones, which a time range must not go by.
func TestTimeRangesAreExactWhenEventsCrowd(t *testing.T) {
	t.Parallel()
	m := New(t)
	crowd := strings.Repeat(`{"time":"2026-03-01T23:59:59.900Z","msg":"crowd"}`+"\n", 50)
	_, err := m.Tailer.Remember(t.Context(), m.Write("a.log", []byte(crowd)), m.Write("b.log", []byte(crowd)))
	Must(t, err)
	m.CatchUp()
	if before, after := len(m.Find("crowd until:2026-03-01")), len(m.Find("crowd since:2026-03-02")); before != 100 || after != 0 {
		t.Errorf("%d hits on the day and %d after it", before, after)
	}
}

func TestManySessionsNarrowASearchAsFewDo(t *testing.T) {
	t.Parallel()
	m := New(t)
	var within []event.SessionKey
	for seed := range 70 {
		log := NewLog(seed)
		m.Append(log, log.Prompt("hello"))
		within = append(within, Key(log))
	}
	m.CatchUp()
	for _, count := range []int{3, 68} {
		if hits, err := m.Index.Search(t.Context(), m.Query("hello"), store.SearchOptions{Within: within[:count]}); err != nil || len(hits) != count {
			t.Errorf("%d hits in %d sessions: %v", len(hits), count, err)
		}
	}
}

func FuzzSearch(f *testing.F) {
	const text = "Open src/main.go: C++ \"数据库\" -> AND done"
	m, log := New(f), NewLog(1)
	m.Append(log, log.Prompt(text))
	m.CatchUp()
	f.Add(`src/main* OR "数据" -x (AND) ->`)
	f.Add(strings.Repeat("a.", query.MaxLength/2))
	f.Add(strings.Repeat("-a ", query.MaxLength/3))
	f.Fuzz(func(t *testing.T, input string) {
		q, err := query.Parse(strings.ReplaceAll(input, ":", " "), time.Now())
		if err != nil {
			t.Skip()
		}
		if hits, err := m.Index.Search(t.Context(), q, store.SearchOptions{}); err != nil || (len(hits) == 1) != q.Matches(text) {
			t.Errorf("the index gave %d hits and %v, and the text matches: %v", len(hits), err, q.Matches(text))
		}
	})
}
