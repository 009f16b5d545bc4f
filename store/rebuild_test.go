package store_test

import (
	"os"
	"strings"
	"testing"

	"reins/internal/agent/claude"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

// betterFormat is the next version of a decoder, which also knows a title, and trips on one word.
type betterFormat struct{ event.Format }

func (f betterFormat) Version() int { return f.Format.Version() + 1 }

func (f betterFormat) NewDecoder(stream event.Stream) event.Decoder {
	return &betterDecoder{f.Format.NewDecoder(stream)}
}

type betterDecoder struct{ inner event.Decoder }

func (d *betterDecoder) Decode(record string, out *event.Changes) {
	if strings.Contains(record, "tripwire") {
		panic("out of range")
	}
	d.inner.Decode(record, out)
	out.Facts.Title, out.Facts.TitleRank = "better", event.TitleChosen
}

func TestANewDecoderImprovesLogsThatAreGone(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	m.Append(log, log.Prompt("one"), log.Reply("tripwire"), log.Reply("two"))
	m.CatchUp()
	Must(t, os.Remove(log.Path(m.Home)))

	newer, err := store.Open(t.Context(), m.Path(), store.Formats{claude.Name: betterFormat{m.Formats[claude.Name]}})
	Must(t, err)
	defer newer.Close()
	Must(t, newer.Ingest.DeriveAgain(t.Context(), store.OutdatedGroup{Key(log)}))

	if s, err := m.Sessions.Get(t.Context(), Key(log)); err != nil || s.Title != "better" || s.Usage.Total().Calls != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
	m.WantTexts(Key(log), "one", "two")
	if hits := append(m.Find("one"), m.Find("tripwire")...); len(hits) != 1 {
		t.Errorf("the index holds %q", hits)
	}
	if problems, err := m.Health.Problems(t.Context()); err != nil || len(problems) != 1 || problems[0].Line != 2 ||
		problems[0].Detail != "the decoder failed: out of range" {
		t.Errorf("the problems are %+v: %v", problems, err)
	}
}

func TestTheSlowerOfTwoReadersChangesNothing(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	stream := store.Stream{Stream: event.Stream{Session: Key(log), Framing: event.FramingJSONLines}, Path: "log"}
	line := log.Prompt("once")
	for _, wantConflict := range []bool{false, true} {
		appender, err := m.Ingest.Append(t.Context(), stream)
		Must(t, err)
		batch, err := appender.Prepare(store.Input{Data: line, Seen: log.Now, AtEnd: true})
		Must(t, err)
		if Must(t, m.Ingest.Commit(t.Context(), batch)); batch.Conflict != wantConflict {
			t.Errorf("conflict: %v", batch.Conflict)
		}
	}
	m.WantTexts(Key(log), "once")
}

func TestALogThatArrivesLineByLineIsKeptInFewChunks(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	for range 34 {
		m.Append(log, log.Reply(log.Text(100)))
		m.CatchUp()
	}
	var chunks int
	if Must(t, openDirectly(t, m.Path()).QueryRow(`SELECT count(*) FROM chunks`).Scan(&chunks)); chunks != 4 {
		t.Errorf("%d chunks, want the merged one and the three after it", chunks)
	}
	m.WantClean()
}
