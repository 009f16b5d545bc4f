package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"reins/internal/event"
	"reins/internal/record"
	"reins/internal/safetext"
)

// Batch is a piece of a stream, compressed and decoded, ready for Commit.
type Batch struct {
	// Stamp, if set, is recorded for the stream's path: see Stamps.
	Stamp string
	// Conflict is set by Commit if the batch was left out because the stream had moved on.
	Conflict bool

	before, after Stream
	version       int
	atEnd         bool
	seen          int64
	usedSeen      bool
	chunks        []chunk
	steps         []step
	calls         []*callRow
	totals        []totalRow
	facts         event.Facts
	checkout      event.Checkout
	problems      []Problem
}

// Path returns where the batch's bytes came from.
func (b *Batch) Path() string { return b.after.Path }

// dir is the first directory that the batch names.
func (b *Batch) dir() string { return cmp.Or(b.after.Known.Cwd, b.facts.Cwd) }

// Size returns how many raw bytes the batch holds.
func (b *Batch) Size() int64 { return b.after.decoded - b.before.decoded }

// step is an event to insert or replace or, if it has no row, a retraction.
type step struct {
	row   *eventRow
	words string
	// prose is what the index of prose has of the event.
	prose string
	// keyless says that row.key is only the digest of the record so far.
	keyless bool
	// seen is when the record was first seen. It is set only if the record is dated in the future.
	seen int64
	// target is the key of a result's call, or of what is retracted.
	target int64
	onward bool
}

// batchBuilder is the record.Sink that fills a batch.
type batchBuilder struct {
	*Batch
	appender *Appender
	seenAt   func(upTo int64) int64
}

func (b *batchBuilder) Damage(damage record.Damage) {
	b.report(ProblemDamaged, damage.What, damage.Line, damage.Offset)
}

func (b *batchBuilder) report(kind ProblemKind, detail string, line, offset int64) {
	const mostDistinct = 100
	detail = summarise(detail, summarySize)
	for i, known := range b.problems {
		if known.Kind == kind && (known.Detail == detail || i >= mostDistinct) {
			b.problems[i].Count++
			return
		}
	}
	b.problems = append(b.problems, Problem{Kind: kind, Detail: detail, Count: 1, Line: line, Offset: offset})
}

func (b *batchBuilder) Record(r record.Record) {
	changes := b.appender.changesOf(r)
	session := b.before.Session
	for _, what := range changes.NotUnderstood {
		b.report(ProblemNotUnderstood, what, r.Line, r.Offset)
	}
	for _, retraction := range changes.Retractions {
		b.steps = append(b.steps, step{target: keyOf(session, retraction.Identity), onward: retraction.Onward})
	}
	for i := range changes.Events {
		b.addEvent(r, &changes.Events[i])
	}
	for _, call := range changes.Calls {
		b.addCall(r, call)
	}
	if changes.Total != nil {
		millis, _ := b.timeOf(r, time.Time{})
		b.totals = append(b.totals, newTotalRow(*changes.Total, millis))
	}
	b.facts.Merge(changes.Facts)
}

// changesOf recovers from a decoder's panic, which would otherwise stop the tail at this record for ever.
func (a *Appender) changesOf(r record.Record) (changes *event.Changes) {
	changes = &a.changes
	*changes = event.Changes{Place: placeOf(r), Events: changes.Events[:0], Calls: changes.Calls[:0]}
	defer func() {
		if fault := recover(); fault != nil {
			*changes = event.Changes{NotUnderstood: []string{fmt.Sprint("the decoder failed: ", fault)}}
		}
	}()
	a.decoder.Decode(r.Text, changes)
	return changes
}

func placeOf(r record.Record) event.Place {
	return event.Place{Offset: r.Offset, Size: int64(len(r.Text))}
}

// provisionally shows a text line that may yet grow, as one event that the next batch removes.
func (b *batchBuilder) provisionally(line record.Record) error {
	a := b.appender
	saved := a.stream.progress
	if changes := a.changesOf(line); len(changes.Events) > 0 {
		shown := &changes.Events[0]
		shown.Identity = event.Identity{Key: "\x00unfinished " + a.stream.Path + strconv.Itoa(a.stream.Generation)}
		b.addEvent(line, shown)
		saved.Provisional = keyOf(a.stream.Session, shown.Identity)
	}
	a.stream.progress = saved
	a.decoder = a.format.NewDecoder(a.stream.Stream)
	return json.Unmarshal(saved.Decoder, a.decoder)
}

