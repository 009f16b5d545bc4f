package detail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/history"
	"reins/tui/ui"
)

// Notes keeps the operator's notes. A bookmark is a note with no text.
type Notes interface {
	Add(ctx context.Context, session event.SessionKey, seq int, text string) (store.Note, error)
	Remove(ctx context.Context, session event.SessionKey, id int64) error
}

// Canceller takes back an action that is still queued.
type Canceller interface {
	Cancel(ctx context.Context, id int64) (event.Entry, error)
}

type feature struct {
	viewer
	notes   Notes
	actions Canceller
}

// New returns the keys of the selected event.
func New(env *ui.Env, timeline Timeline, reader Reader, notes Notes, actions Canceller) ui.Feature {
	f := feature{viewer{env, timeline, reader}, notes, actions}
	selected := func(s selector) bool { return !rowOf(s).Session.IsZero() }
	isEvent := func(s selector) bool { return rowOf(s).Event != nil }
	spawns := func(s selector) bool { return isEvent(s) && rowOf(s).Event.Child != "" }
	isNote := func(s selector) bool { return rowOf(s).Note != nil }
	isQueued := func(s selector) bool { return rowOf(s).Entry != nil && rowOf(s).Entry.Status.Open() }
	return ui.Feature{Keys: append(ui.Group(ui.GroupEvent,
		ui.Bind("open", "enter", "open it in full", func(s selector) { f.open(s, false) }).In(ui.Pane).When(selected).Hint(4, "open"),
		ui.Bind("subagent", "l right", "go into its subagent", f.enterSubagent).When(selected).HintWhen(spawns, 3, "subagent"),
		ui.Bind("raw", "J", "show its raw JSON, or the rendered view again", func(s selector) { f.open(s, !isRaw(s)) }).When(isEvent).HintWhen(isPage, 5, "raw"),
		ui.Bind("copy", "y", "copy it (OSC 52)", f.copy).When(selected).HintWhen(isPage, 6, "copy"),
		ui.Bind("remind", "F", "send it back to an agent that has forgotten it", f.remind).When(isEvent).HintWhen(f.forgotten, 3, "remind").Acting(),
		ui.Bind("note", "n", "write a note on it", f.askNote).When(selected).Hint(10, "note"),
		ui.Bind("bookmark", "b", "bookmark it, or take the bookmark off", f.toggleBookmark).When(selected),
		ui.Bind("remove", "X delete", "remove a note", func(s selector) { f.removeNote(rowOf(s)) }).In(ui.Pane).When(isNote).
			Else("select a note or a queued action first").Hint(1, "remove"),
		ui.Bind("remove", "X delete", "cancel a queued action", f.cancel).In(ui.Pane).When(isQueued).Hint(1, "cancel").Acting(),
	), ui.Group(ui.GroupInView,
		ui.Bind("next_event", "]", "the next event", func(p *page) { f.openNeighbour(p, 1) }).Hint(8, "next"),
		ui.Bind("previous_event", "[", "the previous event", func(p *page) { f.openNeighbour(p, -1) }).Hint(8, "previous"),
	)...)}
}

func rowOf(s selector) history.Row {
	row, _ := s.Row()
	return row
}

func (f feature) enterSubagent(s selector) {
	row := rowOf(s)
	if row.Event == nil || row.Event.Child == "" {
		f.open(s, false)
		return
	}
	child := event.SessionKey{Agent: row.Session.Agent, ID: row.Event.Child}
	if f.env.Catalog.All[child] == nil {
		f.env.Fail(errors.New("the subagent's log is not in the archive"))
		return
	}
	f.env.Send(ui.Visit{Place: history.At(child, 0)})
}

func (f feature) copy(s selector) {
	row, raw := rowOf(s), isRaw(s)
	ui.Load(f.env, nil, func(ctx context.Context) (string, error) {
		if !raw {
			content, err := f.reader.Read(ctx, row)
			return content.Plain(), err
		}
		records, err := f.reader.Records(ctx, *row.Event)
		if err != nil {
			return "", err
		}
		return string(records[0]), nil
	}, f.env.Copy)
}

func (f feature) forgotten(s selector) bool {
	return f.timeline.Visibility(rowOf(s)) != store.InView && f.env.Session().Status.State.Live()
}

// remind quotes the selected event in a steer.
func (f feature) remind(s selector) {
	const mostQuoted = 8000
	row := rowOf(s)
	label, _ := f.env.Page(row.Session, 0).Label(row)
	whose := cmp.Or(map[string]string{"you": "I said", "agent": "you said"}[label], "this happened ("+label+")")
	ui.Load(f.env, &f.env.Preparing, func(ctx context.Context) (history.Content, error) { return f.reader.Read(ctx, row) },
		func(content history.Content) {
			head := content.Head(mostQuoted)
			quote := strings.TrimSpace(safetext.Block(head.Plain()))
			if head.Partial {
				quote += "\n[cut short]"
			}
			f.env.Send(ui.Steer{Session: f.env.Open.Key(), Text: fmt.Sprintf("A reminder, as it may have left your context. On %s %s:\n> %s",
				row.Time().Local().Format("2 Jan at 15:04"), whose, strings.ReplaceAll(quote, "\n", "\n> "))})
		})
}

func (f feature) cancel(s selector) {
	id := rowOf(s).Entry.ID
	ui.Load(f.env, nil, func(ctx context.Context) (event.Entry, error) { return f.actions.Cancel(ctx, id) }, func(event.Entry) {})
}

// notedEvent is the event that a note on the selected row belongs to.
func notedEvent(s selector) history.Place { return history.At(rowOf(s).Session, max(rowOf(s).Seq, 1)) }

func (f feature) askNote(s selector) {
	at := notedEvent(s)
	f.env.AskLine("Note", "kept with this event, searchable, and in the report", "", func(text string) { f.addNote(at, text) })
}

func (f feature) addNote(at history.Place, text string) {
	ui.Load(f.env, nil, func(ctx context.Context) (store.Note, error) { return f.notes.Add(ctx, at.Session, at.Seq, text) },
		func(store.Note) { f.env.Say("noted") })
}

func (f feature) toggleBookmark(s selector) {
	at, rows := notedEvent(s), f.timeline.Rows()
	isBookmark := func(r history.Row) bool {
		return r.Note != nil && r.Note.Text == "" && history.At(r.Session, r.Seq) == at
	}
	if i := slices.IndexFunc(rows, isBookmark); i >= 0 {
		f.removeNote(rows[i])
	} else {
		f.addNote(at, "")
	}
}

func (f feature) removeNote(row history.Row) {
	f.env.Perform(func(ctx context.Context) error { return f.notes.Remove(ctx, row.Session, row.Note.ID) }, func() { f.env.Say("removed") })
}
