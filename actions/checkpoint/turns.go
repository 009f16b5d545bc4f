package checkpoint

import (
	"context"
	"fmt"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/store"
)

// Turn is a prompt and what the agent did about it.
type Turn struct {
	// Number counts from 1.
	Number int
	// Prompt is the start of its text, as one harmless line.
	Prompt string
	// first is the event that began it, firstCall its first tool call, and last the agent's last step.
	first, firstCall, last int
	// began and ended are zero where the log does not tell.
	began, ended time.Time
}

// workedIn reports whether the turn may have changed files after one event and up to another.
func (t Turn) workedIn(after, upTo int) bool {
	return t.firstCall > 0 && t.firstCall <= upTo && t.last > after
}

func (t Turn) covers(at time.Time) bool {
	return !at.Before(t.began) && (t.ended.IsZero() || !at.After(t.ended))
}

func (s *Service) turns(ctx context.Context, session event.Session) ([]Turn, error) {
	var turns []Turn
	// opener is a command or a side channel's message. It begins a turn if it wakes the agent.
	var opener store.Event
	resting := true
	begin := func(e store.Event) {
		turn := Turn{Number: len(turns) + 1, Prompt: e.Summary, first: e.Seq, last: e.Seq}
		if !e.ApproxTime {
			turn.began = e.Time
		}
		if n := len(turns); n > 0 && turns[n-1].ended.IsZero() {
			turns[n-1].ended = turn.began
		}
		turns, opener, resting = append(turns, turn), store.Event{}, false
	}
	filter := store.EventFilter{Own: true, Kinds: append(stepKinds(), event.KindSystem)}
	err := s.store.Events.Each(ctx, session.Key, filter, func(e store.Event) error {
		switch {
		case e.Kind == event.KindSystem:
			if resting && (e.Tag == event.TagPeer || e.Tag == event.TagCommand) {
				opener = e
			}
			return nil
		case e.Kind == event.KindPrompt && !e.Sidechain:
			begin(e)
			return nil
		case opener.Seq > 0:
			begin(opener)
		case len(turns) == 0:
			begin(e)
		}
		resting = e.Kind == event.KindReply || e.Kind == event.KindInterrupt
		turns[len(turns)-1].add(e)
		return nil
	})
	if n := len(turns); n > 0 && session.Turn.Unfinished() {
		turns[n-1].ended = time.Time{}
	}
	return turns, err
}

func (t *Turn) add(step store.Event) {
	t.last, t.ended = step.Seq, step.Time.Add(time.Millisecond)
	switch {
	case step.Kind == event.KindToolCall && t.firstCall == 0:
		t.firstCall, t.ended = step.Seq, time.Time{}
	case step.Kind == event.KindToolCall || step.ApproxTime:
		t.ended = time.Time{}
	case step.Time.Nanosecond() == 0: // some logs count whole seconds
		t.ended = step.Time.Add(time.Second)
	}
}

// NoTurn is the error for a turn that a session does not have.
type NoTurn struct{ Turn, Turns int }

func (e NoTurn) Error() string {
	return fmt.Sprintf("there is no turn %d; the session has %s", e.Turn, human.Plural(e.Turns, "turn"))
}

func turnsNamed(first, last int) string {
	if first == last {
		return fmt.Sprintf("turn %d", first)
	}
	return fmt.Sprintf("turns %d to %d", first, last)
}
