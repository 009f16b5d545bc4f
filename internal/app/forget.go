package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/internal/agent/native"
	"reins/internal/event"
	"reins/store"
)

// Erasure is all that forgetting some sessions would remove, and what it would not.
type Erasure struct {
	// Sessions includes their subagents.
	Sessions []event.Session
	// Runs are the ids of the runs whose record goes with them.
	Runs []int64
	// Files are the handoffs, native logs and run folders that reins wrote for them.
	Files []string
	// Checkpoints are the refs that reins made for them and their runs.
	Checkpoints []checkpoint.Kept
	// Logs are the agents' own files and databases, which are left.
	Logs    []string
	Holders []Holder

	// ranHere are the sessions whose directory is one of this machine's, and runRefs the folders of their runs' refs.
	ranHere []event.Session
	runRefs map[event.SessionKey]string
}

// Holder is a session that stays, and holds or may quote some of what is forgotten.
type Holder struct {
	Session event.SessionKey
	Of      event.SessionKey
	// Events counts the copied ones. It is zero for a relative that can only have quoted.
	Events int
}

// ErrInRun says that a session cannot be forgotten while its run goes on.
var ErrInRun = errors.New("its run has not ended")

// PlanErasure finds all that belongs to the sessions. It changes nothing.
func (a *App) PlanErasure(ctx context.Context, keys []event.SessionKey) (Erasure, error) {
	plan := Erasure{runRefs: map[event.SessionKey]string{}}
	going := map[event.SessionKey]bool{}
	for _, key := range keys {
		family, err := a.Relatives.WithSubagents(ctx, key)
		if err != nil {
			return plan, err
		}
		for _, session := range family {
			if !going[session.Key] {
				going[session.Key], plan.Sessions = true, append(plan.Sessions, session)
			}
		}
	}
	for _, session := range plan.Sessions {
		err := errors.Join(a.planRun(ctx, session.Key, &plan), a.planFiles(ctx, session, &plan), a.planHolders(ctx, session, &plan))
		if err != nil {
			return plan, err
		}
	}
	plan.Holders = slices.DeleteFunc(plan.Holders, func(h Holder) bool { return going[h.Session] })
	slices.SortStableFunc(plan.Holders, func(x, y Holder) int { return cmp.Compare(x.Session.ID, y.Session.ID) })
	plan.Runs, plan.Files, plan.Logs = distinct(plan.Runs), existing(plan.Files), existing(plan.Logs)
	var err error
	plan.Checkpoints, err = checkpoint.KeptOf(ctx, plan.ranHere, plan.runRefs)
	return plan, err
}

func distinct[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}

