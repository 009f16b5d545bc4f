package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"reins/internal/event"
	"reins/internal/wire"
	"reins/store"
	"reins/store/query"
)

const eventsDescription = `Read a session's events word for word, in order: prompts, replies, tool calls and their results, including ` +
	`those that a compaction removed from your context (marked dropped). Events are numbered by seq, from 1. After a compaction, ` +
	`kinds=["prompt"] gives all that the user asked for; around=SEQ shows a search hit in its context; brief=true skims a long range ` +
	`at one line an event. Ask for little, since what you read fills your context. A reply that has next_cursor is incomplete: pass it ` +
	`as cursor to go on. A long event comes in parts, each with its offset and the whole length as text_bytes.`

const (
	defaultEvents  = 100
	defaultContext = 3
)

type eventsQuestion struct {
	Session string       `json:"session,omitempty" jsonschema:"A session id, or \".\" for your own, which is the default."`
	From    int          `json:"from,omitempty" jsonschema:"Start at this seq. Default: the first event."`
	To      int          `json:"to,omitempty" jsonschema:"End at this seq, inclusive. Default: the last event."`
	Offset  int          `json:"offset,omitempty" jsonschema:"With from: start at this byte of that event's text, such as the offset of a search hit."`
	Around  int          `json:"around,omitempty" jsonschema:"Instead of from and to: the event at this seq, and those on each side."`
	Context *int         `json:"context,omitempty" jsonschema:"With around: how many events on each side. Default 3."`
	Last    int          `json:"last,omitempty" jsonschema:"Only the last so many events of the range."`
	Kinds   []event.Kind `json:"kinds,omitempty" jsonschema:"Only these kinds: prompt (the user's words), reply, thinking, tool_call, tool_result, compaction, interrupt, error, limit, system, other."`
	Lineage bool         `json:"lineage,omitempty" jsonschema:"Read the whole lineage as one history: the sessions before and after a reset or /clear, forks, and (except with around or last) subagents. Positions are still those of session."`
	Brief   bool         `json:"brief,omitempty" jsonschema:"Give only the first line or so of each event."`
}

type eventsArgs struct {
	eventsQuestion
	Limit int `json:"limit,omitempty" jsonschema:"The most events in one reply. Default 100."`
	paging
}

type eventsPlace struct {
	Next point `json:"n"`
	// Offset is how much of Next's text was given, and Sum is the checksum of that much.
	Offset int    `json:"o,omitempty"`
	Sum    uint32 `json:"c,omitempty"`
	// Until is where Next's session ended when the reading of it began. An agent that reads its own
	// session adds to it with every call, and would never reach the end.
	Until int   `json:"u,omitempty"`
	End   point `json:"e"`
	// Named is the session whose lineage is read, if that is what was asked.
	Named string `json:"l,omitempty"`
}

type eventsReply struct {
	Events []eventPart `json:"events"`
	footer
}

// eventPart is an event, with all of its text unless TextBytes is set.
type eventPart struct {
	wire.Event
	Dropped   dropped `json:"dropped,omitempty"`
	Offset    int     `json:"offset,omitempty"`
	TextBytes int     `json:"text_bytes,omitempty"`
	// Recall marks a result of these tools. Its text repeats other events, so it is given only when asked for alone.
	Recall bool `json:"recall,omitempty"`
}

// eventsReading fills one reply.
type eventsReading struct {
	*view
	page   *page
	cursor cursor[eventsQuestion, eventsPlace]
	reply  eventsReply
	limit  int
}

func getEvents(ctx context.Context, v *view, args eventsArgs) (string, error) {
	p, badSize := args.page()
	var badKind error
	args.Kinds, badKind = query.ParseKinds(args.Kinds, event.Kinds())
	c, badCursor := readCursor[eventsPlace](toolEvents, args.Cursor, args.eventsQuestion)
	if err := cmp.Or(badSize, badKind, badCursor, notNegative(args.Limit), c.Question.check()); err != nil {
		return "", err
	}
	var h history
	var err error
	if args.Cursor == "" {
		h, c.Place, err = v.planReading(ctx, c.Question)
	} else {
		h, err = v.historyAt(c.Question, c.Place)
	}
	if err != nil {
		return "", err
	}
	r := &eventsReading{view: v, page: p, cursor: c, limit: cmp.Or(args.Limit, defaultEvents),
		reply: eventsReply{Events: []eventPart{}, footer: footer{Notice: v.notice}}}
	err = r.read(ctx, h)
	r.reply.NextCursor = ""
	return p.finish(err, r.reply)
}

