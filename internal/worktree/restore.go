package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"reins/internal/lease"
)

// halfWritten is the name of a file until it is whole. The next Apply removes one that a kill left.
const halfWritten = ".reins-undo"

// OnDisk returns the versions that some files have now, whether or not git ignores them.
func (t Tree) OnDisk(ctx context.Context, names []string) (map[string]Version, error) {
	versions, unreadable, err := t.versions(ctx, names)
	if err == nil && len(unreadable) > 0 {
		err = fmt.Errorf("%s: %w", unreadable[0], fs.ErrPermission)
	}
	return versions, err
}

// Hindrances says, by path, why some of the changes cannot be made without harm to something else.
func (t Tree) Hindrances(changes []Change) map[string]string {
	why, removed, obstacle := map[string]string{}, map[string]bool{}, t.obstacles()
	for _, change := range changes {
		if reason := t.outOfReach(change); reason != "" {
			why[change.Path] = reason
		} else if !change.New.Exists() {
			removed[change.Path] = true
		}
	}
	for _, change := range changes {
		if !change.New.Exists() || why[change.Path] != "" {
			continue
		}
		inTheWay := obstacle(change.Path)
		if inTheWay == "" && !change.Old.Exists() {
			_ = filepath.WalkDir(t.Path(change.Path), func(path string, entry fs.DirEntry, err error) error {
				if !errors.Is(err, fs.ErrNotExist) && (err != nil || !entry.IsDir()) && !removed[t.Name(path)] {
					inTheWay = t.Name(path)
					return fs.SkipAll
				}
				return nil
			})
		}
		if inTheWay != "" && !removed[inTheWay] {
			why[change.Path] = inTheWay + " is in its way"
		}
	}
	return why
}

func (t Tree) outOfReach(change Change) string {
	if change.Old.Mode == ModeSubmodule || change.New.Mode == ModeSubmodule {
		return "it is a repository of its own"
	}
	for _, folder := range Folders(change.Path) {
		if Tree(t.Path(folder)).isRepository() {
			return folder + " is a repository of its own"
		}
	}
	for folder := filepath.Dir(change.Path); ; folder = filepath.Dir(folder) {
		info, err := os.Lstat(t.Path(folder))
		if found := err == nil && info.IsDir(); found && unix.Access(t.Path(folder), unix.W_OK) != nil {
			return "its folder cannot be written to"
		} else if found || folder == "." {
			return ""
		}
	}
}

// Unmade returns those of the changes whose file is not at New, each with the version on disk.
func (t Tree) Unmade(ctx context.Context, changes []Change) (unmade []Change, now map[string]Version, _ error) {
	now, err := t.OnDisk(ctx, Paths(changes))
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return now[c.Path] == c.New }), now, err
}

// Apply makes changes on disk, each file whole or not at all. It touches only a file that is at its
// Old, so it can be called again after a kill. What it makes gets the layout's permissions, and
// the folders that it empties go unless the layout has them bare.
func (t Tree) Apply(ctx context.Context, changes []Change, layout Layout) error {
	root, err := os.OpenRoot(string(t))
	if err != nil {
		return err
	}
	defer root.Close()
	unmade, now, err := t.Unmade(ctx, changes)
	if err != nil {
		return err
	}
	unmade = slices.DeleteFunc(unmade, func(c Change) bool { return now[c.Path] != c.Old })
	hindered := t.Hindrances(unmade)
	var writes []Change
	var failures []error
	for _, change := range unmade {
		switch {
		case hindered[change.Path] != "":
		case change.New.Exists():
			writes = append(writes, change)
		default:
			failures = append(failures, root.Remove(change.Path))
		}
	}
	for _, change := range writes {
		if err := lease.Check(ctx); err != nil {
			return err
		}
		failures = append(failures, t.write(ctx, root, change, layout))
	}
	for _, change := range changes {
		if !change.New.Exists() && t.obstacles()(change.Path) == "" {
			removeEmptied(root, change.Path, layout.Bare)
		}
	}
	return errors.Join(failures...)
}

// removeEmptied removes the folders that held nothing but a file which is gone.
func removeEmptied(root *os.Root, file string, spared []string) {
	for _, folder := range Folders(file) {
		if info, err := root.Lstat(folder); err != nil || !info.IsDir() || slices.Contains(spared, folder) || root.Remove(folder) != nil {
			return
		}
	}
}

// makeFolders makes those of a file's folders that are missing. Their owner can always write to them.
func makeFolders(root *os.Root, file string, layout Layout) error {
	for _, folder := range slices.Backward(Folders(file)) {
		permissions, known := layout.PermissionsOf(folder, "")
		if !known {
			permissions = 0o777
		}
		err := root.Mkdir(folder, permissions|0o700)
		if info, statErr := root.Lstat(folder); err == nil && statErr == nil && known { // the umask may have taken some away
			err = root.Chmod(folder, info.Mode()&fs.ModeSetgid|permissions|0o700)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (t Tree) write(ctx context.Context, root *os.Root, change Change, layout Layout) error {
	content, err := t.content(ctx, change.New)
	if err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(change.Path), halfWritten)
	if err := makeFolders(root, change.Path, layout); err != nil {
		return err
	}
	_ = root.Remove(temporary)   // it is rarely there
	defer root.Remove(temporary) //nolint:errcheck // it is there only after a failure
	if change.New.Mode == ModeLink {
		err = root.Symlink(content, temporary)
	} else {
		err = writeLike(root, temporary, content, change, layout)
	}
	if err != nil {
		return err
	}
	removeEmpty(root, change.Path)
	return root.Rename(temporary, change.Path)
}

// writeLike writes a file with the permissions of the one that it will replace, or else the layout's,
// since git keeps only one bit of them.
func writeLike(root *os.Root, name, content string, change Change, layout Layout) error {
	permissions, known := layout.PermissionsOf(change.Path, change.New.Mode)
	if old, err := root.Lstat(change.Path); err == nil && old.Mode().IsRegular() {
		permissions = old.Mode().Perm()
	} else if !known {
		return root.WriteFile(name, []byte(content), map[Mode]fs.FileMode{ModeFile: 0o666, ModeExecutable: 0o777}[change.New.Mode])
	}
	if executable := change.New.Mode == ModeExecutable; executable != (permissions&0o100 != 0) {
		permissions &^= 0o111
		if executable {
			permissions |= permissions & 0o444 >> 2
		}
	}
	if err := root.WriteFile(name, []byte(content), 0o600); err != nil {
		return err
	}
	return root.Chmod(name, permissions)
}

// removeEmpty removes a folder if it holds nothing but folders.
func removeEmpty(root *os.Root, name string) {
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(filepath.Join(root.Name(), name)) // what stays makes the rename fail
	for _, entry := range entries {
		removeEmpty(root, filepath.Join(name, entry.Name()))
	}
	_ = root.Remove(name)
}
