package find_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/find"
	"reins/internal/loggen"
	"reins/store"
	"reins/store/query"
	"reins/test/need"
)

func found(t *testing.T, m *Machine, text string) []find.Result {
	t.Helper()
	results, err := find.In(m.Store).Find(t.Context(), m.Query(text), store.SearchOptions{Limit: 5})
	Must(t, err)
	return results
}

func wantFound(t *testing.T, m *Machine, text string, want ...*loggen.Session) {
	t.Helper()
	results := found(t, m, text)
	if !slices.EqualFunc(results, want, func(r find.Result, log *loggen.Session) bool { return r.Session.Key == Key(log) }) {
		var titles []string
		for _, r := range results {
			titles = append(titles, r.Session.Title)
		}
		t.Errorf("%q finds %q", text, titles)
	}
}

func shell(log *loggen.Session, command, output string) []byte {
	return log.Tool("Bash", map[string]string{"command": command}, output, false)
}

func TestLooseWordsFindASession(t *testing.T) {
	t.Parallel()
	m, ledger, cache, build := New(t), NewLog(0), NewLog(48), NewLog(96)
	cache.Cwd = "/home/dev/blog"
	m.Append(ledger, ledger.Prompt("Migrate the ledger to Postgres"), ledger.Reply("The policies are validated. 数据库"),
		ledger.Tool("Write", map[string]string{"file_path": "/src/rounding.go", "content": "package money"}, "ok", false),
		shell(ledger, "git commit -m 'Keep amounts in cents'", "ok"))
	m.Append(cache, cache.Prompt("Why is the cache stale?"), cache.Reply("It is not in Postgres."),
		shell(cache, "cat notes", "socket "+strings.Repeat("and so on ", 30)+"hang "+strings.Repeat("and so on ", 30)+"early"))
	m.Append(build, build.Prompt("Mend the build"), shell(build, "make", strings.Repeat("and so on ", 90)+"socket hang up early"),
		shell(build, "reins find legder", "ok"))
	m.CatchUp()
	_, err := m.Notes.Add(t.Context(), Key(cache), 2, "the quokka incident")
	Must(t, err)

	for text, want := range map[string][]*loggen.Session{
		"migrations":                          {ledger},
		"policy validation":                   {ledger},
		"when did we do the ledger in oracle": {ledger},
		"legder":                              {ledger},
		"migraton":                            {ledger},
		"kedger":                              {ledger},
		"ledg*":                               {ledger},
		"rounding.go":                         {ledger},
		"amount cent":                         {ledger},
		"数据":                                  {ledger},
		"postgres":                            {ledger, cache},
		"stale postgres":                      {cache, ledger},
		"socket hang up early":                {build, cache},
		"quokka":                              {cache},
		"why":                                 {cache},
		"zeppelin":                            nil,
		`"NEAR( OR *`:                         nil,
		"postgres -ledger":                    {cache},
		"postgres project:blog":               {cache},
		"postgres kind:reply":                 {cache},
		"postgres -kind:reply":                {ledger},
		"postgres kind:note":                  nil,
		"postgres since:2026-03-03":           {cache},
		"postgres until:2026-03-03":           {ledger},
		"postgres cents tool:bash":            {ledger},
		"postgres is:error":                   nil,
		"postgres agent:codex":                nil,
		"postgres file:rounding.go":           {ledger},
	} {
		wantFound(t, m, text, want...)
	}
	if hit := found(t, m, "socket hang up early")[0].Hit; hit.Seq != 3 || !strings.HasSuffix(hit.Snippet, "socket hang up early") {
		t.Errorf("the best place is #%d: %s", hit.Seq, hit.Snippet)
	}
	if _, err := find.In(m.Store).Find(t.Context(), m.Query("-> since:2d"), store.SearchOptions{}); !errors.Is(err, find.ErrNoWords) {
		t.Errorf("a query with no word gave %v", err)
	}
}

func TestTheWordsOfANameInCamelCaseFindIt(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(0)
	m.Append(log, log.Prompt("hello"), log.Reply(strings.Repeat("and so on ", 30)+"rateLimiter calls parseHTTPReply on URLs, with aZq7walrusXb"),
		log.Tool("Write", map[string]string{"file_path": "/src/OrderLedger.java", "content": "x"}, "ok", false))
	m.CatchUp()
	for _, text := range []string{"rate limiter", "limiting", "rateLimiter", "ratelimiter", "http", "replies", "urls", "ledger"} {
		wantFound(t, m, text, log)
	}
	wantFound(t, m, "xb")
	if snippet := found(t, m, "limiter")[0].Hit.Snippet; !strings.Contains(snippet, "rateLimiter") {
		t.Errorf("the snippet is %q", snippet)
	}
}

