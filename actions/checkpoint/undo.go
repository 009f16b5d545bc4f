package checkpoint

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/internal/worktree"
)

// Undo is how the files would be put back, or were.
type Undo struct {
	// What names the work that is undone, such as "turn 3" or "the last undo".
	What    string
	Changes []worktree.Change
	// Kept says, by path, why a file stays as it is.
	Kept map[string]string
	// Notes are sentences on what the undo leaves behind, or may take back beside the agent's work.
	Notes []string
	// staged are the files whose undone work stays in git's index, and unheld what changed and is in no checkpoint.
	staged, unheld []string
	// layouts has, by path, the one from before the file's first change.
	layouts map[string]worktree.Layout
}

// Fingerprint differs for any two undos that would do different things.
func (u Undo) Fingerprint() string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, u.Changes)))
}

// Lines has the notes, and then says what happens to each file.
func (u Undo) Lines() []string {
	var lines []string
	for _, note := range u.Notes {
		lines = append(lines, "note     "+note)
	}
	for _, path := range slices.Sorted(maps.Keys(u.Kept)) {
		lines = append(lines, fmt.Sprintf("keep     %s, because %s", path, u.Kept[path]))
	}
	for _, change := range u.Changes {
		verb := "put back"
		if !change.New.Exists() {
			verb = "remove  "
		} else if !change.Old.Exists() {
			verb = "recreate"
		}
		lines = append(lines, verb+" "+change.Path)
	}
	return lines
}

// Summary says in a sentence what the undo will do.
func (u Undo) Summary() string {
	summary := fmt.Sprintf("the undo will take back %s in %s", u.What, human.Plural(len(u.Changes), "file"))
	if len(u.Kept) > 0 {
		summary += fmt.Sprintf(" and keep %d", len(u.Kept))
	}
	return summary + "; later edits, ignored files and commits stay"
}

// Notice tells the agent of the undo.
func (u Undo) Notice() string {
	text := fmt.Sprintf("I have taken back the file changes of %s. These files changed on disk, so read them again before you rely on them: %s.", u.What, some(worktree.Paths(u.Changes)))
	if len(u.Kept) > 0 {
		text += fmt.Sprintf(" These stay as they were: %s.", some(slices.Collect(maps.Keys(u.Kept))))
	}
	if len(u.unheld) > 0 {
		text += fmt.Sprintf(" The changes to these could not be taken back: %s.", some(u.unheld))
	}
	if len(u.staged) > 0 {
		text += fmt.Sprintf(" Git's index still has the undone work staged, so unstage these before any commit: %s.", some(u.staged))
	}
	return safetext.Line(text) + " Commits are untouched. Change nothing now, and wait for my next message."
}

// PlanUndo says how the files would go back to before a turn. Turn 0 means the last turn, or the
// last undo, that changed any. It writes nothing.
func (s *Service) PlanUndo(ctx context.Context, session event.Session, turn int) (Undo, error) {
	h, err := s.undoable(ctx, session)
	if err != nil {
		return Undo{}, err
	}
	ctx, end, err := h.tree.Trial(ctx)
	if err != nil {
		return Undo{}, err
	}
	defer end()
	return s.planUndo(ctx, h, turn)
}

func (s *Service) undoable(ctx context.Context, session event.Session) (h *history, err error) {
	h = &history{session: session}
	h.tree, err = treeOf(ctx, session)
	if err != nil {
		return nil, err
	}
	h.checkpoints, err = s.checkpoints(ctx, h.tree, session)
	if err != nil {
		return nil, err
	} else if len(h.checkpoints) == 0 {
		return nil, errors.New("the session has no checkpoints; " + turnOn)
	}
	h.turns, err = s.turns(ctx, session)
	return h, err
}

func (s *Service) planUndo(ctx context.Context, h *history, turn int) (Undo, error) {
	if turn < 0 || turn > len(h.turns) {
		return Undo{}, NoTurn{turn, len(h.turns)}
	}
	if err := s.readSpans(ctx, h); err != nil {
		return Undo{}, err
	}
	spans, what, err := h.since(turn)
	if err != nil {
		return Undo{}, err
	}
	if err := s.doubt(ctx, h, spans); err != nil {
		return Undo{}, err
	}
	undo, err := reverse(ctx, h.tree, spans)
	undo.What = what
	switch {
	case err != nil:
		return undo, err
	case len(undo.Changes) > 0:
		err = undo.explain(ctx, h, spans, turn == 0)
		return undo, err
	case len(undo.Kept) == 0 && len(h.unheld(spans...)) > 0:
		return undo, fmt.Errorf("nothing of %s can be taken back: it changed %s, and %s", what, some(h.unheld(spans...)), notHeld)
	case len(undo.Kept) == 0:
		return undo, fmt.Errorf("the files are already as they were before %s", what)
	}
	path := slices.Min(slices.Collect(maps.Keys(undo.Kept)))
	return undo, fmt.Errorf("nothing of %s can be taken back without loss: %s stays, because %s", what, path, undo.Kept[path])
}

