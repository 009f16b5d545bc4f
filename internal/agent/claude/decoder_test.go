package claude_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/agent/claude"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

func decodeAll(records ...string) (events []string, facts event.Facts) {
	decoder := claude.New(agent.Env{Getenv: func(string) string { return "" }}).Format.NewDecoder(event.Stream{Session: event.SessionKey{Agent: claude.Name, ID: "s"}})
	for _, record := range records {
		var out event.Changes
		decoder.Decode(record, &out)
		facts.Merge(out.Facts)
		for _, e := range out.Events {
			events = append(events, fmt.Sprintf("%s/%s %s", e.Kind, e.Tag, e.Text))
		}
	}
	return events, facts
}

func user(content, more string) string {
	return `{"type":"user","uuid":"u","message":{"role":"user","content":` + content + `}` + more + `}`
}

func TestOnlyWhatTheOperatorSentIsAPrompt(t *testing.T) {
	for record, want := range map[string]string{
		user(`"fix it"`, ""):                                                                                     "prompt/ fix it",
		user(`"half \ud83d a pair"`, ""):                                                                         "prompt/ half \ufffd a pair",
		user(`"<command-name> is a tag"`, `,"promptSource":"typed"`):                                             "prompt/ <command-name> is a tag",
		user(`"\n\n<pasted_content id=\"1a\">\nx\ny\n</pasted_content id=\"1a\">\n"`, ""):                        "prompt/ x\ny",
		user(`[{"type":"text","text":"<ide_opened_file>a</ide_opened_file>"},{"type":"text","text":"why"}]`, ""): "system/context <ide_opened_file>a</ide_opened_file>|prompt/ why",
		user(`[{"type":"image","source":{"data":"iVBOR"}}]`, ""):                                                 "prompt/ [image]",
		user(`"look"`, `,"isSidechain":true`):                                                                    "prompt/task look",
		user(`"<command-name>/model</command-name><command-args>opus</command-args>"`, ""):                       "system/command /model opus",
		user(`"<bash-input>ls</bash-input>"`, ""):                                                                "system/command ! ls",
		user(`"[Request interrupted by user]"`, ""):                                                              "interrupt/ [Request interrupted by user]",
		user(`"hello"`, `,"isMeta":true,"origin":{"kind":"peer"}`):                                               "system/peer hello",
		`{"type":"attachment","attachment":{"type":"queued_command","commandMode":"prompt","prompt":"also"}}`:    "prompt/ also",
		`{"type":"queue-operation","operation":"enqueue","content":"also"}`:                                      "",
		`{"type":"api-request-blob","message":{"role":"user","content":"also"}}`:                                 "",
	} {
		if got, _ := decodeAll(record); strings.Join(got, "|") != want {
			t.Errorf("%s gave %q, want %q", record, got, want)
		}
	}
}

func TestOnlyAStructuredErrorIsALimitAndItHoldsUntilTheNextTurn(t *testing.T) {
	const limit = `{"type":"assistant","isApiErrorMessage":true,"error":"rate_limit","quotaLimits":{"resetsAt":1798220732},` +
		`"message":{"model":"<synthetic>","content":[{"type":"text","text":"limit"}]}}`
	const turnEnd = `{"type":"system","subtype":"turn_duration"}`
	if _, facts := decodeAll(limit, turnEnd); facts.Turn != event.TurnLimited || facts.LimitResets.Unix() != 1798220732 {
		t.Errorf("after a limit: %+v", facts)
	}
	output := user(`[{"type":"tool_result","tool_use_id":"t","content":"rate_limit: 5-hour limit reached"}]`, "")
	if _, facts := decodeAll(limit, user(`"again"`, ""), output, turnEnd); facts.Turn != event.TurnClosed {
		t.Errorf("after the next turn: %+v", facts)
	}
}

func TestTheTaskListIsKeptUpAcrossCalls(t *testing.T) {
	created := func(n int) string {
		return user(fmt.Sprintf(`[{"type":"tool_result","tool_use_id":"t","content":"Task #%d created successfully: step %d"}]`, n, n), "")
	}
	update := func(n int, status string) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"TaskUpdate","input":{"taskId":"%d","status":%q}}]}}`, n, status)
	}
	_, facts := decodeAll(created(1), created(2), created(3), update(1, "completed"), update(2, "deleted"), update(3, "in_progress"))
	if want := []event.Todo{{Text: "step 1", Status: event.TodoDone}, {Text: "step 3", Status: event.TodoActive}}; !slices.Equal(facts.Todos, want) {
		t.Errorf("got %v", facts.Todos)
	}
}

func TestAnOversizedResultIsSearchedWholeWhicheverFileComesFirst(t *testing.T) {
	log := NewLog(1)
	side := strings.TrimSuffix(log.Path(""), ".jsonl") + "/tool-results/b1.txt"
	lines := log.Tool("Bash", nil, "<persisted-output>\nFull output saved to: /elsewhere/"+side+"\n\nPreview: start", false)
	for _, sideFirst := range []bool{true, false} {
		m := New(t)
		steps := []func(){func() { m.Append(log, lines) }, func() { m.Write(side, []byte("start and the buried end")) }}
		if sideFirst {
			slices.Reverse(steps)
		}
		for _, step := range steps {
			step()
			m.CatchUp()
		}
		if got := m.Find("buried tool:Bash"); !slices.Equal(got, []string{"start and the buried end"}) {
			t.Errorf("side file first %v: found %q", sideFirst, got)
		}
	}
}

func TestAnEchoedSubagentIsPaidForOnce(t *testing.T) {
	m, parent := New(t), NewLog(1)
	reply := strings.TrimSpace(string(parent.Reply("from the subagent")))
	m.Append(parent, parent.Prompt("go"), []byte(`{"type":"progress","data":{"type":"agent_progress","message":`+reply+"}}\n"))
	calls := func() string {
		m.CatchUp()
		sessions, err := m.Sessions.List(t.Context(), store.SessionFilter{})
		Must(t, err)
		byRelation := map[event.Relation]int{}
		for _, s := range sessions {
			byRelation[s.Relation] = s.Usage.Total().Calls
		}
		return fmt.Sprint(byRelation)
	}
	alone := calls()
	m.Write(strings.TrimSuffix(parent.Path(m.Home), ".jsonl")+"/subagents/agent-a1.jsonl", []byte(reply))
	if both := calls(); alone != "map[:1]" || both != "map[:0 subagent:1]" {
		t.Errorf("calls by relation: %s with the echo alone, %s with both", alone, both)
	}
}
