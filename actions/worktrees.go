package actions

import (
	"context"
	"errors"
	"fmt"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/repository"
	"reins/internal/worktree"
	"reins/store"
)

// Worktree is a linked worktree, with what speaks against removing it.
type Worktree struct {
	worktree.Linked
	Unsaved worktree.Unsaved
	// Running is a session that runs in it, if one does.
	Running event.SessionKey
	// Unreadable is why git cannot tell what is in it, if it cannot.
	Unreadable error
}

// Worktrees lists the linked worktrees of the repository that a directory is in.
func (s *Service) Worktrees(ctx context.Context, dir string) ([]Worktree, error) {
	tree, err := worktree.Repository(ctx, dir)
	if err != nil {
		return nil, err
	}
	linked, err := tree.AllLinked(ctx)
	if err != nil {
		return nil, err
	}
	running, err := s.runningIn(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Worktree, len(linked))
	for i, w := range linked {
		unsaved, err := w.Unsaved(ctx)
		all[i] = Worktree{w, unsaved, running[w.Root], err}
	}
	return all, ctx.Err()
}

// runningIn returns, by worktree, a session that runs or is starting there.
func (s *Service) runningIn(ctx context.Context) (map[worktree.Tree]event.SessionKey, error) {
	snapshot, err := s.Observe(ctx)
	if err != nil {
		return nil, err
	}
	running := map[worktree.Tree]event.SessionKey{}
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Open: true})
	for _, entry := range open {
		running[StartOf(entry).Worktree.Root] = entry.Session
	}
	for _, key := range snapshot.Running() {
		seen := snapshot.Sighting(key)
		session, unread := s.session(ctx, key)
		err = errors.Join(err, unread)
		now, _ := seen.Process.Cwd() // it may have entered a worktree since it began
		for _, dir := range []string{session.Cwd, seen.Cwd, now} {
			running[worktree.Tree(repository.Of(dir).Worktree)] = key
		}
	}
	return running, err
}

// Removable says why the worktree cannot be removed, whatever the operator agrees to.
func (w Worktree) Removable() error {
	if w.Unreadable != nil {
		return fmt.Errorf("the worktree %s: %w", w.Root, w.Unreadable)
	}
	if w.Running.IsZero() {
		return nil
	}
	id := human.ShortID(w.Running.ID)
	return &Impossible{fmt.Sprintf("session %s runs in the worktree %s", id, w.Name()), fmt.Sprintf("end it first, with `reins stop %s`", id)}
}

// Question is what the operator must agree to before the worktree is removed, or "" if it holds no work.
func (w Worktree) Question() string {
	if w.Unsaved.String() == "" {
		return ""
	}
	question := fmt.Sprintf("The worktree %s has %s.", w.Name(), w.Unsaved)
	if w.Unsaved.Commits > 0 && w.Branch != "" {
		question += " The commits would stay on the branch " + w.Branch + "."
	}
	if len(w.Unsaved.Submodules) > 0 {
		question += " The submodules' own commits would be lost."
	}
	if len(w.Unsaved.Files)+len(w.Unsaved.Ignored) > 0 || w.Branch == "" {
		question += " What is on no branch would be lost."
	}
	return question + " Remove it?"
}

// RemoveWorktree removes a worktree as the operator was shown it, and says what was done. It fails if
// there is more work in it by now.
func (s *Service) RemoveWorktree(ctx context.Context, w Worktree) (string, error) {
	if s.options.ReadOnly {
		return "", ErrReadOnly
	}
	running, err := s.runningIn(ctx)
	w.Running = running[w.Root]
	if err := errors.Join(err, w.Removable()); err != nil {
		return "", err
	}
	branchKept, err := w.Remove(ctx, w.Unsaved)
	if err != nil {
		return "", err
	}
	done := "removed the worktree " + w.Name()
	if branchKept {
		done += ", and kept the branch " + w.Branch
	}
	last, err := s.store.Sessions.List(ctx, store.SessionFilter{Own: true, WorktreesOf: string(w.Repository)})
	for _, session := range last {
		if session.Worktree == string(w.Root) && session.TopLevel() {
			_, err = s.Notice(ctx, session.Key, event.OriginOperator, "You "+done+".", "")
			break
		}
	}
	return done, err
}
