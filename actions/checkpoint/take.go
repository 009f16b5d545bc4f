package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"reins/internal/event"
	"reins/internal/worktree"
	"reins/store"
)

// stepKinds are the events that place a checkpoint in the log: a prompt, and what the agent does.
func stepKinds() []event.Kind {
	return []event.Kind{event.KindPrompt, event.KindReply, event.KindToolCall, event.KindToolResult, event.KindInterrupt}
}

// lastStep is the zero event in a session that has none.
func (s *Service) lastStep(ctx context.Context, key event.SessionKey) (store.Event, error) {
	last, err := s.store.Events.List(ctx, key, store.EventFilter{Kinds: stepKinds(), Limit: 1, Last: true})
	if len(last) == 0 {
		return store.Event{}, err
	}
	return last[0], err
}

// Update takes a checkpoint if one is due: the first, or the one at the start or the end of a turn.
// Busy says that a turn is under way.
func (s *Service) Update(ctx context.Context, session event.Session, busy bool) error {
	return s.update(ctx, session, busy, func(previous checkpoint, last store.Event) bool {
		if !busy {
			return last.Seq > previous.Seq
		}
		// A turn can begin without a prompt, and before the log shows one.
		return last.Seq > previous.Seq && last.Kind == event.KindPrompt || last.Seq <= previous.Seq && !previous.Busy
	})
}

// CatchUp is Update for a caller that knows only the log. It does nothing unless checkpoints are turned on.
func (s *Service) CatchUp(ctx context.Context, session event.Session) error {
	if session.Host != "" || !session.TopLevel() || !s.on(ctx, session.Key) {
		return nil
	}
	return s.Update(ctx, session, session.Turn.Unfinished())
}

// BeforeTurn takes a checkpoint of a session that rests and is about to be spoken to, if it has them turned on.
func (s *Service) BeforeTurn(ctx context.Context, session event.Session) error {
	if !s.on(ctx, session.Key) {
		return nil
	}
	return s.update(ctx, session, false, func(checkpoint, store.Event) bool { return true })
}

func (s *Service) on(ctx context.Context, key event.SessionKey) bool {
	return s.options.On != nil && s.options.On(ctx, key)
}

func (s *Service) update(ctx context.Context, session event.Session, busy bool, due func(previous checkpoint, last store.Event) bool) error {
	tree, err := treeOf(ctx, session)
	if err != nil {
		return err
	}
	earlier, err := s.checkpoints(ctx, tree, session)
	last, lastErr := s.lastStep(ctx, session.Key)
	if err := errors.Join(err, lastErr); err != nil || len(earlier) > 0 && !due(earlier[len(earlier)-1], last) {
		return err
	}
	_, err = take(ctx, tree, session.Key, earlier, last, busy)
	return err
}

// take returns the checkpoint that has the files as they are now. That is the last one, if the agent has done nothing since and no file differs.
func take(ctx context.Context, tree worktree.Tree, key event.SessionKey, earlier []checkpoint, last store.Event, busy bool) (checkpoint, error) {
	c, err := capture(ctx, tree, earlier)
	if err != nil {
		return c, err
	}
	if n := len(earlier); n > 0 && earlier[n-1].Seq >= last.Seq && earlier[n-1].sameAs(c) {
		return earlier[n-1], nil
	}
	c.Seq, c.SeqTime, c.Busy = last.Seq, last.Time, busy
	slog.Debug("taking a checkpoint", "session", key.ID, "seq", c.Seq, "busy", busy, "changed", len(c.Changed))
	return c, c.save(ctx, tree, c.ref(key), fmt.Sprintf("After event %d", c.Seq))
}

// Edge changes when a checkpoint may have become due, and not with each step of a turn.
type Edge struct {
	seq  int
	busy bool
}

// EdgeOf lets a caller that looks at a session often call Update seldom. It does not run git.
func (s *Service) EdgeOf(ctx context.Context, key event.SessionKey, busy bool) (Edge, error) {
	last, err := s.lastStep(ctx, key)
	if busy && last.Kind != event.KindPrompt {
		return Edge{busy: true}, err
	}
	return Edge{last.Seq + 1, busy}, err
}