func (q eventsQuestion) check() error {
	switch {
	case q.Around > 0 && (q.From > 0 || q.To > 0 || q.Last > 0):
		return errors.New("around cannot be combined with from, to or last")
	case q.To > 0 && q.From > q.To:
		return fmt.Errorf("from %d is after to %d", q.From, q.To)
	case q.Offset > 0 && (q.From == 0 || q.Last > 0 || q.Brief):
		return errors.New("offset needs from, and cannot be combined with last or brief")
	}
	return notNegative(q.From, q.To, q.Offset, q.Around, q.context(), q.Last)
}

func (q eventsQuestion) context() int { return *cmp.Or(q.Context, new(defaultContext)) }

func (r *eventsReading) read(ctx context.Context, h history) error {
	start := r.cursor.Place
	for _, s := range h.between(start.Next, start.End) {
		if s.name() == start.Next.Session && start.Until > 0 {
			s.filter.To = start.Until
		}
		err := s.each(ctx, r.Events, func(e store.Event) error {
			if len(r.reply.Events) == r.limit {
				return errFull
			}
			return r.add(ctx, e, eventsPlace{Next: pointOf(e), Until: s.filter.To, End: start.End, Named: start.Named})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// add offers the event at a place: whole, or else as much as fits.
func (r *eventsReading) add(ctx context.Context, e store.Event, at eventsPlace) error {
	part, text, err := r.describe(ctx, e)
	if err != nil {
		return err
	}
	if at.Next == r.cursor.Place.Next {
		part.Offset, err = r.cursor.Place.offsetIn(text)
		if err != nil {
			return err
		}
	}
	draft := func(piece string) eventsReply {
		part, next := part, at
		part.Text = piece
		if len(piece) < len(text) {
			part.TextBytes = len(text)
		}
		if end := part.Offset + len(piece); end < len(text) {
			next.Offset, next.Sum = end, checksum(text[:end])
		} else {
			next.Next.Seq++
		}
		return eventsReply{append(slices.Clip(r.reply.Events), part), footer{r.notice, r.cursor.at(next)}}
	}
	rest := text[part.Offset:]
	if len(rest) < r.page.maxBytes {
		whole := draft(rest)
		if err := r.page.offer(whole); !errors.Is(err, errFull) {
			r.reply = whole
			return err
		}
	}
	return r.page.offerPart(rest, func(piece string) any { return draft(piece) })
}

// describe returns an event without its text, and the text that was asked for.
func (r *eventsReading) describe(ctx context.Context, e store.Event) (part eventPart, text string, err error) {
	question := r.cursor.Question
	part.Event = wire.NewEvent(e, "")
	part.Tool = clip(part.Tool, longestLabel)
	part.Dropped, err = r.dropped(ctx, e)
	if err != nil || question.Brief {
		return part, e.Summary, err
	}
	if e.Kind == event.KindToolResult && (question.From != e.Seq || question.To != e.Seq) {
		part.Recall, err = r.isEcho(ctx, e, "")
		if err != nil || part.Recall {
			return part, "", err
		}
	}
	body, err := r.Events.Body(ctx, e)
	return part, body.Text, err
}

// offsetIn returns where to go on in Next's text: at its start, if the agent has since changed what was given.
func (p eventsPlace) offsetIn(text string) (int, error) {
	switch asked := p.Until == 0; {
	case asked && p.Offset > len(text):
		return 0, fmt.Errorf("offset %d is past the end of event %d, whose text has %d bytes", p.Offset, p.Next.Seq, len(text))
	case asked:
		return runeStart(text, p.Offset), nil
	case p.Offset < 0 || p.Offset > len(text) || checksum(text[:p.Offset]) != p.Sum:
		return 0, nil
	}
	return p.Offset, nil
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }
