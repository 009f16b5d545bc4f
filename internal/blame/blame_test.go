package blame_test

import (
	"fmt"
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
)

// lab is an archive whose operator is in ~/shop.
type lab struct {
	*app.App
	t *testing.T
}

func newLab(t *testing.T) lab {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	return open(t, home, filepath.Join(home, "reins.db"))
}

func open(t *testing.T, home, archive string) lab {
	a, err := app.Open(t.Context(), app.Options{Archive: archive, Cwd: filepath.Join(home, "shop"),
		Env: agent.Env{Home: home, Getenv: func(string) string { return "" }}})
	Must(t, err)
	t.Cleanup(func() { Must(t, a.Close()) })
	return lab{a, t}
}

func (l lab) catchUp() {
	_, err := l.Tailer.CatchUp(l.t.Context(), nil)
	Must(l.t, err)
}

func (l lab) log(seed int, cwd string) *loggen.Session {
	log := NewLog(seed)
	log.Cwd = strings.Replace(cwd, "~", l.Env.Home, 1)
	return log
}

func (l lab) add(log *loggen.Session, lines ...[]byte) {
	Must(l.t, loggen.AppendFile(filepath.Join(l.Env.Home, ".claude/projects/p", log.ID+".jsonl"), slices.Concat(lines...)))
	l.catchUp()
}

