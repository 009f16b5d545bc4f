package tui

import (
	"slices"
	"strings"

	"reins/internal/event"
	"reins/tui/history"
	"reins/tui/terminal"
)

// scope is a set of the places that can have the keyboard.
type scope uint

const (
	inEmpty scope = 1 << iota
	inSessions
	inTimeline
	inEvent
	inRequest
	inText
	inReport
	inMemory
	inChart
	inRun
	inSearch
	inComposer
	inLine
	inForm
	inMenu

	panes      = inSessions | inTimeline
	readers    = inEvent | inRequest | inText | inReport
	pagesShown = readers | inMemory | inChart | inRun
	browsing   = panes | pagesShown
	typing     = inSearch | inComposer | inLine | inForm
	dialogs    = inComposer | inLine | inForm | inMenu
	anywhere   = ^scope(0)
)

// binding is one row of the key table, from which come the dispatch, the footer, the help and
// docs/keys.md. The first binding that applies takes a key.
type binding struct {
	in   scope
	keys []string
	help string
	run  func(*model)
	// hint is the footer's word for it, and rank its place there. Without a hint it is not shown.
	hint string
	rank int
	// when limits the binding, and suggest only its place in the footer.
	when, suggest func(*model) bool
	// acts says that it reaches an agent, so that read-only mode leaves it unbound.
	acts  bool
	group string
}

func key(in scope, keys, help string, run func(*model)) binding {
	names := strings.Fields(keys)
	if i := slices.Index(names, "space"); i >= 0 {
		names[i] = " "
	}
	return binding{in: in, keys: names, help: help, run: run}
}

func (b binding) footer(rank int, hint string) binding     { b.rank, b.hint = rank, hint; return b }
func (b binding) only(when func(*model) bool) binding      { b.when = when; return b }
func (b binding) suggested(when func(*model) bool) binding { b.suggest = when; return b }
func (b binding) acting() binding                          { b.acts = true; return b }

func (b binding) applies(m *model, here scope) bool {
	return b.in&here != 0 && (b.when == nil || b.when(m))
}

// on makes a handler of a method of the page or dialog that has the keyboard.
func on[T any](method func(T, *model)) func(*model) {
	return func(m *model) {
		if target, ok := m.dialog.(T); ok {
			method(target, m)
		} else if target, ok := m.topPage().(T); ok {
			method(target, m)
		}
	}
}

func bindings(readOnly bool) []binding {
	var all []binding
	for _, group := range []struct {
		name     string
		bindings []binding
	}{
		{"Act", actionKeys()}, {"Timeline", timelineKeys()}, {"The selected event", eventKeys()}, {"Sessions", sessionKeys()},
		{"Views", viewKeys()}, {"In a view", pageKeys()}, {"In a run", runKeys()}, {"Search", searchKeys()}, {"Composer and dialogs", dialogKeys()},
		{"Move", moveKeys()}, {"General", generalKeys()},
	} {
		for _, b := range group.bindings {
			if b.group = group.name; !b.acts || !readOnly {
				all = append(all, b)
			}
		}
	}
	return all
}

func stateIn(states ...event.State) func(*model) bool {
	return func(m *model) bool { return slices.Contains(states, m.catalog.status(m.timeline.key).State) }
}

func actionKeys() []binding {
	blocked, busy := stateIn(event.StateBlocked), stateIn(event.StateWorking, event.StateBlocked)
	live := stateIn(event.StateWorking, event.StateBlocked, event.StateIdle, event.StateLimited)
	ended := func(m *model) bool {
		return stateIn(event.StateExited, event.StateCrashed)(m) && m.catalog.get(m.timeline.key).TopLevel()
	}
	return []binding{
		key(panes|inRequest, "a", "approve what a blocked agent asks for", (*model).approve).only(blocked).suggested((*model).asksPermission).footer(1, "approve").acting(),
		key(panes|inRequest, "d", "deny it", (*model).deny).only(blocked).suggested((*model).asksPermission).footer(1, "deny").acting(),
		key(panes|inEvent|inReport, "s", "steer: write to the agent", (*model).steer).suggested(live).footer(2, "steer").acting(),
		key(panes, "i", "interrupt the turn", (*model).interrupt).suggested(busy).footer(2, "interrupt").acting(),
		key(panes, "r", "reset: a fresh context, from a handoff", (*model).reset).suggested(live).footer(6, "reset").acting(),
		key(panes, "R", "restart: edit the first prompt and begin again", (*model).restart).suggested(live).footer(6, "restart").acting(),
		key(panes, "u", "resume a session that exited or crashed", (*model).resume).suggested(ended).footer(2, "resume").acting(),
		key(panes, "$", "set the guard: budgets, breakers, rotation", (*model).openGuard).suggested(live).footer(10, "guard").acting(),
		key(panes, "T", "go to the agent's tmux pane", (*model).focusPane).suggested(blocked).footer(5, "pane"),
	}
}

