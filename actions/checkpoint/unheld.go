package checkpoint

import (
	"maps"
	"path/filepath"
	"slices"

	"reins/internal/worktree"
)

const notHeld = "checkpoints hold neither ignored files nor the files of repositories inside this one"

// unheld lists what changed during the turns of some spans, and is in no checkpoint.
func (h *history) unheld(spans ...span) (paths []string) {
	for _, sp := range spans {
		if !sp.isUndo() && !sp.guessed {
			paths = append(paths, sp.unheld(h.turns[sp.first-1])...)
		}
	}
	return paths
}

// unheld passes over what tools keep for themselves.
func (s span) unheld(first Turn) []string {
	differs := map[name]bool{}
	for _, left := range slices.Concat(s.from.LeftOut, s.to.LeftOut) {
		differs[left] = !differs[left] // it came or went, unless both have it
	}
	for _, touched := range s.to.Touched {
		differs[touched.Name] = differs[touched.Name] || touched.At.After(first.began)
	}
	for _, change := range s.changes {
		delete(differs, name(change.Path))
	}
	maps.DeleteFunc(differs, func(left name, changed bool) bool { return !changed || worktree.Generated(filepath.Base(string(left))) })
	return convert[string](slices.Collect(maps.Keys(differs)))
}
