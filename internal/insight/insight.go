// Package insight tells what an agent did, from the archive alone and with no model call.
//
// Every method of [Reader] takes a history: one session, or the chain of resets and continuations
// that store.Sessions.Chain returns, oldest first. History that a fork copied is left out. What the
// history's subagents changed, ran and spent is counted in, under their own [Ref].
//
//   - [Reader.Digest] says what happened since an event or a time; [Reader.Unseen] gives that point
//     for "since I left". [Digest.Sections] lays it out for a screen, and [Digest.Markdown] for a page.
//   - [Reader.Verdict] says how the tests stand, and what calls for a look before the work is trusted.
//   - [Reader.Memories] lists what the agent wrote to its memory, instruction and handoff files.
//   - [Reader.Chart] gives the run by hour or day, and [Sparkline] draws store.Events.Activity.
//
// Digest and Memories read event bodies, which takes a moment in a long session: call them off the
// screen's goroutine. Text is as logged unless its comment says otherwise: see package safetext.
package insight

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"reins/internal/event"
	"reins/internal/price"
	"reins/internal/repository"
	"reins/store"
	"reins/store/query"
)

// Reader computes insights. It remembers what it has read for verdicts, and is safe for concurrent use.
type Reader struct {
	archive Archive
	prices  *price.Table
	hides   func(event.Session) bool
	// checkpoints may be nil.
	checkpoints Checkpoints
	// testCommands are the words with which the operator's own test commands start.
	testCommands [][]string
	trails       *trails
	here         event.Host
}

// New returns a reader of an archive.
func New(archive Archive, prices *price.Table) *Reader {
	return &Reader{archive: archive, prices: prices, trails: &trails{}}
}

// On returns a reader on the machine with this name.
func (r *Reader) On(here event.Host) *Reader {
	next := *r
	next.here = here
	return &next
}

// Without returns a reader that leaves out the subagents for which hides is true.
func (r *Reader) Without(hides func(event.Session) bool) *Reader {
	next := *r
	next.hides = hides
	return &next
}

// Ref names the event that something comes from. Its agent is that of the history.
type Ref struct {
	Session string    `json:"session"`
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
}

func refOf(e store.Event) Ref { return Ref{e.Session.ID, e.Seq, e.Time} }

func (r Ref) ref() Ref { return r }

// Since is where a digest starts. The zero value is the start of the history.
type Since struct {
	// Session and Seq name the first event that is included, which need not exist yet.
	Session string
	Seq     int
	// Time is used if Session is empty.
	Time time.Time
}

// Unseen returns the point after the last event of a history that the operator saw, or the zero
// Since if they saw none.
func (r *Reader) Unseen(ctx context.Context, history []event.Session) (Since, error) {
	for i := len(history) - 1; i >= 0; i-- {
		if seen, err := r.archive.Sessions.Seen(ctx, history[i].Key); err != nil || seen > 0 {
			return Since{Session: history[i].Key.ID, Seq: seen + 1}, err
		}
	}
	return Since{}, nil
}

// ErrBadSince is wrapped by the error for text that ParseSince cannot read.
var ErrBadSince = errors.New(`takes an event number, a date such as 2026-03-14, an age such as 8h, or "seen"`)

// ParseSince reads a start as the operator types it: nothing, "seen", the number of one of session's
// events, or a date or an age.
func (r *Reader) ParseSince(ctx context.Context, text string, session event.Session, history []event.Session) (Since, error) {
	switch text {
	case "":
		return Since{}, nil
	case "seen":
		return r.Unseen(ctx, history)
	}
	if seq, err := strconv.Atoi(text); err == nil && seq >= 0 {
		return Since{Session: session.Key.ID, Seq: seq}, nil
	}
	start, _, err := query.ParseTime(text, time.Now())
	if err != nil {
		return Since{}, fmt.Errorf("%w, not %q", ErrBadSince, text)
	}
	return Since{Time: start}, nil
}

// stretch is the part of one session that is looked at.
type stretch struct {
	event.Session
	// from is the first event, and after is when the stretch begins, for what has only a time.
	from  int
	after time.Time
	// delegated marks a subagent of the history.
	delegated bool
}

func (s stretch) filter(kinds ...event.Kind) store.EventFilter {
	return store.EventFilter{From: s.from, Own: true, Kinds: kinds}
}

// stretches returns the history from since on, each session followed by its subagents.
func (r *Reader) stretches(ctx context.Context, history []event.Session, since Since) ([]stretch, error) {
	var all []stretch
	reached := since.Session == ""
	for _, session := range history {
		reached = reached || session.Key.ID == since.Session
		if !reached {
			continue
		}
		own, err := r.stretchOf(ctx, session, since)
		if err != nil {
			return nil, err
		}
		family, err := r.archive.Relatives.WithSubagents(ctx, session.Key)
		if err != nil {
			return nil, err
		}
		all = append(all, own)
		for _, child := range family[1:] {
			if child.UpdatedAt.Before(own.after) || r.hides != nil && r.hides(child) {
				continue
			}
			part, err := r.stretchOf(ctx, child, Since{Time: own.after})
			if err != nil {
				return nil, err
			}
			part.delegated = true
			all = append(all, part)
		}
	}
	return all, nil
}

func (r *Reader) stretchOf(ctx context.Context, session event.Session, since Since) (stretch, error) {
	part := stretch{Session: session, from: 1, after: since.Time}
	switch {
	case since.Session == session.Key.ID && since.Seq > 1:
		part.from = since.Seq
		before, err := r.archive.Events.List(ctx, session.Key, store.EventFilter{To: since.Seq - 1, Limit: 1, Last: true})
		if len(before) > 0 {
			part.after = before[0].Time.Add(time.Millisecond)
		}
		return part, err
	case since.Session == "" && since.Time.After(session.StartedAt):
		part.from = session.LastSeq + 1
		first, err := r.archive.Events.List(ctx, session.Key, store.EventFilter{Since: since.Time, Limit: 1})
		if len(first) > 0 {
			part.from = first[0].Seq
		}
		return part, err
	}
	return part, nil
}

// eachPair visits each of one session's events with its call or its result, or else with the zero event.
func (r *Reader) eachPair(ctx context.Context, events []store.Event, visit func(e, pair store.Event) error) error {
	const pageSize = 500
	for page := range slices.Chunk(events, pageSize) {
		pairs, err := r.archive.Events.Pairs(ctx, page)
		for i := 0; err == nil && i < len(page); i++ {
			err = visit(page[i], pairs[page[i].Pair])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// shortPath gives a file one name, however a tool named it: a relative one if it is below dir.
func shortPath(path, dir string) string {
	path = repository.FullPath(path, dir)
	if relative, err := filepath.Rel(repository.FullPath(".", dir), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func refused(call store.Event) bool {
	return call.Outcome != nil && call.Outcome.Tag == event.TagDenied
}

func succeeded(call store.Event) bool {
	return call.Outcome != nil && !call.Outcome.Error && !refused(call)
}