// lastMillis is the start of the year 9999, after which RFC 3339 cannot write a time.
const lastMillis = 253370764800000

// timeOf falls back on the time of the record before, then on when the record was first seen.
func (b *batchBuilder) timeOf(r record.Record, logged time.Time) (millis int64, approximate bool) {
	last := &b.appender.stream.progress.LastTime
	if !logged.IsZero() {
		*last = min(max(logged.UnixMilli(), 1), lastMillis)
	}
	if *last != 0 {
		return *last, false
	}
	b.usedSeen = true
	return b.seenAt(r.Offset + int64(len(r.Text))), true
}

func (b *batchBuilder) addEvent(r record.Record, e *event.Event) {
	session := b.before.Session
	millis, approximate := b.timeOf(r, e.Time)
	place := cmp.Or(e.Earlier, placeOf(r))
	row := &eventRow{
		time: millis, key: keyOf(session, e.Identity), kind: e.Kind,
		record: extent{start: place.Offset, size: place.Size}, part: e.Part,
		digest: int64(int32(hash(e.Tool, e.Text))), tool: strings.Clone(e.Tool), class: e.Class, tag: e.Tag,
		summary: summaryOf(e), extra: extraOf(session, e), attachment: attachmentName(session.Agent, e.Attachment),
		flags: flags(0).with(flagError, e.Error || e.Kind == event.KindError).with(flagMarked, e.Copied || e.Echo).
			with(flagSidechain, e.Sidechain).with(flagEcho, e.Echo).with(flagApproxTime, approximate),
	}
	a := b.appender
	if !e.Time.IsZero() {
		a.stream.progress.LastOffset = e.AssumedOffset
	}
	row.extra.Offset = int64(a.stream.progress.LastOffset / time.Second)
	a.scratch = a.words.Append(a.scratch[:0], e.Text)
	next := step{row: row, words: string(a.scratch), prose: proseOf(e), keyless: e.Key == ""}
	if inFuture(millis) {
		next.seen, b.usedSeen = b.seenAt(r.Offset+int64(len(r.Text))), true
	}
	if next.keyless {
		row.key = hash(r.Text, strconv.Itoa(e.Part))
	}
	if e.Call != "" {
		next.target = keyOf(session, event.Identity{Key: e.Call, Shared: e.Shared})
	}
	b.steps = append(b.steps, next)
}

func (b *batchBuilder) addCall(r record.Record, call event.ModelCall) {
	if call.Key == "" {
		call.Key = r.Text
	}
	millis, _ := b.timeOf(r, call.Time)
	b.calls = append(b.calls, newCallRow(b.before.Session, call, millis))
}

func attachmentName(agent event.Agent, name string) string {
	if name == "" {
		return ""
	}
	return string(agent) + ":" + name
}

func extraOf(session event.SessionKey, e *event.Event) eventExtra {
	extra := eventExtra{Child: strings.Clone(e.Child), TokensBefore: e.Compaction.TokensBefore, TokensAfter: e.Compaction.TokensAfter}
	extra.traces = tracesOf(e)
	if e.Branch != "" {
		extra.Branch = hash(e.Branch)
	}
	if keep := e.Compaction.KeepFrom; keep != "" {
		extra.KeepFrom = keyOf(session, event.Identity{Key: keep, Shared: e.Shared})
	}
	for _, edit := range e.Edits {
		added, removed := edit.LineCounts()
		extra.Added, extra.Removed = extra.Added+added, extra.Removed+removed
	}
	return extra
}

// summarySize fills a row of a wide terminal. A result's summary only follows its call's.
const (
	summarySize       = 128
	resultSummarySize = 40
)

func summaryOf(e *event.Event) string {
	if e.Kind == event.KindToolResult && !e.Error {
		return summarise(e.Text, resultSummarySize)
	}
	return summarise(cmp.Or(e.Subject, e.Text), summarySize)
}

// summarise returns the start of text as one harmless line.
func summarise(text string, size int) string {
	text = strings.TrimSpace(text)
	if len(text) <= size {
		return strings.Clone(safetext.Line(text))
	}
	for cut := size; cut > size-utf8.UTFMax; cut-- {
		if utf8.RuneStart(text[cut]) {
			size = cut
			break
		}
	}
	return safetext.Line(text[:size]) + "…"
}
