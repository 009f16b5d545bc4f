package decode

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/event"
	"reins/internal/jsontext"
)

// CompactedText is the text of a compaction of which the log says no more.
const CompactedText = "Context compacted"

// Record is what one record says by itself, before a decoder applies its state. Until then, a
// call's Key and a result's Call hold the model's own call id.
type Record struct {
	Parts
	Facts   event.Facts
	Unknown []string
}

// AddUnknown keeps a value that was not understood, and names its shape for `reins doctor`.
func (r *Record) AddUnknown(shape string, value gjson.Result) {
	r.Unknown = append(r.Unknown, shape)
	r.AddOther(value)
}

// AddLimit appends a rate or usage limit, which ends the turn.
func (r *Record) AddLimit(text string) {
	r.Add(event.Event{Kind: event.KindLimit, Error: true, Body: event.Body{Text: text}})
	r.Facts.Turn = event.TurnLimited
}

// Report hands on the record's facts and unknown shapes.
func (r *Record) Report(out *event.Changes) {
	out.Facts.Merge(r.Facts)
	out.NotUnderstood = append(out.NotUnderstood, r.Unknown...)
}

// PartIdentity is the identity of one of the events of the record that has this key.
func PartIdentity(key string, part int) event.Identity {
	return event.Identity{Key: key + "." + strconv.Itoa(part)}
}

// Parts are the events that one record could yield, before any state is applied to them.
type Parts []event.Event

// Add appends an event and numbers it. A prompt's subject, and so a title, is what was typed of it.
func (p *Parts) Add(e event.Event) {
	if e.Kind == event.KindPrompt {
		if typed := Typed(e.Text); typed != strings.TrimSpace(e.Text) {
			e.Subject = typed
		}
	}
	e.Part = len(*p)
	*p = append(*p, e)
}

// AddText appends an event that is only text, unless the text is blank.
func (p *Parts) AddText(kind event.Kind, tag event.Tag, text string) {
	if strings.TrimSpace(text) != "" {
		p.Add(event.Event{Kind: kind, Tag: tag, Error: kind == event.KindError, Body: event.Body{Text: text}})
	}
}

// AddKeyed is AddText for a format that keys a record's events itself. It takes a limit for an error too.
func (p *Parts) AddKeyed(key string, kind event.Kind, tag event.Tag, text string) {
	if strings.TrimSpace(text) != "" {
		p.Add(event.Event{Identity: event.Identity{Key: key}, Kind: kind, Tag: tag,
			Error: kind == event.KindError || kind == event.KindLimit, Body: event.Body{Text: text}})
	}
}

// JoinText is AddText, but goes on with the last event if that is of the same sort.
func (p *Parts) JoinText(kind event.Kind, tag event.Tag, text string) {
	if last := len(*p) - 1; last >= 0 && (*p)[last].Kind == kind && (*p)[last].Tag == tag {
		(*p)[last].Text += "\n" + text
		return
	}
	p.AddText(kind, tag, text)
}

// AddCompaction appends a compaction, and its summary if there is one.
func (p *Parts) AddCompaction(summary string) {
	p.AddText(event.KindCompaction, "", CompactedText)
	p.AddText(event.KindSystem, event.TagSummary, summary)
}

// AddOther keeps a value that was not understood.
func (p *Parts) AddOther(value gjson.Result) {
	p.Add(event.Event{Kind: event.KindOther, Body: event.Body{Text: jsontext.Flatten(value)}})
}

// Bodies returns the body of each part, for [event.Format].
func (p Parts) Bodies() []event.Body {
	bodies := make([]event.Body, len(p))
	for i := range p {
		bodies[i] = p[i].Body
	}
	return bodies
}

// Shape names an unknown shape for [event.Changes], such as `type "x"`.
func Shape(field, value string) string {
	const longest = 60
	return field + " " + strconv.Quote(value[:min(len(value), longest)])
}
