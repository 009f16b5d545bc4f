package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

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
}

// Fingerprint differs for any two undos that would do different things.
func (u Undo) Fingerprint() string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, u.Changes)))
}

// Lines says what happens to each file.
func (u Undo) Lines() []string {
	var lines []string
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
	return summary + "; other edits, ignored files and commits stay"
}

// Notice tells the agent of the undo.
func (u Undo) Notice() string {
	text := fmt.Sprintf("I have taken back the file changes of %s. These files changed on disk, so read them again before you rely on them: %s.", u.What, some(pathsOf(u.Changes)))
	if len(u.Kept) > 0 {
		text += fmt.Sprintf(" These stay as they were: %s.", some(slices.Collect(maps.Keys(u.Kept))))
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
	undo, err := reverse(ctx, h.tree, spans)
	undo.What = what
	switch {
	case err != nil || len(undo.Changes) > 0:
		return undo, err
	case len(undo.Kept) == 0:
		return undo, fmt.Errorf("the files are already as they were before %s", what)
	}
	path := slices.Min(slices.Collect(maps.Keys(undo.Kept)))
	return undo, fmt.Errorf("nothing of %s can be taken back without loss: %s stays, because %s", what, path, undo.Kept[path])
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
		switch {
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
	undo, touched := Undo{Kept: map[string]string{}}, map[string]bool{}
	for _, sp := range spans {
		maps.Copy(undo.Kept, sp.doubts)
		for _, change := range sp.changes {
			touched[change.Path] = true
		}
	}
	paths := slices.Sorted(maps.Keys(touched))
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

// Prepared is all that any process needs to carry an undo out.
type Prepared struct {
	// Saved is the ref of the files as they were before.
	Saved string `json:"saved"`
	// Commit holds the files as they are to be, and gets the name Ref.
	Commit string `json:"commit"`
	Ref    string `json:"ref"`
}

// PrepareUndo takes a checkpoint of the files as they are, and stores what they are to become. It
// changes no file. It fails if the undo no longer has the fingerprint seen.
func (s *Service) PrepareUndo(ctx context.Context, session event.Session, turn int, seen string) (Prepared, error) {
	h, err := s.undoable(ctx, session)
	if err != nil {
		return Prepared{}, err
	}
	last, err := s.lastStep(ctx, session.Key)
	if err != nil {
		return Prepared{}, err
	}
	now, err := take(ctx, h.tree, session.Key, h.checkpoints, last, false)
	if err != nil {
		return Prepared{}, err
	}
	now.Undo = false
	h.checkpoints = append(h.checkpoints, now)
	undo, err := s.planUndo(ctx, h, turn)
	if err != nil {
		return Prepared{}, err
	} else if seen != undo.Fingerprint() {
		return Prepared{}, errors.New("the files have changed since the undo was shown, so nothing was done")
	}
	return undo.prepare(ctx, h, checkpoint{files: now.files, Seq: last.Seq, SeqTime: last.Time, Taken: time.Now(), LeftOut: now.LeftOut})
}

// prepare makes a pair of checkpoints that differ by exactly the undo. The first also has those of
// its files that git has come to ignore.
func (u Undo) prepare(ctx context.Context, h *history, now checkpoint) (_ Prepared, err error) {
	old, goal := map[string]worktree.Version{}, map[string]worktree.Version{}
	for _, change := range u.Changes {
		old[change.Path], goal[change.Path] = change.Old, change.New
	}
	before, after := now, now
	p := Prepared{Saved: now.ref(h.session.Key) + "-before-undo", Ref: now.ref(h.session.Key) + "-undo"}
	before.files, err = h.tree.Amend(ctx, now.files, old)
	if err != nil {
		return p, err
	}
	after.files, err = h.tree.Amend(ctx, before.files, goal)
	if err != nil {
		return p, err
	}
	after.Undo = true
	p.Commit, err = after.commit(ctx, h.tree, "After an undo")
	if err != nil {
		return p, err
	}
	return p, before.save(ctx, h.tree, p.Saved, "Before an undo")
}

// CarryOut puts the files back, and proves it by reading them again. After a kill it is called again.
func (p Prepared) CarryOut(ctx context.Context, session event.Session) error {
	tree, err := treeOf(ctx, session)
	if err != nil {
		return err
	}
	changes, err := tree.Changes(ctx, p.Saved, p.Commit)
	if err != nil {
		return err
	}
	if err := tree.SetRef(ctx, p.Ref, p.Commit); err != nil {
		return err
	}
	cwd, _ := filepath.EvalSymlinks(session.Cwd) // treeOf has just found it
	applyErr := tree.Apply(ctx, changes, cwd)
	unmade, _, err := tree.Unmade(ctx, changes)
	if err != nil || len(unmade) == 0 {
		return err
	}
	return fmt.Errorf("not put back: %s: %w; %s has the files as they were before", some(pathsOf(unmade)),
		cmp.Or(applyErr, errors.New("changed meanwhile")), p.Saved)
}

func pathsOf(changes []worktree.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}
