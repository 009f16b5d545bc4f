// Package export writes sessions out. The bytes depend on the log alone: on no time zone, no time
// at which a line was first seen, no price, and, without Lineage, no other session or file.
package export

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"reins/internal/event"
	"reins/internal/secret"
	"reins/store"
)

// Format is a way to write a session.
type Format string

// The formats.
const (
	Raw      Format = "raw"
	JSONL    Format = "jsonl"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// Options say what to write.
type Options struct {
	Format Format
	// From and To are inclusive, and narrow only the session that is named. Zero does not.
	From, To int
	// Lineage adds the session's whole family.
	Lineage bool
	Redact  bool
	// Log picks one of Logs for Raw, counting from 1.
	Log int
	// Terminal says that control characters would be obeyed, so that Raw shows their symbols.
	Terminal bool
}

// Validate refuses options that contradict each other.
func (o Options) Validate() error {
	switch {
	case o.To > 0 && o.From > o.To:
		return fmt.Errorf("--from %d is after --to %d", o.From, o.To)
	case o.Log > 0 && (o.Format != Raw || o.Lineage || o.From+o.To > 0):
		return errors.New("--log goes with --format raw, and without --from, --to and --lineage")
	}
	return nil
}

// part is one session of an export.
type part struct {
	key      event.SessionKey
	from, to int
	// parent and relation are set only when the parent is in the export too.
	parent   string
	relation event.Relation
	// title is the start of the first prompt. An agent's own title may be in another file.
	title string
}

// page is a format that is made of events. Flushing the writer reports its errors.
type page interface {
	open(parts []part)
	section(p part)
	event(e store.Event, text string) error
	close()
}

// Archive is all that an export reads. The store's subjects Sessions, Events and Ingest fit it.
type Archive struct {
	Sessions interface {
		Get(context.Context, event.SessionKey) (event.Session, error)
	}
	Relatives interface {
		Lineage(ctx context.Context, key event.SessionKey, order func(a, b event.Session) int) ([]event.Session, error)
	}
	Events interface {
		List(context.Context, event.SessionKey, store.EventFilter) ([]store.Event, error)
		Each(context.Context, event.SessionKey, store.EventFilter, func(store.Event) error) error
		Body(context.Context, store.Event) (event.Body, error)
		WriteRecords(ctx context.Context, key event.SessionKey, from, to int, w io.Writer) error
		WriteStream(context.Context, store.Stream, io.Writer) error
	}
	Logs interface {
		AllStreams(context.Context, event.SessionKey) ([]store.Stream, error)
	}
}

type exporter struct {
	Options
	archive Archive
	out     *bufio.Writer
}

// Write exports a session.
func Write(ctx context.Context, archive Archive, key event.SessionKey, options Options, w io.Writer) error {
	x := exporter{options, archive, bufio.NewWriter(w)}
	parts, err := x.parts(ctx, key)
	if err != nil {
		return err
	}
	switch options.Format {
	case Raw:
		err = x.writeRaw(ctx, parts)
	case JSONL:
		err = x.writePage(ctx, parts, &jsonLines{out: x.out})
	case Markdown:
		err = x.writePage(ctx, parts, &markdown{out: x.out})
	case HTML:
		err = x.writePage(ctx, parts, &htmlPage{out: x.out})
	default:
		err = fmt.Errorf("there is no format %q", options.Format)
	}
	return cmp.Or(err, x.out.Flush())
}

func (x exporter) parts(ctx context.Context, key event.SessionKey) ([]part, error) {
	session, err := x.archive.Sessions.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	if x.From > session.LastSeq {
		return nil, fmt.Errorf("--from %d is past the session's last event, %d", x.From, session.LastSeq)
	}
	family := []event.Session{session}
	if x.Lineage {
		family, err = x.archive.Relatives.Lineage(ctx, key, byBeginning)
		if err != nil {
			return nil, err
		}
	}
	var parts []part
	for i, s := range family {
		p := part{key: s.Key}
		if i > 0 {
			p.parent, p.relation = s.Parent, s.Relation
		}
		if s.Key == key {
			p.from, p.to = x.From, x.To
		}
		p.title, err = x.title(ctx, p)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// byBeginning is the order in which logs began.
func byBeginning(a, b event.Session) int {
	began := func(s event.Session) int64 {
		if s.ApproxTimes {
			return 0
		}
		return s.StartedAt.UnixMilli()
	}
	return cmp.Or(cmp.Compare(began(a), began(b)), cmp.Compare(a.Key.ID, b.Key.ID))
}

// title quotes nothing from outside the slice, and masks before it cuts, since half a key is not recognised.
func (x exporter) title(ctx context.Context, p part) (string, error) {
	const longest = 80
	prompts, err := x.archive.Events.List(ctx, p.key, store.EventFilter{From: p.from, To: p.to, Kinds: []event.Kind{event.KindPrompt}, Limit: 1})
	if err != nil || len(prompts) == 0 {
		return p.key.ID, err
	}
	body, err := x.archive.Events.Body(ctx, prompts[0])
	first, _, _ := strings.Cut(strings.TrimSpace(x.masked(body.Text)), "\n")
	title := fmt.Sprintf("%.*s", longest, first)
	if len(title) < len(first) {
		title += "…"
	}
	return cmp.Or(title, p.key.ID), err
}

func (x exporter) masked(text string) string {
	if x.Redact {
		return secret.Mask(text, "[REDACTED]")
	}
	return text
}

func (x exporter) writePage(ctx context.Context, parts []part, out page) error {
	out.open(parts)
	for _, p := range parts {
		out.section(p)
		err := x.archive.Events.Each(ctx, p.key, store.EventFilter{From: p.from, To: p.to}, func(e store.Event) error {
			body, err := x.archive.Events.Body(ctx, e)
			if err != nil {
				return err
			}
			// A time that names no zone is written as it stands in the log.
			e.Tool, e.Time = x.masked(e.Tool), e.Time.Add(e.AssumedOffset)
			return out.event(e, x.masked(body.Text))
		})
		if err != nil {
			return err
		}
	}
	out.close()
	return nil
}

// about describes a part, with quote around whatever comes from a log.
func (p part) about(quote func(string) string) string {
	text := "Session " + quote(p.key.ID) + " of " + quote(string(p.key.Agent))
	if p.parent != "" {
		text += ", a " + string(p.relation) + " of " + quote(p.parent)
	}
	if p.from > 0 {
		text += fmt.Sprintf(", from event %d", p.from)
	}
	if p.to > 0 {
		text += fmt.Sprintf(", up to event %d", p.to)
	}
	return text
}

// label names an event, with quote around whatever comes from a log.
func label(e store.Event, quote func(string) string) string {
	words := []string{strings.ReplaceAll(string(e.Kind), "_", " ")}
	for _, logged := range []string{e.Tool, string(e.Tag)} {
		if logged != "" {
			words = append(words, quote(logged))
		}
	}
	if e.Kind == event.KindToolResult && e.Pair > 0 {
		words = append(words, fmt.Sprintf("for #%d", e.Pair))
	}
	if e.Error && e.Kind != event.KindError && e.Tag != event.TagDenied {
		words = append(words, "✗ failed")
	}
	if e.Retracted {
		words = append(words, "(taken back)")
	}
	return strings.Join(words, " ")
}

// loggedTime is empty where the log has no time.
func loggedTime(e store.Event) string {
	if e.ApproxTime {
		return ""
	}
	return e.Time.UTC().Format("2006-01-02 15:04:05 UTC")
}