func (l lab) write(path, content string) {
	path = filepath.Join(l.Env.Home, path)
	Must(l.t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(l.t, os.WriteFile(path, []byte(content), 0o600))
}

func edit(log *loggen.Session, path, before, after string) []byte {
	return log.Tool("Edit", map[string]string{"file_path": path, "old_string": before, "new_string": after}, "done", false)
}

func bash(log *loggen.Session, command, printed string) []byte {
	return log.Tool("Bash", map[string]string{"command": command}, printed, false)
}

func onBranch(branch string, lines []byte) []byte {
	return append([]byte(`{"type":"system","subtype":"informational","content":"hi","gitBranch":"`+branch+`"}`+"\n"), lines...)
}

func (l lab) wantPrompts(target string, want ...string) {
	l.t.Helper()
	changes, err := l.Blame().Changes(l.t.Context(), target, 0)
	var got []string
	for _, change := range changes {
		got = append(got, change.Prompt)
	}
	if err != nil {
		got = []string{err.Error()}
	}
	if !slices.Equal(got, want) {
		l.t.Errorf("blame %s gives %q, want %q", target, got, want)
	}
}

func (l lab) wantHits(search string, want ...string) {
	l.t.Helper()
	q, err := l.ParseQuery(l.t.Context(), search, false)
	Must(l.t, err)
	hits, err := l.Store.Index.Search(l.t.Context(), q, store.SearchOptions{})
	Must(l.t, err)
	var got []string
	for _, hit := range hits {
		got = append(got, hit.Summary)
	}
	if !slices.Equal(got, want) {
		l.t.Errorf("search %s gives %q, want %q", search, got, want)
	}
}

func TestOnlyRealChangesCountAndEachOnce(t *testing.T) {
	l := newLab(t)
	shop, fork, other, tree := l.log(0, "~/shop"), l.log(1, "~/shop"), l.log(2, `D:\bank`), l.log(3, "~/shop/.claude/worktrees/x")
	l.write("shop/pay/charge.go", "")
	history := slices.Concat(shop.Prompt("use cents"), edit(shop, "pay/charge.go", "a", "b"), shop.Prompt("fail"),
		shop.Tool("Edit", map[string]string{"file_path": "pay/charge.go", "old_string": "x", "new_string": "y"}, "not found", true),
		edit(shop, "pay/recharge.go", "a", "b"))
	l.add(shop, history)
	l.add(fork, history, fork.Prompt("round up"), edit(fork, shop.Cwd+"/pay/charge.go", "b", "c"))
	l.add(other, other.Prompt("elsewhere"), edit(other, `D:\bank\pay\charge.go`, "a", "b"))
	l.add(tree, tree.Prompt("in a worktree"), edit(tree, "pay/charge.go", "c", "d"))

	for _, here := range []string{"pay/charge.go", "./pay/charge.go", "~/shop/pay/charge.go"} {
		l.wantPrompts(here, "in a worktree", "round up", "use cents")
	}
	l.wantPrompts("charge.go", "in a worktree", "elsewhere", "round up", "use cents")
	l.wantPrompts(`d:\bank\pay\charge.go`, "elsewhere")
	l.wantPrompts("pay", "in a worktree", "round up", "fail", "use cents")
	l.wantPrompts("harge.go")
	l.wantPrompts("charge.go:0", "cannot blame charge.go:0: lines count from 1")

	Must(t, l.Store.Privacy.Forget(t.Context(), []event.SessionKey{Key(other)}))
	l.wantPrompts("bank/pay/charge.go")
}

func TestASubagentsChangeLeadsToTheOperatorsPrompt(t *testing.T) {
	l := newLab(t)
	parent, child := l.log(0, "~/shop"), l.log(1, "~/shop")
	l.add(parent, parent.Prompt("earlier"), parent.Prompt("port the ledger"))
	child.Now = parent.Now
	task := child.Prompt("edit ledger.go")
	parent.Now = child.Now
	l.add(parent, parent.Prompt("meanwhile, something else"))
	child.Now = parent.Now
	l.add(child, task, edit(child, "ledger.go", "a", "b"))
	Must(t, l.Store.Sessions.Link(t.Context(), Key(child), parent.ID, event.RelationSubagent))

	l.wantPrompts("ledger.go", "port the ledger")
	l.wantHits("file:ledger.go port", "port the ledger")
}

func TestALineIsFollowedByItsText(t *testing.T) {
	l := newLab(t)
	log := l.log(0, "~/shop")
	l.add(log, log.Prompt("create"), log.Tool("Write", map[string]string{"file_path": "a.go", "content": "func a() {\n\tlimit := 10\n}\n"}, "done", false),
		log.Prompt("raise"), edit(log, "a.go", "\tlimit := 10", "\tlimit := 20"),
		log.Prompt("add b"), edit(log, "a.go", "func a() {", "func b() {\n\tstop()\n}\n\nfunc a() {"),
		log.Prompt("rename"), edit(log, "a.go", "limit", "ceiling"))
	check := func(above int) {
		at := func(line int) string { return fmt.Sprint("a.go:", above+line) }
		l.wantPrompts(at(6), "rename", "raise", "create")
		l.wantPrompts(at(2)+":7", "add b")
		l.wantPrompts(at(3), "add b")
		l.wantPrompts(fmt.Sprint(at(2), "-", above+5), "add b", "create")
		l.wantPrompts(at(4)+"-99", "rename", "raise", "create")
		l.wantPrompts(at(4)+"-1", "cannot blame "+at(4)+"-1: the range ends before it starts")
		l.wantPrompts(at(5), "create")
		l.wantPrompts(at(7), "create")
		l.wantPrompts(at(8), fmt.Sprintf("cannot blame line %d: the file ends at line %d", above+8, above+7))
	}
	check(0) // from the log alone
	l.write("shop/a.go", "// By hand.\nfunc b() {\n    stop()\n}\n\nfunc a() {\n    ceiling := 20\n}\n")
	check(1)
	l.wantPrompts("a.go:1")
}

func TestFiltersLeadFromCodeToSessions(t *testing.T) {
	l := newLab(t)
	shop, below, bank := l.log(0, "/far/shop"), l.log(1, "/far/shop/api"), l.log(2, "/far/bank")
	l.add(below, below.Prompt("below"), bash(below, "git log --oneline", "1a2b3c4 Use cents"), bash(below, "git status", "On branch topic"))
	l.add(shop, onBranch("cents", shop.Prompt("shop")), edit(shop, "pay/charge.go", "a", "b"),
		bash(shop, "git commit -qm 'Use cents'", ""), bash(shop, "git log --oneline", "1a2b3c4 Use cents\n9f8e7d6 Older"),
		bash(shop, "gh pr create", "https://example.com/acme/shop/pull/12"))
	l.add(bank, bank.Prompt("bank"), bank.Reply("open file:///tmp/x.html"), bank.Reply("use file:test.db and branch:prod"), bank.Reply("commit:message"))

	for search, want := range map[string][]string{
		"file:charge.go": {"shop"}, "file:/far/shop/pay/charge.go": {"shop"}, "file:pay/": {"shop"}, "file:harge.go": nil,
		"file:pay/charge.go:2": {"shop"}, "file:charge.go:2:7": {"shop"}, "file:charge.go:2-4": {"shop"},
		"-file:charge.go": {"bank", "below"}, "commit:1a2": {"shop"}, "commit:1A2B3C4D5E6F": {"shop"}, "commit:9f8e7d6": nil,
		"branch:cents": {"shop"}, "branch:topic branch:cents": {"below", "shop"}, "branch:topic file:charge.go": nil,
		"pr:12": {"shop"}, "pr:#12": {"shop"}, "pr:https://example.com/acme/shop/pull/12/files": {"shop"}, "pr:acme/bank#12": nil, "pr:1": nil,
		"pr:shop#12": {"shop"}, "pr:hop#12": nil,
		"repo:shop": {"below", "shop"}, "repo:/far/shop/api": {"below", "shop"}, "-repo:shop": {"bank"}, "project:/far/shop/api": {"below"},
	} {
		l.wantHits(search+" kind:prompt", want...)
	}
	l.wantHits("file:charge.go", "pay/charge.go")
	l.wantHits("commit:1a2b3c4", "git commit -qm 'Use cents'")
	l.wantHits("file:///tmp/x.html", "open file:///tmp/x.html")
	l.wantHits("file:test.db", "use file:test.db and branch:prod")
	l.wantHits("branch:prod", "use file:test.db and branch:prod")
	l.wantHits("commit:message", "commit:message")

	for search, want := range map[string]int{"repo:shop": 2, "commit:1a2b3c4": 1, "cents branch:topic": 1, "bank pr:12": 0} {
		q, err := l.ParseQuery(t.Context(), search, false)
		Must(t, err)
		if found, err := find.In(l.Store).Find(t.Context(), q, store.SearchOptions{}); err != nil || len(found) != want {
			t.Errorf("find %s gives %d sessions, want %d: %v", search, len(found), want, err)
		}
	}

	Must(t, l.Store.Privacy.Forget(t.Context(), []event.SessionKey{Key(shop)}))
	if s, err := l.Store.Sessions.Get(t.Context(), Key(below)); err != nil || s.Repository != "" {
		t.Errorf("a forgotten session's directory is still the repository %q: %v", s.Repository, err)
	}
}

func TestAnArchiveOfSchema1GainsBlameWithItsLogsGone(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	Must(t, os.CopyFS(home, os.DirFS("../../store/testdata/v1")))
	l := open(t, home, filepath.Join(home, "reins.db"))
	l.catchUp()
	for path, want := range map[string]event.Agent{"/home/dev/shop/retry.go": "codex", "shop/charge.go": "hermes", "a.md": "openai-agents"} {
		changes, err := l.Blame().Changes(t.Context(), path, 0)
		if err != nil || len(changes) != 1 || changes[0].Agent != want || changes[0].Prompt == "" {
			t.Errorf("%s has the changes %+v, want one by %s with its prompt: %v", path, changes, want, err)
		}
	}
	l.wantHits("file:old.go repo:shop", "retry.go, old.go")
}
