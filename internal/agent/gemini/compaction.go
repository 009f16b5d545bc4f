package gemini

import (
	"cmp"
	"slices"
	"time"

	"reins/internal/event"
)

// snapshot is a compaction under way. The CLI writes the summary, writes the messages that it
// spares again under new ids, and then removes all of the old ones.
type snapshot struct {
	Key  string    `json:"key"`
	Time time.Time `json:"time"`
	// Prompts are the event keys of the prompts before it. The last Restated of them were spared.
	Prompts  []string `json:"prompts,omitempty"`
	Restated int      `json:"restated,omitempty"`
}

// prompts returns the keys of the prompts in the history, with "" for one that an earlier compaction restated.
func (d *decoder) prompts() []string {
	var keys []string
	for _, k := range d.History {
		if k.Prompt {
			keys = append(keys, k.eventKey())
		}
	}
	return keys
}

func (k historyItem) eventKey() string {
	if k.First == "" {
		return ""
	}
	return k.Key + k.First
}

// restates reports whether a message was said before. The time tells it from one that follows a
// compaction which was never finished.
func (d *decoder) restates(m message) bool {
	const longestCompaction = 5 * time.Second
	c := d.Compaction
	return c != nil && len(c.Prompts) > 0 && m.key != c.Key && !m.notice && m.usage.Tokens.Total() == 0 &&
		m.time.Sub(c.Time) < longestCompaction
}

func (d *decoder) restate(m message) {
	if m.prompt {
		d.Compaction.Restated++
	}
	d.remember(historyItem{Key: m.key, Prompt: m.prompt})
}

// finishCompaction drops what the snapshot replaced, and reports it again with what it spared.
func (d *decoder) finishCompaction(e event.Event, isRemoved func(historyItem) bool, out *event.Changes) {
	c := d.Compaction
	e.Key, e.Time, e.Compaction.TokensBefore = c.Key+slotText, c.Time, d.Context
	e.Compaction.KeepFrom = cmp.Or(c.Prompts[max(0, len(c.Prompts)-c.Restated):]...)
	for _, k := range slices.Backward(d.History[:max(0, d.indexOf(c.Key))]) {
		if isRemoved(k) {
			break
		}
		e.Compaction.KeepFrom = cmp.Or(k.eventKey(), e.Compaction.KeepFrom) // spared under its own id
	}
	out.Events = append(out.Events, e)
	d.History, d.Compaction = slices.DeleteFunc(d.History, isRemoved), nil
}

// isNewSnapshot reports whether a message of a whole new history makes that history a compaction.
func (d *decoder) isNewSnapshot(m message) bool {
	if d.Compaction != nil {
		return m.snapshot && m.key == d.Compaction.Key
	}
	return m.snapshot && m.key != d.LastSnapshot && d.Context > 0
}

// replaceCompacted reads only the snapshot: the messages beside it were said before.
func (d *decoder) replaceCompacted(r *record, at int, isRemoved func(historyItem) bool, out *event.Changes) {
	if d.Compaction == nil {
		d.add(r, r.messages[at], out)
	}
	for _, m := range r.messages[at+1:] {
		if d.indexOf(m.key) < 0 {
			d.restate(m)
		}
	}
	d.finishCompaction(r.Parts[r.messages[at].from], isRemoved, out)
}
