package timeline

import (
	"context"
	"slices"
	"time"

	"reins/tui/history"
	"reins/tui/ui"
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

// Marker returns where the operator left off, if anything is new since.
func (p *Pane) Marker() (history.Place, bool) { return p.marker.place, p.marker.set }

func afterEvent(place history.Place) history.Place {
	place.Layer = history.LayerEntry + 1
	return place
}

func (p *Pane) loadMarker() {
	key, chain, marks := p.key, p.window.Chain, p.sources.Marks
	ui.Load(p.env, nil, func(ctx context.Context) (history.Place, error) {
		for _, session := range slices.Backward(chain) {
			if seq, err := marks.Seen(ctx, session.Key); err != nil || seq > 0 {
				return history.At(session.Key, seq), err
			}
		}
		return history.Place{}, nil
	}, func(seen history.Place) {
		if p.Holds(key) {
			head := chain[len(chain)-1]
			p.marker = marker{place: afterEvent(seen), set: seen.Seq > 0 && seen != history.At(head.Key, head.LastSeq), loaded: true, seen: seen, saved: seen}
		}
	})
}

// leaveMarker puts the marker at what has been seen, as the operator turns to another window.
func (p *Pane) leaveMarker() {
	if p.marker.seen.Seq > 0 && p.following {
		p.marker.place, p.marker.set = afterEvent(p.marker.seen), true
	}
}

// noteSeen records how far the operator has read. A glance from the session list does not count.
func (p *Pane) noteSeen() {
	if p.env.Away || !p.env.Catalog.Loaded || p.env.SessionsFocused() || !p.marker.loaded || len(p.shown) == 0 || p.filter.Name != "" {
		return
	}
	row := p.window.Rows[p.shown[len(p.shown)-1].row]
	last := history.At(row.Session, row.Seq)
	if head := p.window.Chain[len(p.window.Chain)-1]; p.following {
		last = history.At(head.Key, head.LastSeq)
	}
	if last.Seq > 0 && p.window.Compare(last, p.marker.seen) > 0 {
		p.marker.seen = last
		p.env.Throttled(&p.saves, 10*time.Second, p.saveSeen)
	}
}

func (p *Pane) saveSeen() {
	seen, marks := p.marker.seen, p.sources.Marks
	if seen == p.marker.saved {
		return
	}
	p.env.Perform(func(ctx context.Context) error { return marks.MarkSeen(ctx, seen.Session, seen.Seq) }, func() {
		if p.marker.seen == seen {
			p.marker.saved = seen
		}
	})
}

// Flush saves how far the operator has read, once the UI has ended.
func (p *Pane) Flush(ctx context.Context) error {
	if seen := p.marker.seen; seen != p.marker.saved {
		return p.sources.Marks.MarkSeen(ctx, seen.Session, seen.Seq)
	}
	return nil
}

func (p *Pane) goToMarker() {
	if p.marker.set {
		p.goTo(p.marker.place)
	} else {
		p.env.Say("nothing is new since you left")
	}
}
