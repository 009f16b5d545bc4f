package checkpoint

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/session"
	"reins/internal/worktree"
)

// evidence is what the logs say of who was at work during a span.
type evidence struct {
	turns []Turn
	// own are the calls of the session and its subagents, and rival those of other sessions in the tree.
	own, rival []stint
	// changedAt lacks the files that are gone, and is empty if the log goes by another clock.
	changedAt map[string]time.Time
}

// doubt notes in spans the changes that another session, or a person, may have made during a turn.
func (s *Service) doubt(ctx context.Context, h *history, spans []span) error {
	var worked []*span
	for i, sp := range spans {
		if !sp.isUndo() && !sp.guessed && len(sp.changes) > 0 {
			worked = append(worked, &spans[i])
		}
	}
	if len(worked) == 0 {
		return nil
	}
	whole := period{h.periodOf(*worked[0]).from, h.periodOf(*worked[len(worked)-1]).to}
	crew, crewErr := session.RelativesIn(s.store.Sessions).WithSubagents(ctx, h.session.Key)
	neighbours, err := s.neighbours(ctx, h, whole.from)
	if err := cmp.Or(crewErr, err); err != nil {
		return err
	}
	own, ownErr := s.stints(ctx, crew, h.tree, whole)
	rival, err := s.stints(ctx, neighbours, h.tree, whole)
	if err := cmp.Or(ownErr, err); err != nil {
		return err
	}
	for _, sp := range worked {
		during := func(c stint) bool { return c.overlaps(h.periodOf(*sp)) }
		e := evidence{turns: h.turns[sp.first-1 : sp.last], rival: where(rival, during)}
		e.own = where(own, func(c stint) bool {
			return during(c) && (c.Session != h.session.Key || max(c.Seq, c.Pair) > sp.from.Seq || c.Outcome == nil)
		})
		if sp.timed(e.turns) && !h.session.ApproxTimes {
			e.changedAt = sp.to.changedAt()
		}
		if err := e.judge(ctx, h.tree, sp); err != nil {
			return err
		}
	}
	return nil
}

// periodOf returns the time between a span's checkpoints, or of its turns if those began earlier.
func (h *history) periodOf(sp span) period {
	from := sp.from.Taken
	if began := h.turns[sp.first-1].began; from.IsZero() || !began.IsZero() && began.Before(from) {
		from = began
	}
	return period{from, sp.to.Taken}
}

func where(stints []stint, holds func(stint) bool) (found []stint) {
	for _, c := range stints {
		if holds(c) {
			found = append(found, c)
		}
	}
	return found
}

func (e evidence) judge(ctx context.Context, tree worktree.Tree, sp *span) error {
	for _, change := range sp.changes {
		path := change.Path
		if sp.doubts[path] != "" {
			continue
		}
		makers, rivals := e.makers(path), e.rivals(path)
		if len(makers) > 0 && len(rivals) == 0 {
			if !slices.ContainsFunc(e.own, func(c stint) bool { return c.spells(path) }) {
				sp.unnamed = append(sp.unnamed, path)
			}
			continue
		}
		switch logged, err := e.logged(ctx, tree, change); {
		case err != nil:
			return err
		case logged:
		case len(rivals) > 0:
			sp.doubts[path] = "session " + nameOf(rivals[0].Session) + " worked here at the same time, and may have changed it"
			sp.shared = append(sp.shared, path)
			for _, c := range rivals {
				sp.rivals = append(sp.rivals, nameOf(c.Session))
			}
		default:
			sp.doubts[path] = "it changed while no tool of the agent's could have written it"
		}
	}
	sp.doubtMoves()
	return nil
}

func nameOf(key event.SessionKey) string { return human.ShortID(key.ID) }

// makers returns the session's calls that can have made a file's last change.
func (e evidence) makers(path string) []stint {
	at := e.changedAt[path]
	return where(e.own, func(c stint) bool { return c.overlaps(period{at, at}) && c.reaches(path) })
}

// rivals returns the other sessions' calls that may have changed a file. If one of the session's
// own that can have made it spells it out, only those count that mention it too.
func (e evidence) rivals(path string) []stint {
	claimed := len(e.rival) > 0 && slices.ContainsFunc(e.makers(path), func(c stint) bool { return c.spells(path) })
	return where(e.rival, func(c stint) bool {
		inTurn := slices.ContainsFunc(e.turns, func(t Turn) bool { return c.overlaps(period{t.began, t.ended}) })
		switch {
		case !c.overlaps(period{to: e.changedAt[path]}):
			return false
		case len(c.editsOf(path)) > 0:
			return true
		}
		return inTurn && !c.onlyEdits() && (!claimed || c.mentions(filepath.Base(path)))
	})
}

// logged reports whether the session's edits, made again, give exactly the change.
func (e evidence) logged(ctx context.Context, tree worktree.Tree, change worktree.Change) (bool, error) {
	var edits []call
	for _, c := range e.own {
		if len(c.editsOf(change.Path)) > 0 {
			edits = append(edits, c.call)
		}
	}
	if len(edits) == 0 {
		return false, nil
	}
	object, known, err := tree.Rewrite(ctx, change.Old, func(text string) (string, bool) { return replay(text, change.Path, edits) })
	return known && object == change.New.Object, err
}

// doubtMoves keeps a file that was moved if it cannot go back to its old name, since it would then be in neither place.
func (s *span) doubtMoves() {
	stuck := map[worktree.Version]string{}
	for _, change := range s.changes {
		if !change.New.Exists() && s.doubts[change.Path] != "" {
			stuck[change.Old] = change.Path
		}
	}
	for _, change := range s.changes {
		if old := stuck[change.New]; old != "" && !change.Old.Exists() && s.doubts[change.Path] == "" {
			s.doubts[change.Path] = "it was " + old + ", which does not come back"
		}
	}
}
