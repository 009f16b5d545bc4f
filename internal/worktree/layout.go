package worktree

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Layout is what git does not keep of a tree.
type Layout struct {
	// Permissions has those of the root, and of each file and folder that does not take after the folder it is in.
	Permissions map[string]fs.FileMode
	// Bare lists the folders that hold no stored file.
	Bare []string
}

// PermissionsOf returns those of a file with a mode, or for no mode those of a folder. The zero Layout knows none.
func (l Layout) PermissionsOf(name string, mode Mode) (_ fs.FileMode, known bool) {
	if own, known := l.Permissions[name]; known || name == "." {
		return own, known
	}
	permissions, known := l.PermissionsOf(filepath.Dir(name), "")
	if mode == ModeFile {
		permissions &^= 0o111
	}
	return permissions, known
}

// layout walks the folders that hold the stored files, and those below them that are not left out.
func (t Tree) layout(stored map[string]Version, leftOut []string) Layout {
	layout, filled, closed := Layout{Permissions: map[string]fs.FileMode{}}, map[string]bool{".": true}, map[string]bool{}
	for name := range stored {
		for _, folder := range Folders(name) {
			filled[folder] = true
		}
	}
	for _, name := range leftOut {
		closed[filepath.Clean(name)] = true
	}
	_ = filepath.WalkDir(string(t), func(path string, entry fs.DirEntry, err error) error {
		name := t.Name(path)
		switch mode := stored[name].Mode; {
		case err != nil: // what cannot be read has no stored file either
		case entry.IsDir() && !filled[name] && (closed[name] || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.IsDir() || mode.regular():
			if entry.IsDir() && !filled[name] {
				layout.Bare = append(layout.Bare, name)
			}
			usual, known := layout.PermissionsOf(name, mode)
			if info, err := entry.Info(); err == nil && (!known || info.Mode().Perm() != usual) {
				layout.Permissions[name] = info.Mode().Perm()
			}
		}
		return nil
	})
	return layout
}

// Regaining returns the layout after some changes, which bring files back to where they were in
// earlier layouts. A file that returns has its permissions of then, as have the folders that return
// with it. A folder that was bare then may be so again.
func (t Tree) Regaining(now Layout, changes []Change, earlier map[string]Layout) Layout {
	after := Layout{Permissions: map[string]fs.FileMode{}, Bare: slices.Clone(now.Bare)}
	maps.Copy(after.Permissions, now.Permissions)
	regain := func(then Layout, name string, mode Mode) {
		if permissions, known := then.PermissionsOf(name, mode); known {
			after.Permissions[name] = permissions
		}
	}
	for _, change := range changes {
		then := earlier[change.Path]
		if change.New.Mode.regular() && !change.Old.Mode.regular() {
			regain(then, change.Path, change.New.Mode)
		}
		for _, folder := range Folders(change.Path) {
			if info, err := os.Lstat(t.Path(folder)); change.New.Exists() && (err != nil || !info.IsDir()) {
				regain(then, folder, "")
			} else if !change.New.Exists() && slices.Contains(then.Bare, folder) && !slices.Contains(after.Bare, folder) {
				after.Bare = append(after.Bare, folder)
			}
		}
	}
	return after
}

// Folders lists the folders that a file is in, the innermost first, without the root.
func Folders(name string) (folders []string) {
	for folder := filepath.Dir(name); folder != "."; folder = filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}