func timelineKeys() []binding {
	seek := func(keys, help string, filter history.Filter, back bool) binding {
		return key(inTimeline, keys, help, func(m *model) { m.seek(filter, back) })
	}
	return []binding{
		key(inTimeline, "z", "fold to one row a turn, or unfold", func(m *model) { m.toggleDensity(history.Turns) }).footer(9, "fold"),
		key(inTimeline, "x", "expand diffs, output and lists in place", func(m *model) { m.toggleDensity(history.Expanded) }).footer(9, "expand"),
		key(inTimeline, "f", "filter by kind, tool or errors", (*model).chooseFilter).footer(9, "filter"),
		seek("e", "next error; while following, the latest", errorFilter(), false).footer(8, "error"),
		seek("E", "previous error", errorFilter(), true),
		seek("p ]", "next prompt", promptFilter(), false),
		seek("P [", "previous prompt", promptFilter(), true),
		seek("c", "next compaction", compactionFilter(), false),
		seek("C", "previous compaction", compactionFilter(), true),
		seek("}", "next note or bookmark", noteFilter(), false),
		seek("{", "previous note or bookmark", noteFilter(), true),
		key(inTimeline, "t :", "go to a time or an event number", (*model).askTime),
		key(inTimeline, "'", "go to where you left off", (*model).goToMarker),
		key(inTimeline, "v", "go to the oldest event that the model still sees", (*model).goToContextStart),
		key(inTimeline, "G end", "follow the live end", (*model).follow).suggested(func(m *model) bool { return !m.timeline.following }).footer(5, "follow"),
		key(inTimeline, "esc h left", "back: out of a filter, a subagent or a hit; then to the sessions", (*model).back).
			suggested(func(m *model) bool { return len(m.timeline.trail) > 0 || m.timeline.filter.Name != "" }).footer(3, "back"),
	}
}

func eventKeys() []binding {
	const shown = inTimeline | inEvent
	selected := func(m *model) bool { _, ok := m.selectedRow(); return ok }
	isEvent := func(m *model) bool { row, _ := m.selectedRow(); return row.Event != nil }
	return []binding{
		key(inTimeline, "enter", "open it in full", func(m *model) { m.openRow(false) }).only(selected).footer(4, "open"),
		key(shown, "l right", "go into its subagent", (*model).enterSubagent).only(selected).
			suggested(func(m *model) bool { return m.selectedChild() != "" }).footer(3, "subagent"),
		key(shown, "J", "show its raw JSON, or the rendered view again", (*model).toggleRaw).only(isEvent).
			suggested(func(m *model) bool { return m.scope() == inEvent }).footer(5, "raw"),
		key(shown|inReport, "y", "copy it (OSC 52)", (*model).copy).suggested(func(m *model) bool { return m.scope() != inTimeline }).footer(6, "copy"),
		key(shown, "F", "send it back to an agent that has forgotten it", (*model).remind).only(isEvent).suggested((*model).forgotten).footer(3, "remind").acting(),
		key(shown, "n", "write a note on it", (*model).askNote).only(selected).footer(10, "note"),
		key(shown, "b", "bookmark it, or take the bookmark off", (*model).toggleBookmark).only(selected),
		key(inTimeline, "X delete", "remove a note", (*model).removeSelected).only((*model).onNote).footer(3, "remove"),
		key(inTimeline, "X delete", "cancel a queued action", (*model).cancel).only((*model).onOpenAction).footer(3, "cancel").acting(),
	}
}

