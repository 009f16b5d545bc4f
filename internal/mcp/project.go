package mcp

import (
	"os"
	"path/filepath"

	"reins/store"
)

// project is the folder whose sessions a server shows.
type project struct {
	// roots are its names: as the server was given it, and without links. Agents log either.
	roots []string
	// alone leaves out its subfolders. The home folder, and any above it, holds every project.
	alone bool
}

// projectAt returns the Git work tree that dir is in, or else dir itself.
func projectAt(dir, home string) project {
	trueName := func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		return path
	}
	dir, given, home := trueName(dir), dir, trueName(home)
	holdsAll := func(folder string) bool { return folder == filepath.Dir(folder) || store.InFolder(home, folder) }
	root := dir
	for folder := dir; !holdsAll(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			root = folder
			break
		}
	}
	p := project{roots: []string{root}, alone: holdsAll(root)}
	for name := given; name != filepath.Dir(name); name = filepath.Dir(name) {
		if name != root && trueName(name) == root {
			p.roots = append(p.roots, name)
		}
	}
	return p
}

// holds reports whether a session that started in cwd belongs to the project. A repository inside
// it is a project of its own; a submodule or a linked work tree, whose .git is a file, is not.
func (p project) holds(cwd string) bool {
	if !filepath.IsAbs(cwd) {
		return false
	}
	cwd = filepath.Clean(cwd)
	for _, root := range p.roots {
		if cwd == root || !p.alone && store.InFolder(cwd, root) && !repositoryBetween(cwd, root) {
			return true
		}
	}
	return false
}

func repositoryBetween(dir, root string) bool {
	for ; dir != root; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil && info.IsDir() {
			return true
		}
	}
	return false
}
