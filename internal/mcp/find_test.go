package mcp

import (
	"strings"
	"testing"

	. "reins/internal/archivetest"
)

func TestFindRanksTheSessionsOfThisProject(t *testing.T) {
	l := newLab(t)
	best, next, elsewhere, asking := l.log(0, "shop"), l.log(1, "shop"), l.log(2, "bank"), l.log(3, "shop")
	l.append(best, best.Prompt("migrate the ledger"))
	l.append(next, next.Prompt("print the ledger"))
	l.append(elsewhere, elsewhere.Prompt("ledger migration"))
	l.append(asking, asking.Prompt("go on"), asking.Tool("mcp__reins__find_sessions", map[string]string{"query": "legder migration"}, "", false))
	r, replies := l.all(toolFind, object{"query": "legder migration", "limit": 1})
	same(t, "sessions", idsOf(r), []string{best.ID, next.ID})
	equal(t, "replies", replies, 2)
	l.refuses(toolFind, object{"query": "since:2d"}, "no word")
}

func TestNoToolShowsAnyPartOfASecret(t *testing.T) {
	l := newLab(t)
	const part = "Zq8Zq8"
	key := "ghp_" + strings.Repeat(part, 6)
	log := l.log(0, "shop")
	// The title, the summaries and a snippet all end inside the key.
	l.append(log, log.Prompt("heron "+strings.Repeat("x ", 56)+key+" "+strings.Repeat("y ", 12)+key),
		log.Tool("Bash", map[string]string{"command": "env"}, strings.Repeat("z ", 13)+key+" egret", true))
	l.call(toolSessions, nil)
	_, err := l.Store.Notes.Add(t.Context(), Key(log), 1, "heron "+key)
	Must(t, err)
	calls := []struct {
		tool string
		args object
	}{
		{toolSearch, object{"query": "heron"}},
		{toolSearch, object{"query": "egret"}},
		{toolFind, object{"query": "herons"}},
		{toolEvents, object{"session": log.ID, "brief": true}},
		{toolEvents, object{"session": log.ID, "from": 1, "offset": 125}},
		{toolSession, object{"session": log.ID}},
		{toolSession, object{"session": key}},
		{toolSessions, nil},
	}
	for _, redact := range []bool{false, true} {
		l.connect(Options{Redact: redact})
		for _, call := range calls {
			if text, _ := l.try(call.tool, call.args); strings.Contains(text, part) == redact {
				t.Errorf("with Redact %v, %s %v gives %s", redact, call.tool, call.args, text)
			}
		}
	}
	l.wantHits(object{"query": "ghp_zq8*"})
	l.wantHits(object{"query": "ghp_Z", "regex": true})
}
