package store_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/internal/session"
	"reins/store"
)

// copyInto copies history as a fork does that leaves no marker.
func copyInto(fork, parent *loggen.Session, history []byte) []byte {
	return bytes.ReplaceAll(history, []byte(parent.ID), []byte(fork.ID))
}

func TestCopiedHistoryIsShownTwiceAndCountedOnceInAnyOrder(t *testing.T) {
	t.Parallel()
	parent, fork, grandchild := NewLog(1), NewLog(2), NewLog(3)
	history := slices.Concat(parent.Prompt("shared"), parent.Reply("answer"))
	forked := slices.Concat(copyInto(fork, parent, history), fork.Prompt("branch"), fork.Reply("second"))
	logs := map[*loggen.Session][]byte{parent: history, fork: forked,
		grandchild: slices.Concat(copyInto(grandchild, fork, forked), grandchild.Prompt("twig"))}
	var first []string
	for _, order := range [][]*loggen.Session{{parent, fork, grandchild}, {grandchild, fork, parent}, {fork, grandchild, parent}} {
		m := New(t)
		for _, log := range order {
			for line := range bytes.Lines(logs[log]) {
				m.Append(log, line)
				m.CatchUp()
			}
		}
		if first != nil {
			WantSame(t, m.Fingerprint(), first)
			continue
		}
		first = m.Fingerprint()
		m.WantTexts(Key(fork), "shared", "answer", "branch", "second")
		for log, want := range map[*loggen.Session]string{parent: "1 1 ", fork: "1 1 " + parent.ID, grandchild: "1 0 " + fork.ID} {
			s, err := m.Sessions.Get(t.Context(), Key(log))
			if got := fmt.Sprint(s.Prompts, s.Usage.Total().Calls, " ", s.Parent); err != nil || got != want {
				t.Errorf("prompts, calls and parent are %q, want %q: %v", got, want, err)
			}
		}
		for _, search := range []string{"shared", "shared agent:claude", "shared session:" + fork.ID, "shared -session:" + parent.ID} {
			if hits := m.Find(search); len(hits) != 1 {
				t.Errorf("%s has %d hits", search, len(hits))
			}
		}
	}
}

// Each fork copies part of an earlier log, marked or not, and the logs then grow in any order.
func TestAFamilyOfForksIsTheSameHoweverItsLinesArrive(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		random, m := rand.New(rand.NewPCG(seed, 0)), New(t)
		var logs []*loggen.Session
		var lines [][][]byte
		for i := range 7 {
			log, own := NewLog(i+1), [][]byte{}
			if i > 0 {
				from := random.IntN(i)
				own = slices.Clone(lines[from][:1+random.IntN(len(lines[from]))])
				for at := 0; seed%3 != uint64(i%4) && at < len(own); at++ {
					own[at] = copyInto(log, logs[from], own[at])
				}
			}
			log.Now = log.Now.Add(time.Duration(random.IntN(100)) * time.Hour)
			logs, lines = append(logs, log), append(lines, append(own, log.Prompt("ask"), log.Reply("answer"), log.Reply("more")))
		}
		for len(logs) > 0 {
			i := random.IntN(len(logs))
			count := 1 + random.IntN(len(lines[i]))
			m.Append(logs[i], lines[i][:count]...)
			lines[i] = lines[i][count:]
			if len(lines[i]) == 0 {
				logs, lines = slices.Delete(logs, i, i+1), slices.Delete(lines, i, i+1)
			}
			if random.IntN(3) > 0 || len(logs) == 0 {
				m.CatchUp()
			}
		}
		m.WantClean()
		if hits := m.Find("ask"); len(hits) != 7 {
			t.Errorf("seed %d: 7 prompts have %d owners", seed, len(hits))
		}
	}
}

func TestALinkOverridesTheLogAndMakesAChain(t *testing.T) {
	t.Parallel()
	m, old, fresh := New(t), NewLog(1), NewLog(2)
	m.Append(old, old.Prompt("one"))
	Must(t, m.Sessions.Link(t.Context(), Key(fresh), old.ID, event.RelationReset))
	Must(t, m.Sessions.Link(t.Context(), Key(fresh), old.ID, event.RelationContinuation))
	m.Append(fresh, fresh.Prompt("two"))
	m.CatchUp()
	Must(t, m.Ingest.Rebuild(t.Context()))
	for _, from := range []*loggen.Session{old, fresh} {
		chain, err := session.RelativesIn(m.Sessions).Chain(t.Context(), Key(from))
		if err != nil || len(chain) != 2 || chain[0].Key != Key(old) || chain[1].Relation != event.RelationReset {
			t.Errorf("the chain is %+v: %v", chain, err)
		}
	}
}

func TestAnAnchorSurvivesARebuild(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	m.Append(log, log.Prompt("one"), log.Reply("two"), log.Prompt("three"))
	m.CatchUp()
	e, err := m.Events.Get(t.Context(), Key(log), 2)
	Must(t, err)
	Must(t, m.Ingest.Rebuild(t.Context()))
	rekeyed := store.Anchor{Key: e.Anchor.Key + 1, Stream: e.Anchor.Stream, Offset: e.Anchor.Offset}
	for _, anchor := range []store.Anchor{e.Anchor, rekeyed} {
		if seq, err := m.Events.SeqOf(t.Context(), Key(log), anchor); err != nil || seq != 2 {
			t.Errorf("%v names event %d: %v", anchor, seq, err)
		}
	}
}
