package mcp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
)

func TestRecallAfterACompaction(t *testing.T) {
	l := newLab(t)
	log, reset, other := l.log(1, "shop"), l.log(3, "shop"), l.log(2, "shop")
	output := strings.Repeat("passed ", 9000) + "heron listens on 7431"
	l.append(log, log.Prompt("find the port"), log.Tool("Bash", map[string]string{"command": "./ports"}, output, false),
		log.Compaction("a port was found"), log.Reply("heron is up"))
	l.append(other, other.Prompt("heron elsewhere"))
	l.append(reset, reset.Prompt("heron again"))
	l.link(reset, log, event.RelationReset)
	l.register("1", log, "busy")

	groups := l.call(toolSearch, object{"query": "heron"}).Lineages
	if len(groups) != 2 || len(groups[0].Hits) != 3 {
		t.Fatalf("want the lineage's three hits and then the other's, got %+v", groups)
	}
	equal(t, "groups", fmt.Sprint(groups[0].Root, groups[0].Self, groups[1].Root, groups[1].Self), fmt.Sprint(log.ID, true, other.ID, false))
	kept, lost := groups[0].Hits[1], groups[0].Hits[2]
	same(t, "dropped", []dropped{kept.Dropped, lost.Dropped}, []dropped{"", "compacted"})
	l.wantEvents(object{"from": lost.Seq, "to": lost.Seq, "offset": lost.Offset}, output[len(output)-500-len("heron listens on 7431"):])

	about := l.call(toolSession, nil)
	equal(t, "totals", fmt.Sprint(about.Session.Prompts, about.Session.Compactions, about.Session.State, about.Session.Self), fmt.Sprint(1, 1, event.StateWorking, true))
	equal(t, "compaction", fmt.Sprint(about.Compactions[0].Seq, about.Compactions[0].DroppedFrom, about.Compactions[0].DroppedTo), "4 1 3")
	equal(t, "successor", about.Lineage[1].ID, reset.ID)
	equal(t, "the report has the prompt", strings.Contains(about.Report, "#1 Mar 2 12:00 `find the port`"), true)
	equal(t, "a brief reading is one reply", l.call(toolEvents, object{"brief": true, "max_bytes": 2000}).NextCursor, "")
}

func TestChoosingEvents(t *testing.T) {
	l := newLab(t)
	first, second, helper := l.log(1, "shop"), l.log(2, "shop"), l.log(3, "shop")
	l.append(first, first.Prompt("p1"), first.Reply("r1"), first.Prompt("p2"), first.Reply("r2"))
	l.append(second, second.Prompt("p3"), second.Reply("r3"))
	l.append(helper, helper.Prompt("task"), helper.Reply("done"))
	l.link(second, first, event.RelationReset)
	l.link(helper, first, event.RelationSubagent)
	l.register("1", second, "busy")
	prompts := []string{"prompt"}
	for want, args := range map[string]object{
		"r1 p2":                       {"session": first.ID, "from": 2, "to": 3},
		"p1 r1 p2":                    {"session": first.ID, "around": 2, "context": 1},
		"r1":                          {"session": first.ID, "around": 2, "context": 0},
		"p1 p2":                       {"session": first.ID, "kinds": prompts},
		"p2":                          {"session": first.ID, "kinds": prompts, "last": 1},
		"":                            {"from": 3},
		"p3 r3":                       {"last": 50},
		"p1 r1 p2 r2 task done p3 r3": {"lineage": true},
		"p1 p2 task p3":               {"lineage": true, "kinds": prompts, "to": 1},
		"r2 p3 r3":                    {"lineage": true, "last": 3},
		"r1 p2 r2 p3 r3":              {"lineage": true, "around": 1},
		"r2 task done p3 r3":          {"lineage": true, "session": helper.ID, "around": 2, "context": 2},
	} {
		args["limit"] = 2
		l.wantEvents(args, strings.Fields(want)...)
	}
}

func TestAForksCopiesAreReadOnceInALineage(t *testing.T) {
	l := newLab(t)
	original, fork := l.log(1, "shop"), l.log(2, "shop")
	shared := original.Prompt("shared")
	l.append(original, shared)
	l.append(fork, shared, fork.Prompt("forked"))
	l.link(fork, original, event.RelationFork)
	l.wantEvents(object{"session": fork.ID}, "shared", "forked")
	l.wantEvents(object{"session": fork.ID, "lineage": true}, "shared", "forked")
}

