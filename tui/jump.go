package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store/query"
	"reins/tui/history"
)

func errorFilter() history.Filter { return history.Filter{Name: "errors", Errors: true} }
func noteFilter() history.Filter  { return history.Filter{Name: "notes", Notes: true} }

func promptFilter() history.Filter {
	return history.Filter{Name: "prompts", Kinds: []event.Kind{event.KindPrompt}}
}

func compactionFilter() history.Filter {
	return history.Filter{Name: "compactions", Kinds: []event.Kind{event.KindCompaction}}
}

func everythingFilter() history.Filter { return history.Filter{Name: "all records", Everything: true} }

// seek jumps to the next row that a filter passes. At the live end, the next is the latest.
func (m *model) seek(filter history.Filter, back bool) {
	t := &m.timeline
	if t.seeking.postpone(func() { m.seek(filter, back) }) {
		return
	}
	from, way := t.place(), "later"
	if t.following {
		from, back = history.End(t.key), true
	}
	if back {
		way = "earlier"
	}
	if t.filter.Name != filter.Name && t.filter.Name != "" && !t.filter.Everything {
		t.filter = history.Filter{}
	}
	if t.density == history.Turns && filter.Errors {
		t.density = history.Rows
	}
	m.seekFrom(from, filter, back, func() {
		m.say("no " + way + " " + filter.Name)
		m.loadTimeline()
	})
}

func (m *model) seekFrom(from history.Place, filter history.Filter, back bool, none func()) {
	window := m.timeline.window
	loadInto(m, &m.timeline.seeking, func(ctx context.Context) (history.Place, error) {
		return window.Seek(ctx, m.app.Store, from, filter, back)
	}, func(place history.Place) {
		if place.Session.IsZero() {
			none()
		} else {
			m.goTo(place)
		}
	})
}

func (m *model) goToContextStart() {
	t, seq := &m.timeline, 1
	if compactions := t.summary.windows[t.key].Compactions; len(compactions) > 0 {
		seq = compactions[len(compactions)-1].Replaced.To
	}
	m.goTo(history.At(t.key, seq))
}

func (m *model) askTime() {
	m.askLine("Go to", "14:30, 2h, yesterday, 2026-03-14, 2026-03-14T09:00, or an event: #412", "", func(text string) {
		text = strings.TrimSpace(text)
		t := &m.timeline
		if seq, err := strconv.Atoi(strings.TrimPrefix(text, "#")); err == nil {
			m.goTo(history.At(t.place().Session, seq))
			return
		}
		at, err := m.parseTime(text)
		if chain := t.window.Chain; err != nil {
			m.fail(err)
		} else if len(chain) > 0 {
			loadInto(m, &t.seeking, func(ctx context.Context) (history.Place, error) {
				return history.SeekTime(ctx, m.app.Store, chain, at)
			}, m.goTo)
		}
	})
}

// parseTime takes a time of day to be on the day of the selected row.
func (m *model) parseTime(text string) (time.Time, error) {
	if clock, err := time.Parse("15:04", text); err == nil {
		day := m.now
		if row, ok := m.timeline.row(); ok {
			day = row.Time().Local()
		}
		return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), 0, 0, time.Local), nil
	}
	at, _, err := query.ParseTime(strings.Replace(text, " ", "T", 1), m.now)
	if err != nil {
		err = fmt.Errorf("%q is not a time: try 14:30, 2h or 2026-03-14", text)
	}
	return at, err
}

func (m *model) selectedChild() string {
	if row, ok := m.selectedRow(); ok && row.Event != nil {
		return row.Event.Child
	}
	return ""
}

func (m *model) enterSubagent() {
	row, _ := m.selectedRow()
	child := event.SessionKey{Agent: row.Session.Agent, ID: m.selectedChild()}
	switch {
	case child.ID == "":
		m.openRow(false)
	case m.catalog.sessions[child] == nil:
		m.fail(errors.New("the subagent's log is not in the archive"))
	default:
		m.visit(history.At(child, 0), false)
	}
}

func (m *model) chooseFilter() {
	kinds := func(name string, kinds ...event.Kind) history.Filter { return history.Filter{Name: name, Kinds: kinds} }
	var choices []choice
	add := func(key, label string, filter history.Filter) {
		choices = append(choices, choice{key, label, func() { m.setFilter(filter) }})
	}
	add("a", "no filter", history.Filter{})
	add("e", "errors", errorFilter())
	add("c", "conversation: prompts and replies", kinds("conversation", event.KindPrompt, event.KindReply))
	add("p", "prompts and steers", promptFilter())
	add("d", "edits", history.Filter{Name: "edits", Class: event.ToolEdit})
	add("s", "shell commands", history.Filter{Name: "commands", Class: event.ToolShell})
	add("u", "subagents", history.Filter{Name: "subagents", Class: event.ToolSubagent})
	add("y", "actions and notices", history.Filter{Name: "actions", Journal: true})
	add("n", "notes and bookmarks", noteFilter())
	choices = append(choices, choice{"t", "a tool or a kind, by name…", m.askFilter})
	add("r", "all records, bookkeeping too", everythingFilter())
	m.dialog = &menu{title: "Show", choices: choices}
}

func (m *model) askFilter() {
	var tool string
	if row, ok := m.timeline.row(); ok && row.Event != nil {
		tool = row.Event.Tool
	}
	m.askLine("Show only", "a tool, such as Bash, or a kind, such as thinking, reply or limit", tool, func(name string) {
		name = safetext.Line(name)
		filter := history.Filter{Name: name, Tool: name}
		if kind := event.Kind(name); slices.Contains(event.Kinds(), kind) {
			if kind == event.KindToolResult { // a result is in its call's row
				kind = event.KindToolCall
			}
			filter = history.Filter{Name: name, Kinds: []event.Kind{kind}, Everything: kind == event.KindOther}
		}
		m.setFilter(filter)
	})
}
