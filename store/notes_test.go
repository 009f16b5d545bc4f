package store_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"reins/internal/agent/claude"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

// shorterFormat is the next version of a decoder, which drops the records that say "noise".
type shorterFormat struct{ event.Format }

func (f shorterFormat) Version() int { return f.Format.Version() + 1 }

func (f shorterFormat) NewDecoder(stream event.Stream) event.Decoder {
	return &shorterDecoder{f.Format.NewDecoder(stream)}
}

type shorterDecoder struct{ inner event.Decoder }

func (d *shorterDecoder) Decode(record string, out *event.Changes) {
	if !strings.Contains(record, "noise") {
		d.inner.Decode(record, out)
	}
}

func TestNotesAndTheSeenMarkStayWithTheirEventsThroughARebuild(t *testing.T) {
	t.Parallel()
	ctx, m, log := t.Context(), New(t), NewLog(1)
	m.Append(log, log.Prompt("one"), log.Reply("noise"), log.Reply("two"), log.Reply("three"))
	m.CatchUp()
	note, err := m.Notes.Add(ctx, Key(log), 3, " about two ")
	Must(t, errors.Join(err, m.Sessions.MarkSeen(ctx, Key(log), 4), m.Sessions.MarkSeen(ctx, Key(log), 1)))
	if _, err := m.Notes.Add(ctx, Key(log), 5, "too far"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a note on no event gives %v", err)
	}

	newer, err := store.Open(ctx, m.Path(), store.Formats{claude.Name: shorterFormat{m.Formats[claude.Name]}})
	Must(t, err)
	defer newer.Close()
	Must(t, newer.Ingest.DeriveAgain(ctx, store.OutdatedGroup{Key(log)}))

	if notes, err := m.Notes.List(ctx, Key(log)); err != nil || len(notes) != 1 || notes[0].Seq != 2 || notes[0].Text != "about two" {
		t.Errorf("the notes are %+v: %v", notes, err)
	}
	if seen, err := m.Sessions.Seen(ctx, Key(log)); err != nil || seen != 3 {
		t.Errorf("the operator saw up to %d: %v", seen, err)
	}
	if err := m.Notes.Remove(ctx, Key(NewLog(2)), note.ID); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("removing another session's note gives %v", err)
	}
	if Must(t, m.Notes.Remove(ctx, Key(log), note.ID)); m.Find("about") != nil {
		t.Error("a removed note is still found")
	}
}

func TestSearchFindsNotesUnderItsFilters(t *testing.T) {
	t.Parallel()
	const said, first, second = "the retry is wrong", "retry again later", "数据库 retry"
	ctx, m, one, other := t.Context(), New(t), NewLog(1), NewLog(2)
	m.Append(one, one.Prompt(said))
	m.Append(other, other.Prompt("hello"))
	m.CatchUp()
	_, firstErr := m.Notes.Add(ctx, Key(one), 1, first)
	_, secondErr := m.Notes.Add(ctx, Key(other), 1, second)
	Must(t, errors.Join(firstErr, secondErr))
	for search, want := range map[string][]string{
		"retry":                       {second, first, said},
		"retry -again":                {second, said},
		"数据":                          {second},
		"kind:note":                   {second, first},
		"retry -kind:note":            {said},
		"retry kind:prompt":           {said},
		"wrong kind:prompt kind:note": {said},
		"retry session:" + one.ID:     {first, said},
		"retry project:" + other.Cwd:  {second},
		"retry until:2026-03-02":      {said},
		"retry since:2026-03-03":      {second, first},
		"retry agent:codex":           nil,
		"retry tool:Bash":             nil,
		"retry is:error":              nil,
	} {
		times, err := m.Index.HitTimes(ctx, m.Query(search), store.SearchOptions{})
		if got := m.Find(search); !slices.Equal(got, want) || len(times) != len(want) || err != nil {
			t.Errorf("%s finds %q and counts %d, want %q: %v", search, got, len(times), want, err)
		}
	}

	var paged []string
	for options := (store.SearchOptions{Limit: 1}); len(paged) < 5; {
		hits, err := m.Index.Search(ctx, m.Query("retry"), options)
		if Must(t, err); len(hits) != 1 {
			break
		}
		paged, options.After = append(paged, hits[0].Text), hits[0].Position
	}
	if want := []string{second, first, said}; !slices.Equal(paged, want) {
		t.Errorf("page by page it finds %q", paged)
	}
}

func TestInputsAreKeptOnceAndNewestFirst(t *testing.T) {
	t.Parallel()
	ctx, m := t.Context(), New(t)
	Must(t, m.Inputs.Add(ctx, store.InputSteer, "two\nlines"))
	for i := range 202 {
		Must(t, m.Inputs.Add(ctx, store.InputQuery, strconv.Itoa(i)))
	}
	Must(t, errors.Join(m.Inputs.Add(ctx, store.InputQuery, "200"), m.Inputs.Add(ctx, store.InputQuery, " ")))
	queries, err := m.Inputs.List(ctx, store.InputQuery)
	if err != nil || len(queries) != 200 || !slices.Equal(queries[:3], []string{"200", "201", "199"}) {
		t.Errorf("the queries are %q: %v", queries, err)
	}
	if steers, err := m.Inputs.List(ctx, store.InputSteer); err != nil || !slices.Equal(steers, []string{"two\nlines"}) {
		t.Errorf("the steers are %q: %v", steers, err)
	}
}