func sessionKeys() []binding {
	return []binding{
		key(inSessions, "enter l right tab", "go to the timeline", func(m *model) { m.list.focused = false }).footer(1, "open"),
		key(inTimeline, "tab", "go to the sessions", func(m *model) { m.list.focused = true }).footer(7, "sessions"),
		key(inSessions, "space", "show or hide its subagents and predecessors", func(m *model) {
			m.unfoldSession(func(item listItem) bool { return item.hidden > 0 })
		}).footer(5, "tree"),
		key(inSessions, "f", "filter by title, folder, agent or state", (*model).filterSessions).footer(5, "filter"),
		key(inSessions, "esc", "drop the filter", func(m *model) { m.setSessionFilter("") }).only(func(m *model) bool { return m.list.filter != "" }).footer(3, "all"),
		key(panes, "!", "open the next agent that needs you", (*model).nextNeedy).suggested((*model).anotherIsNeedy).footer(2, "needs you"),
	}
}

func viewKeys() []binding {
	return []binding{
		key(panes, "/", "search", (*model).openSearch).footer(4, "search"),
		key(panes, "w", "what happened since you left", (*model).openReport).footer(7, "digest"),
		key(panes, "o", "the run over time", (*model).openChart).footer(8, "chart"),
		key(panes, "m", "what it chose to remember", (*model).openMemory).footer(8, "memory"),
		key(panes, "L", "the run that started it: iterations, checks and pins", (*model).openRun).only((*model).inRun).footer(3, "run"),
	}
}

func pageKeys() []binding {
	return []binding{
		key(inReport|inMemory|inChart|inRun, "enter", "go there in the timeline", on(opener.open)).suggested((*model).hasItems).footer(1, "go there"),
		key(inReport, "tab", "digest: since you left, or the whole run", on((*report).toggleRange)).
			suggested(func(m *model) bool { return m.timeline.marker.set }).footer(2, "range"),
		key(inMemory, "s", "memory: steer a correction of this write", on((*memory).correct)).suggested((*model).hasItems).footer(2, "correct").acting(),
		key(inMemory, "space", "memory: read the whole diff", on((*memory).read)).suggested((*model).hasItems).footer(3, "read"),
		key(inChart, "h left", "chart: the bar before", func(m *model) { m.focused().move(m, -1) }).footer(2, "earlier"),
		key(inChart, "l right", "chart: the bar after", func(m *model) { m.focused().move(m, 1) }).footer(2, "later"),
		key(inChart, "tab", "chart: by quarter of an hour, hour or day", on((*chart).nextPeriod)).footer(3, "period"),
		key(inEvent|inText, "/", "find in the text", on((*pager).askFind)).footer(7, "find"),
		key(inEvent|inText, "tab", "the next match", on((*pager).nextMatch)).suggested((*model).hasMatches).footer(4, "next match"),
		key(inEvent, "]", "the next event", func(m *model) { m.openNeighbour(1) }).footer(8, "next"),
		key(inEvent, "[", "the previous event", func(m *model) { m.openNeighbour(-1) }).footer(8, "previous"),
		key(pagesShown, "esc q h left", "close the view", (*model).pop).footer(0, "back"),
	}
}

func runKeys() []binding {
	onPin := func(m *model) bool { return m.selectedRunItem().pin != nil }
	onFlag := func(m *model) bool { return m.selectedRunItem().flag != nil }
	return []binding{
		key(inRun, "c", "read the check's output", (*model).readCheck).only((*model).onCheck).footer(2, "output"),
		key(inRun, "p", "pin a steer for every later iteration", (*model).askPin).only((*model).inRun).footer(3, "pin").acting(),
		key(inRun, "X delete", "unpin it", (*model).unpin).only(onPin).footer(2, "unpin").acting(),
		key(inRun, "A", "accept a flagged change", (*model).acceptFlag).only(onFlag).footer(2, "accept").acting(),
		key(inRun, "P", "pause the run, or have it carry on", (*model).pauseRun).only((*model).runGoesOn).footer(4, "pause/go").acting(),
		key(inRun, "S", "stop the run", (*model).stopRun).only((*model).runGoesOn).footer(5, "stop").acting(),
	}
}