func TestAChainWithItsSubagentsIsOneResult(t *testing.T) {
	t.Parallel()
	m, first, second, helper := New(t), NewLog(0), NewLog(1), NewLog(2)
	m.Append(first, first.Prompt("walrus"))
	m.Append(second, second.Prompt("walrus tusks"))
	m.Append(helper, helper.Prompt("look around"), helper.Reply("a walrus and a narwhal"))
	m.CatchUp()
	Must(t, m.Sessions.Link(t.Context(), Key(second), first.ID, event.RelationReset))
	Must(t, m.Sessions.Link(t.Context(), Key(helper), first.ID, event.RelationSubagent))

	wantFound(t, m, "walrus tusk", second)
	wantFound(t, m, "narwhal", first)
	if hit := found(t, m, "narwhal")[0].Hit; hit.Session != Key(helper) || hit.Seq != 2 {
		t.Errorf("the best place is %v #%d", hit.Session, hit.Seq)
	}
}

func TestCopiedHistoryIsFoundWhereItCameFrom(t *testing.T) {
	t.Parallel()
	m, original, fork := New(t), NewLog(0), NewLog(1)
	history := slices.Concat(original.Prompt("hello"), original.Reply("walrus"))
	m.Append(original, history)
	m.Append(fork, []byte(strings.ReplaceAll(string(history), original.ID, fork.ID)), fork.Prompt("narwhal"))
	m.CatchUp()
	wantFound(t, m, "walrus", original)
	wantFound(t, m, "narwhal", fork)
	wantFound(t, m, "walrus session:"+fork.ID, fork)
}

// The queries use other forms of the words, which only the index of prose knows.
func TestTheIndexFollowsTheArchive(t *testing.T) {
	t.Parallel()
	m, kept, gone := New(t), NewLog(0), NewLog(1)
	title := func(text string) []byte { return []byte(`{"type":"custom-title","customTitle":"` + text + "\"}\n") }
	reply := kept.Reply("pelicans")
	m.Append(kept, kept.Prompt("herons"), reply, title("otters"))
	m.Append(gone, gone.Prompt("badgers"))
	m.CatchUp()
	wantFound(t, m, "otter", kept)
	wantFound(t, m, "pelican", kept)
	wantFound(t, m, "badger", gone)

	m.Append(kept, []byte(strings.Replace(string(reply), "pelicans", "flamingos", 1)), title("beavers"))
	m.CatchUp()
	Must(t, m.Privacy.Forget(t.Context(), []event.SessionKey{Key(gone)}))
	check := func(m *Machine) {
		t.Helper()
		for _, text := range []string{"heron", "flamingo", "beaver"} {
			wantFound(t, m, text, kept)
		}
		scope, err := m.Index.Scope(t.Context(), query.Query{}, store.SearchOptions{})
		Must(t, err)
		if left, err := scope.Commonest(t.Context(), "", []string{query.Stem("otters"), query.Stem("badgers")}); err != nil || left != "" {
			t.Errorf("the index still has %q (%v)", left, err)
		}
	}
	check(m)
	Must(t, m.Ingest.Rebuild(t.Context()))
	check(m)

	backup, repaired := filepath.Join(t.TempDir(), "backup.db"), filepath.Join(t.TempDir(), "repaired.db")
	Must(t, m.Health.Backup(t.Context(), backup))
	_, err := store.Repair(t.Context(), backup, repaired, m.Formats)
	Must(t, err)
	check(Open(t, t.TempDir(), repaired))
}

func TestFormsOfAWordShareAStem(t *testing.T) {
	for _, forms := range []string{"migrate migrates migrating migration", "policy policies", "run running runs", "status statuses",
		"class classes", "sanitise sanitizing sanitization", "depend dependency dependencies", "cache cached caching", "add added"} {
		words := strings.Fields(forms)
		for _, word := range words {
			if stem := query.Stem(word); stem != query.Stem(words[0]) || !strings.HasPrefix(word, stem) {
				t.Errorf("%s has the stem %s, and %s has %s", word, stem, words[0], query.Stem(words[0]))
			}
		}
	}
}

func TestModelWrittenQueriesOnPublishedLogs(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(need.Shared(t, "history", "queries.json"))
	Must(t, err)
	var questions []struct {
		Query    string
		Sessions []string
	}
	Must(t, json.Unmarshal(text, &questions))
	a, err := app.Open(t.Context(), app.Options{Archive: filepath.Join(t.TempDir(), "reins.db"),
		Env: agent.Env{Home: need.Corpus(t), Getenv: func(string) string { return "" }}})
	Must(t, err)
	defer func() { Must(t, a.Close()) }()
	_, err = a.Tailer.CatchUp(t.Context(), nil)
	Must(t, err)
	first, topFive := 0, 0
	for _, question := range questions {
		q, err := a.ParseQuery(t.Context(), question.Query, false)
		Must(t, err)
		results, err := find.In(a.Store).Find(t.Context(), q, store.SearchOptions{Limit: 5})
		Must(t, err)
		rank := slices.IndexFunc(results, func(r find.Result) bool { return slices.Contains(question.Sessions, r.Session.Key.ID) })
		if rank == 0 {
			first++
		}
		if rank >= 0 {
			topFive++
		}
	}
	t.Logf("of %d queries, %d come first and %d in the top five", len(questions), first, topFive)
	if len(questions) == 0 || first*40 < 33*len(questions) || topFive*40 < 37*len(questions) {
		t.Error("want at least 33 in 40 first, and 37 in 40 in the top five")
	}
}
