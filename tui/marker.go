package tui

import (
	"context"
	"slices"
	"time"

	"reins/internal/event"
	"reins/tui/history"
)

// marker is where the operator left off in the open chain.
type marker struct {
	// place is after the last event that they had seen when they came back. It stays while they read.
	place history.Place
	set   bool
	// loaded says that the archive has been asked; until then nothing is marked as seen.
	loaded bool
	// seen is the last event that has been on the screen, and saved the last that the archive has.
	seen, saved history.Place
}

func afterEvent(place history.Place) history.Place {
	place.Layer = history.LayerEntry + 1
	return place
}

func (m *model) loadMarker() {
	t := &m.timeline
	key, chain := t.key, t.window.Chain
	load(m, func(ctx context.Context) (history.Place, error) {
		for _, session := range slices.Backward(chain) {
			if seq, err := m.app.Store.Sessions.Seen(ctx, session.Key); err != nil || seq > 0 {
				return history.At(session.Key, seq), err
			}
		}
		return history.Place{}, nil
	}, func(seen history.Place) {
		if t.window.Index(key) >= 0 {
			head := chain[len(chain)-1]
			t.marker = marker{place: afterEvent(seen), set: seen.Seq > 0 && seen != history.At(head.Key, head.LastSeq), loaded: true, seen: seen, saved: seen}
		}
	})
}

// leaveMarker puts the marker at what has been seen, as the operator turns to another window.
func (m *model) leaveMarker() {
	if mark := &m.timeline.marker; mark.seen.Seq > 0 && m.timeline.following {
		mark.place, mark.set = afterEvent(mark.seen), true
	}
}

// noteSeen records how far the operator has read. A glance from the session list does not count.
func (m *model) noteSeen() {
	t := &m.timeline
	if m.away || !m.catalog.loaded || m.list.focused || !t.marker.loaded || len(t.shown) == 0 || t.filter.Name != "" {
		return
	}
	row := t.window.Rows[t.shown[len(t.shown)-1].row]
	last := history.At(row.Session, row.Seq)
	if head := t.window.Chain[len(t.window.Chain)-1]; t.following {
		last = history.At(head.Key, head.LastSeq)
	}
	if last.Seq > 0 && t.window.Compare(last, t.marker.seen) > 0 {
		t.marker.seen = last
		m.throttled(&m.timers.seen, 10*time.Second, m.markSeenNow)
	}
}

func (m *model) markSeenNow() {
	if mark := &m.timeline.marker; mark.seen != mark.saved {
		seen := mark.seen
		m.perform(func(ctx context.Context) error { return m.app.Store.Sessions.MarkSeen(ctx, seen.Session, seen.Seq) }, func() {
			if mark.seen == seen {
				mark.saved = seen
			}
		})
	}
}

// saveSeen is markSeenNow for when the screen has closed.
func (m *model) saveSeen(ctx context.Context) error {
	if mark := m.timeline.marker; mark.seen != mark.saved {
		return m.app.Store.Sessions.MarkSeen(ctx, mark.seen.Session, mark.seen.Seq)
	}
	return nil
}

func (m *model) goToMarker() {
	if mark := m.timeline.marker; mark.set {
		m.goTo(mark.place)
	} else {
		m.say("nothing is new since you left")
	}
}

// noteTarget is the event that a note on the selected row belongs to.
func (m *model) noteTarget() (event.SessionKey, int) {
	row, _ := m.selectedRow()
	return row.Session, max(row.Seq, 1)
}

func (m *model) askNote() {
	session, seq := m.noteTarget()
	m.askLine("Note", "kept with this event, searchable, and in the report", "", func(text string) { m.addNote(session, seq, text) })
}

func (m *model) addNote(session event.SessionKey, seq int, text string) {
	m.perform(func(ctx context.Context) error {
		_, err := m.app.Store.Notes.Add(ctx, session, seq, text)
		return err
	}, func() { m.say("noted") })
}

func (m *model) toggleBookmark() {
	session, seq := m.noteTarget()
	for _, row := range m.timeline.window.Rows {
		if row.Note != nil && row.Note.Text == "" && row.Session == session && row.Seq == seq {
			m.removeNote(row)
			return
		}
	}
	m.addNote(session, seq, "")
}

func (m *model) removeNote(row history.Row) {
	m.perform(func(ctx context.Context) error { return m.app.Store.Notes.Remove(ctx, row.Session, row.Note.ID) }, func() { m.say("removed") })
}