func existing(paths []string) []string {
	return slices.DeleteFunc(distinct(paths), func(path string) bool {
		_, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}

func (a *App) planRun(ctx context.Context, key event.SessionKey, plan *Erasure) error {
	run, found, err := a.Runs.Of(ctx, key)
	if err != nil || !found {
		return err
	}
	if !run.State.Ended() && run.Driver.Alive() {
		return fmt.Errorf("session %s: %w; stop run %d first", key.ID, ErrInRun, run.ID)
	}
	plan.Runs, plan.Files = append(plan.Runs, run.ID), append(plan.Files, run.Folder())
	plan.runRefs[key] = path.Dir(run.Checkpoint(0)) + "/"
	return nil
}

func (a *App) planFiles(ctx context.Context, session event.Session, plan *Erasure) error {
	key := session.Key
	entries, err := a.Actions.Entries(ctx, key)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if path := actions.OwnHandoff(entry); path != "" && entry.Host == "" {
			plan.Files = append(plan.Files, path)
		}
	}
	streams, err := a.Store.Ingest.Streams(ctx, key)
	if len(streams) > 0 {
		plan.ranHere = append(plan.ranHere, session)
	}
	for _, stream := range streams {
		if store.InFolder(stream.Path, native.Folder(a.Env)) && !stream.Rows {
			plan.Files = append(plan.Files, stream.Path)
		} else if !slices.ContainsFunc(plan.Files, func(ours string) bool { return store.InFolder(stream.Path, ours) }) {
			plan.Logs = append(plan.Logs, stream.Path)
		}
	}
	return err
}

func (a *App) planHolders(ctx context.Context, session event.Session, plan *Erasure) error {
	copies, err := a.Store.Privacy.Copies(ctx, session.Key)
	if err != nil {
		return err
	}
	relatives, err := a.Store.Sessions.Children(ctx, session.Key)
	if !session.TopLevel() { // a parent holds its subagent's task and answer
		if parent, err := a.Store.Sessions.Get(ctx, session.ParentKey()); err == nil {
			relatives = append(relatives, parent)
		}
	}
	for _, relative := range relatives {
		copies[relative.Key] += 0
	}
	for holder, events := range copies {
		plan.Holders = append(plan.Holders, Holder{Session: holder, Of: session.Key, Events: events})
	}
	return err
}

// Erase carries a plan out. The files and refs go first, since only the archive knows which they are.
func (a *App) Erase(ctx context.Context, plan Erasure) error {
	for _, path := range plan.Files {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	for _, kept := range plan.Checkpoints {
		if err := kept.Tree.DeleteRefs(ctx, kept.Refs); err != nil {
			return fmt.Errorf("deleting the checkpoints in %s: %w", kept.Tree, err)
		}
	}
	keys := make([]event.SessionKey, len(plan.Sessions))
	for i, session := range plan.Sessions {
		keys[i] = session.Key
	}
	if err := a.Store.Privacy.Forget(ctx, keys); err != nil {
		return err
	}
	if err := a.Store.Privacy.Scrub(ctx); err != nil {
		// Not wrapped, so that it is shown after Ctrl-C too.
		return errors.New("the sessions are gone, but the archive's files may still hold their bytes until `reins index` succeeds: " + err.Error())
	}
	return nil
}

// OlderThan returns the sessions that, with their subagents, have logged nothing since then. It
// leaves out those that are running or in a run that is, and subagents whose parent is archived.
func (a *App) OlderThan(ctx context.Context, then time.Time) ([]event.SessionKey, error) {
	now, err := a.Actions.Observe(ctx)
	if err != nil {
		return nil, err
	}
	running := now.Running()
	return a.families(ctx, func(root event.Session) (bool, error) {
		if root.UpdatedAt.After(then) || slices.Contains(running, root.Key) {
			return false, nil
		}
		if err := a.planRun(ctx, root.Key, &Erasure{runRefs: map[event.SessionKey]string{}}); errors.Is(err, ErrInRun) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		last, err := a.lastActive(ctx, root.Key)
		return last.Before(then), err
	})
}

// lastActive judges a session that has no events by the age of its files.
func (a *App) lastActive(ctx context.Context, key event.SessionKey) (time.Time, error) {
	family, err := a.Relatives.WithSubagents(ctx, key)
	if err != nil {
		return time.Time{}, err
	}
	last := slices.MaxFunc(family, func(x, y event.Session) int { return x.UpdatedAt.Compare(y.UpdatedAt) }).UpdatedAt
	if !last.IsZero() {
		return last, nil
	}
	streams, err := a.Store.Ingest.AllStreams(ctx, key)
	for _, stream := range streams {
		if stream.FirstSeen().After(last) {
			last = stream.FirstSeen()
		}
	}
	return last, err
}

// InExcludedProjects returns the sessions that were archived before their project was excluded.
func (a *App) InExcludedProjects(ctx context.Context) ([]event.SessionKey, error) {
	return a.families(ctx, func(root event.Session) (bool, error) {
		return root.Host == "" && a.Store.Privacy.Excludes(root.Cwd), nil
	})
}

// families returns the chosen ones of the sessions that are not below another as its subagent.
func (a *App) families(ctx context.Context, choose func(root event.Session) (bool, error)) (chosen []event.SessionKey, _ error) {
	sessions, err := a.Store.Sessions.List(ctx, store.SessionFilter{WithEmpty: true})
	archived := map[event.SessionKey]bool{}
	for _, session := range sessions {
		archived[session.Key] = true
	}
	for _, session := range sessions {
		if !session.TopLevel() && archived[session.ParentKey()] {
			continue
		}
		if wanted, err := choose(session); err != nil {
			return nil, err
		} else if wanted {
			chosen = append(chosen, session.Key)
		}
	}
	return chosen, err
}

// WasForgotten reports whether a whole id is that of a forgotten session.
func (a *App) WasForgotten(ctx context.Context, id string) (bool, error) {
	for _, known := range a.Agents {
		if forgotten, err := a.Store.Privacy.Forgotten(ctx, event.SessionKey{Agent: known.Name, ID: id}); err != nil || forgotten {
			return forgotten, err
		}
	}
	return false, nil
}
