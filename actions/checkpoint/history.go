package checkpoint

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"reins/internal/event"
	"reins/internal/worktree"
)

// span is what the agent, or an undo, changed between two checkpoints.
type span struct {
	// first and last are the turns that worked in it. An undo has none.
	first, last int
	// upTo is the last event that it covers.
	upTo int
	// from and to are the checkpoints around it.
	from, to checkpoint
	changes  []worktree.Change
	// doubts says, by path, why a change is shown and yet must not be undone.
	doubts map[string]string
	// others are the files that changed while the agent rested, which are not among changes.
	others []string
	// shared are the files among doubts that one of the sessions in rivals may have changed.
	shared, rivals []string
	// unnamed are the files that are taken for the agent's work only because one of its commands was running.
	unnamed []string
	// guessed says that it starts from a commit, for want of a checkpoint.
	guessed bool
}

func (s span) isUndo() bool { return s.first == 0 }

// timed reports whether the log's times say anything about those of the files. A log from another machine, or with another clock, does not.
func (s span) timed(turns []Turn) bool {
	ended := turns[len(turns)-1].ended
	return ended.IsZero() || ended.After(s.from.Taken)
}

// history is a session's work on its files, oldest first.
type history struct {
	session     event.Session
	tree        worktree.Tree
	turns       []Turn
	checkpoints []checkpoint
	spans       []span
	// base is the commit that a guessed span starts from, if there was one.
	base string
}

// readSpans fills in the spans. The last one may end at the files as they are now.
func (s *Service) readSpans(ctx context.Context, h *history) error {
	all, behind := h.checkpoints, 0
	if len(all) > 0 {
		behind = all[len(all)-1].Seq
	}
	if len(all) == 0 || len(h.working(behind, math.MaxInt)) > 0 {
		now, err := capture(ctx, h.tree, all)
		if err != nil {
			return err
		}
		now.Seq = math.MaxInt
		all = append(slices.Clone(all), now)
	}
	if before := h.working(0, all[0].Seq); len(before) > 0 || len(h.checkpoints) == 0 {
		if err := h.guess(ctx, all[0], before); err != nil {
			return err
		}
	}
	for i, to := range all[1:] {
		from, turns := all[i], h.working(all[i].Seq, to.Seq)
		if len(turns) == 0 && !to.Undo {
			continue
		}
		changes, err := h.tree.Changes(ctx, from.files, to.files)
		next := span{upTo: min(to.Seq, h.session.LastSeq), from: from, to: to, changes: changes}
		if err == nil && len(turns) > 0 {
			next.first, next.last = turns[0].Number, turns[len(turns)-1].Number
			err = s.sift(ctx, h, &next)
		}
		if err != nil {
			return err
		}
		h.spans = append(h.spans, next)
	}
	return nil
}

func (h *history) working(after, upTo int) []Turn {
	return slices.DeleteFunc(slices.Clone(h.turns), func(t Turn) bool { return after >= upTo || !t.workedIn(after, upTo) })
}

// guess adds the span from the commit that was checked out when the session began.
func (h *history) guess(ctx context.Context, to checkpoint, turns []Turn) (err error) {
	began := cmp.Or(h.session.Began, h.session.StartedAt, time.Now())
	h.base, err = h.tree.CheckedOut(ctx, began, h.session.UpdatedAt)
	from := h.base
	if err == nil && from == "" {
		from, err = h.tree.Amend(ctx, "", nil)
	}
	if err != nil {
		return err
	}
	changes, err := h.tree.Changes(ctx, from, to.files)
	if err != nil {
		return err
	}
	guessed := span{first: 1, last: len(h.turns), upTo: min(to.Seq, h.session.LastSeq), guessed: true}
	if len(h.checkpoints) > 0 {
		guessed.last = turns[len(turns)-1].Number
	}
	guessed.changes, err = h.tree.AsCommitted(ctx, changes, began)
	h.spans = append(h.spans, guessed)
	return err
}

// sift takes out of a span what is not the agent's work, and notes what may not be.
func (s *Service) sift(ctx context.Context, h *history, sp *span) error {
	from, to, turns := sp.from, sp.to, h.turns[sp.first-1:sp.last]
	changedAt, timed := to.changedAt(), sp.timed(turns)
	moved := map[worktree.Version]bool{}
	for _, change := range sp.changes {
		moved[change.Old] = !change.New.Exists()
	}
	calls := sync.OnceValues(func() ([]call, error) {
		return s.calls(ctx, h.session, string(h.tree), turns, func(call) bool { return true })
	})
	var own []worktree.Change
	sp.doubts = map[string]string{}
	for _, change := range sp.changes {
		at, known := changedAt[change.Path]
		switch outside := timed && known && !slices.ContainsFunc(turns, func(t Turn) bool { return t.covers(at) }); {
		case !change.New.Exists() && known && to.leavesOut(change.Path):
			continue // it is still there
		case !change.Old.Exists() && from.leavesOut(change.Path):
			sp.doubts[change.Path] = "it was ignored or in another repository before, so no checkpoint says whether it was there"
		case !outside || !change.New.Exists():
		case at.Before(turns[0].began.Add(-clockTick)) && !moved[change.New]: // a folder's files keep their times when it moves
			sp.others = append(sp.others, change.Path)
			continue
		case at.After(turns[0].began):
			made, err := calls()
			if err == nil {
				change.New, err = sp.asTheAgentLeftIt(ctx, h.tree, change, made)
			}
			if err != nil {
				return err
			}
		}
		if change.Old != change.New {
			own = append(own, change)
		}
	}
	sp.changes = own
	return nil
}

// asTheAgentLeftIt returns the version that a file had before someone changed it after the turn, as far as the calls tell.
func (s *span) asTheAgentLeftIt(ctx context.Context, tree worktree.Tree, change worktree.Change, calls []call) (worktree.Version, error) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !c.names(change.Path) })
	if len(calls) == 0 {
		s.others = append(s.others, change.Path)
		return change.Old, nil
	}
	object, known, err := tree.Rewrite(ctx, change.Old, func(text string) (string, bool) { return replay(text, change.Path, calls) })
	if !known || change.New.Mode == worktree.ModeLink || change.New.Mode == worktree.ModeSubmodule {
		s.doubts[change.Path] = "it changed again after the turn, before a checkpoint was taken"
		return change.New, err
	}
	return worktree.Version{Mode: cmp.Or(change.Old.Mode, worktree.ModeFile), Object: object}, nil
}

// clockTick is how far a file's time may be behind the clock.
const clockTick = 10 * time.Millisecond

// net joins spans into one change for each file. Mixed lists the files in which someone else's edit
// between two spans could not be told apart.
func net(ctx context.Context, tree worktree.Tree, spans []span) (changes []worktree.Change, mixed []string, _ error) {
	place := map[string]int{}
	for _, sp := range spans {
		for _, change := range sp.changes {
			i, again := place[change.Path]
			if !again {
				place[change.Path], changes = len(changes), append(changes, change)
				continue
			}
			merged, clean, err := tree.Merge(ctx, change, changes[i].New)
			if err != nil {
				return nil, nil, err
			}
			if !clean {
				merged, mixed = change.New, append(mixed, change.Path)
			}
			changes[i].New = merged
		}
	}
	return slices.DeleteFunc(changes, func(c worktree.Change) bool { return c.Old == c.New }), mixed, nil
}