func searchKeys() []binding {
	return []binding{
		key(inSearch, "enter", "go to the hit, or recall the earlier query", on(opener.open)).footer(1, "go"),
		key(inSearch, "tab", "scope: all, this project, this session", on((*search).nextScope)).footer(2, "scope"),
		key(inSearch, "ctrl+o", "order: newest or best first", on((*search).toggleOrder)).footer(3, "order"),
		key(inSearch, "ctrl+r", "words, or a regular expression", on((*search).toggleRegex)).footer(3, "regex"),
		key(inSearch, "ctrl+t", "chart the matches over time", on((*search).chart)).footer(4, "chart"),
		key(inSearch, "ctrl+p", "the query before", func(m *model) { m.topPage().(*search).recall(m, 1) }).footer(5, "earlier"),
		key(inSearch, "ctrl+n", "the query after", func(m *model) { m.topPage().(*search).recall(m, -1) }),
		key(inSearch, "esc", "close the search", (*model).pop).footer(0, "back"),
	}
}

func dialogKeys() []binding {
	steering := func(m *model) bool { return m.dialog.(*composer).request.Verb == event.VerbSteer }
	return []binding{
		key(inComposer, "enter", "send", on((*composer).submit)).footer(1, "send"),
		key(inComposer, "ctrl+j alt+enter", "a new line", on((*composer).newLine)).footer(2, "new line"),
		key(inComposer, "tab", "when: next step, now, or after the turn", on((*composer).nextTiming)).only(steering).footer(3, "when"),
		key(inComposer, "ctrl+g", "edit in $VISUAL or $EDITOR", on((*composer).edit)).footer(4, "editor"),
		key(inComposer, "ctrl+p", "the steer before; also ↑ on the first line", func(m *model) { m.dialog.(*composer).recall(1) }).only(steering).footer(5, "earlier"),
		key(inComposer, "ctrl+n", "the steer after", func(m *model) { m.dialog.(*composer).recall(-1) }).only(steering),
		key(inForm, "enter", "guard: set what was changed", on((*guardForm).save)).footer(1, "set"),
		key(inForm, "tab", "guard: the field's next choice", on((*guardForm).nextChoice)).only((*model).hasChoices).footer(2, "choose"),
		key(inLine, "enter", "accept", on((*lineDialog).accept)).footer(1, "ok"),
		key(dialogs, "esc ctrl+c", "close; the composer keeps its draft", (*model).closeDialog).footer(6, "close"),
	}
}

func moveKeys() []binding {
	by := func(rows int) func(*model) { return func(m *model) { m.focused().move(m, rows) } }
	pages := func(halves int) func(*model) {
		return func(m *model) { m.focused().move(m, halves*max(m.focused().pageSize(), 2)/2) }
	}
	return []binding{
		key(browsing|inSearch|inForm, "down j", "down", by(1)),
		key(browsing|inSearch|inForm, "up k", "up", by(-1)),
		key(browsing|inSearch, "pgdown", "a page down", pages(2)),
		key(browsing|inSearch, "pgup", "a page up", pages(-2)),
		key(browsing, "ctrl+d ctrl+f space", "half a page down", pages(1)),
		key(browsing, "ctrl+u ctrl+b", "half a page up", pages(-1)),
		key(browsing, "g home", "the start", by(-farthest)),
		key(browsing&^inTimeline, "G end", "the end", by(farthest)),
	}
}

func generalKeys() []binding {
	return []binding{
		key(inEmpty, "enter d", "with no logs: run the demo", func(m *model) { m.outcome.Demo = true; m.quit() }).footer(1, "demo"),
		key(inEmpty|browsing, "?", "the keys that apply here", (*model).openHelp).footer(lastHint, "help"),
		key(anywhere, "ctrl+z", "suspend", func(m *model) { m.lend(terminal.Suspend, func() {}) }),
		key(inEmpty|panes, "q", "quit; the agents carry on", (*model).quit).footer(11, "quit"),
		key(anywhere, "ctrl+c", "quit from anywhere", (*model).quit),
	}
}
