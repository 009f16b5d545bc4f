package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"reins/internal/event"
	"reins/internal/worktree"
)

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
	return undo.prepare(ctx, h, checkpoint{files: now.files, Seq: last.Seq, SeqTime: last.Time, Taken: time.Now(), LeftOut: now.LeftOut, Layout: now.Layout})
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
	after.Undo, after.Layout = true, layoutOf(h.tree.Regaining(now.Layout.unpack(), u.Changes, u.layouts))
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
	goal, err := p.layout(ctx, tree)
	if err != nil {
		return err
	}
	cwd, _ := filepath.EvalSymlinks(session.Cwd) // treeOf has just found it
	goal.Bare = append(goal.Bare, tree.Name(cwd))
	applyErr := tree.Apply(ctx, changes, goal)
	unmade, _, err := tree.Unmade(ctx, changes)
	if err != nil || len(unmade) == 0 {
		return err
	}
	return fmt.Errorf("not put back: %s: %w; %s has the files as they were before", some(worktree.Paths(unmade)),
		cmp.Or(applyErr, errors.New("changed meanwhile")), p.Saved)
}

// layout reads how the files are to be laid out from the checkpoint at Ref.
func (p Prepared) layout(ctx context.Context, tree worktree.Tree) (worktree.Layout, error) {
	var after checkpoint
	refs, err := tree.Refs(ctx, p.Ref)
	if len(refs) > 0 {
		err = json.Unmarshal([]byte(refs[0].Body), &after)
	}
	return after.Layout.unpack(), err
}