// explain adds the notes. Chosen says that reins picked the turn, and not the operator.
func (u *Undo) explain(ctx context.Context, h *history, spans []span, chosen bool) error {
	note := func(paths []string, format string, args ...any) {
		if len(paths) > 0 {
			u.Notes = append(u.Notes, fmt.Sprintf(format, args...)+": "+some(paths))
		}
	}
	if passed := passedOver(spans); chosen && passed != "" {
		u.Notes = append(u.Notes, fmt.Sprintf("this passes over %s, where tools ran but changed no file that checkpoints hold", passed))
	}
	guessed := map[string]bool{}
	for _, sp := range spans {
		for _, path := range sp.unnamed {
			guessed[path] = true
		}
	}
	staged, err := h.tree.Staged(ctx)
	for _, change := range u.Changes {
		if version, differs := staged[change.Path]; differs && version != change.New {
			u.staged = append(u.staged, change.Path)
		}
	}
	u.unheld = h.unheld(spans...)
	note(slices.DeleteFunc(worktree.Paths(u.Changes), func(path string) bool { return !guessed[path] }),
		"the log does not name these, which changed while a tool ran; an edit of yours at that time goes too")
	note(u.unheld, "these changed too and are not put back, since %s", notHeld)
	note(u.staged, "these stay staged, so the next commit would have the undone work; `git reset -- FILE` unstages one")
	return err
}

// passedOver names the turns at the end of some spans that changed nothing, or is "". A turn may have several spans.
func passedOver(spans []span) string {
	first, last := 0, spans[len(spans)-1].last
	for _, sp := range spans {
		switch {
		case sp.isUndo():
			first = 0
		case len(sp.changes) > 0:
			first = sp.last + 1
		case first == 0:
			first = sp.first
		}
	}
	if first == 0 || first > last {
		return ""
	}
	return turnsNamed(first, last)
}

// since returns the spans that an undo takes back, and a name for them.
func (h *history) since(turn int) (_ []span, what string, _ error) {
	if turn == 0 {
		return h.lastWork()
	}
	i := slices.IndexFunc(h.spans, func(sp span) bool { return sp.last >= turn })
	switch {
	case i < 0:
		return nil, "", fmt.Errorf("the agent has changed no file in or after turn %d", turn)
	case h.spans[i].guessed:
		return nil, "", fmt.Errorf("there is no checkpoint from before turn %d; the first is from after turn %d began", turn, h.spans[i].last)
	case h.spans[i].first < turn:
		return nil, "", fmt.Errorf("no checkpoint was taken just before turn %d; the nearest is before turn %d", turn, h.spans[i].first)
	}
	return h.spans[i:], turnsNamed(turn, len(h.turns)), nil
}

func (h *history) lastWork() (_ []span, what string, _ error) {
	for i, last := range slices.Backward(h.spans) {
		switch unheld := h.unheld(h.spans[i:]...); {
		case len(last.changes) == 0 && len(unheld) > 0 && (i == 0 || h.spans[i-1].last != last.first):
			// To go on to an earlier turn would take back good work, and leave what the operator meant.
			return nil, "", fmt.Errorf("%s changed only %s, and %s; --to takes back an earlier turn", turnsNamed(last.first, last.last), some(unheld), notHeld)
		case len(last.changes) == 0 || last.guessed:
			continue
		case last.isUndo():
			return h.spans[i:], "the last undo", nil
		}
		for i > 0 && h.spans[i-1].last == h.spans[i].first && !h.spans[i-1].guessed {
			i--
		}
		return h.spans[i:], turnsNamed(h.spans[i].first, last.last), nil
	}
	return nil, "", errors.New("the agent has changed no file since its first checkpoint")
}

// reverse takes spans back, newest first, from the files as they are now. A file goes all the way or stays.
func reverse(ctx context.Context, tree worktree.Tree, spans []span) (Undo, error) {
	undo := Undo{Kept: map[string]string{}, layouts: map[string]worktree.Layout{}}
	for _, sp := range slices.Backward(spans) {
		maps.Copy(undo.Kept, sp.doubts)
		before := sp.from.Layout.unpack()
		for _, change := range sp.changes {
			undo.layouts[change.Path] = before
		}
	}
	paths := slices.Sorted(maps.Keys(undo.layouts))
	now, err := tree.OnDisk(ctx, paths)
	if err != nil {
		return undo, err
	}
	goal := maps.Clone(now)
	for _, sp := range slices.Backward(spans) {
		for _, change := range sp.changes {
			merged, clean, err := tree.Merge(ctx, worktree.Change{Old: change.New, New: change.Old}, goal[change.Path])
			if err != nil {
				return undo, err
			}
			goal[change.Path] = merged
			if !clean {
				undo.Kept[change.Path] = "it has been changed since, and that would be lost"
			}
		}
	}
	for _, path := range paths {
		if undo.Kept[path] == "" && now[path] != goal[path] {
			undo.Changes = append(undo.Changes, worktree.Change{Path: path, Old: now[path], New: goal[path]})
		}
	}
	maps.Copy(undo.Kept, tree.Hindrances(undo.Changes))
	undo.Changes = slices.DeleteFunc(undo.Changes, func(c worktree.Change) bool { return undo.Kept[c.Path] != "" })
	return undo, nil
}
