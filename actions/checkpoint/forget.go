package checkpoint

import (
	"context"
	"os"
	"path"
	"slices"

	"reins/internal/event"
	"reins/internal/worktree"
)

// Kept is refs that reins made in one repository.
type Kept struct {
	Tree worktree.Tree
	Refs []string
}

// KeptOf finds the checkpoints of sessions that ran on this machine. OfRuns has the folder of refs of each one's run, if any.
// It asks once for each directory, and passes over a repository that is gone.
func KeptOf(ctx context.Context, sessions []event.Session, ofRuns map[event.SessionKey]string) (all []Kept, _ error) {
	var dirs []string
	folders := map[string]map[string]bool{}
	for _, session := range sessions {
		dir := session.Cwd
		if _, err := os.Stat(dir); err != nil { // a worktree that is gone has left its refs in its repository
			dir = session.Repository
		}
		if folders[dir] == nil {
			dirs, folders[dir] = append(dirs, dir), map[string]bool{}
		}
		folders[dir][refsOf(session.Key)], folders[dir][ofRuns[session.Key]] = true, true
	}
	for _, dir := range dirs {
		tree, err := treeOf(ctx, event.Session{Facts: event.Facts{Cwd: dir}})
		if err != nil {
			continue
		}
		refs, err := tree.RefNames(ctx, "refs/reins/")
		if err != nil {
			return nil, err
		}
		refs = slices.DeleteFunc(refs, func(ref string) bool { return !folders[dir][path.Dir(ref)+"/"] })
		if len(refs) > 0 {
			all = append(all, Kept{tree, refs})
		}
	}
	return all, nil
}