func TestEventCursorsLoseAndRepeatNothing(t *testing.T) {
	l := newLab(t)
	log := l.log(1, "shop")
	want := []string{"start", strings.Repeat("数据库🙂\"\\\x1b\u202e\u0085<", 700), "between", log.Text(9000), log.Text(1500), "end"}
	for _, text := range want {
		l.append(log, log.Reply(text))
	}
	l.register("1", log, "busy")
	for _, size := range []int{2000, 5003, 1 << 30} {
		r, replies := l.all(toolEvents, object{"to": len(want), "max_bytes": size})
		same(t, fmt.Sprint("the texts in replies of ", size), r.texts(), want)
		equal(t, "it took several replies", replies > 1 || size > mostBytes, true)
	}
	// Each call adds to the very session that is being read.
	r, _ := l.all(toolEvents, object{"from": 4, "max_bytes": 2000}, func() { l.append(log, log.Reply(log.Text(3000))) })
	same(t, "the texts of a growing session", r.texts(), want[3:])
}

func TestAnEventThatChangedIsReadFromItsStart(t *testing.T) {
	place := eventsPlace{Until: 1, Offset: 3, Sum: checksum("abc")}
	for text, want := range map[string]int{"abcdef": 3, "xbcdef": 0, "a": 0} {
		got, err := place.offsetIn(text)
		Must(t, err)
		equal(t, "the offset in "+text, got, want)
	}
}

func TestSearchCursorsLoseAndRepeatNothing(t *testing.T) {
	l := newLab(t)
	log := l.log(1, "shop")
	var want []string
	for i := range 25 {
		want = slices.Insert(want, 0, fmt.Sprint("heron ", i))
		l.append(log, log.Reply(want[0]))
	}
	for _, args := range []object{{"limit": 7}, {"max_bytes": 2000, "limit": 100}} {
		args["query"] = "heron -later"
		r, replies := l.all(toolSearch, args, func() { l.append(log, log.Reply("heron later")) })
		same(t, fmt.Sprint("the hits of ", args), r.snippets(), want)
		equal(t, "it took several replies", replies > 2, true)
	}
	_, err := l.Store.Notes.Add(t.Context(), Key(log), 1, "heron 3 noted")
	Must(t, err)
	l.wantHits(object{"query": "heron 3", "limit": 1}, "heron 3 noted", "heron 3")
}

func TestSessionCursorsLoseAndRepeatNothing(t *testing.T) {
	l := newLab(t)
	root := l.log(0, "shop")
	for i := range 15 {
		l.append(root, root.Prompt(fmt.Sprint(i, " ", root.Text(150))), root.Compaction("summary"))
	}
	logs, ids := []*loggen.Session{root}, []string{root.ID}
	for seed := 1; seed < 8; seed++ {
		log := l.log(seed, "shop")
		l.append(log, log.Prompt(log.Text(300)))
		l.link(log, root, event.RelationFork)
		logs, ids = append(logs, log), slices.Insert(ids, 0, log.ID)
	}
	grow := func() {
		root.Now = logs[7].Now.AddDate(0, 0, 1)
		l.append(root, root.Prompt("more"))
	}

	whole := l.call(toolSession, object{"session": root.ID, "report_lines": 20})
	paged, replies := l.all(toolSession, object{"session": root.ID, "report_lines": 20, "max_bytes": 2000}, grow)
	equal(t, "it took several replies", replies > 3, true)
	equal(t, "report", paged.Report, whole.Report)
	same(t, "compactions", paged.Compactions, whole.Compactions)
	same(t, "counts", []int{len(paged.Compactions), len(paged.Lineage)}, []int{15, 8})

	listed, replies := l.all(toolSessions, object{"max_bytes": 2000}, grow)
	equal(t, "it took several replies", replies > 2, true)
	same(t, "sessions", idsOf(listed), ids)
	same(t, "sessions active lately", idsOf(l.call(toolSessions, object{"since": "2026-03-08"})), []string{logs[7].ID, root.ID})
	l.register("1", logs[2], "idle")
	same(t, "live sessions", idsOf(l.call(toolSessions, object{"live": true, "agent": "claude"})), []string{logs[2].ID})
}

func idsOf(r reply) (ids []string) {
	for _, s := range r.Sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestRecallDoesNotFindItself(t *testing.T) {
	l := newLab(t)
	log := l.log(1, "shop")
	l.append(log, log.Prompt("heron plan"), log.Tool("mcp__calendar__get_events", nil, "heron meeting", false),
		log.Tool("mcp__reins__get_events", nil, "heron quoted", false))
	for range 3 {
		l.append(log, log.Tool("mcp__memory__session_search", map[string]string{"query": "heron"}, "heron found", false))
	}
	l.register("1", log, "busy")

	equal(t, "a cursor to nothing", l.call(toolSearch, object{"query": "heron", "limit": 2}).NextCursor, "")
	l.wantHits(object{"query": "heron", "limit": 1}, "heron meeting", "heron plan")
	l.wantHits(object{"query": "heron tool:mcp__reins__get_events"}, "heron quoted")
	l.wantEvents(object{"to": 5, "kinds": []string{"tool_result"}}, "heron meeting", "")
	l.wantEvents(object{"from": 5, "to": 5}, "heron quoted")
}
