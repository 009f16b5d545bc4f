package repository

import (
	"path/filepath"
	"strings"
)

// FullPath resolves a path that a tool was given in dir. One that only a shell could resolve stays as it is.
// A path from Windows gets forward slashes.
func FullPath(path, dir string) string {
	if onWindowsDrive(dir) || onWindowsDrive(path) {
		path, dir = slashed(path), slashed(dir)
	}
	if IsAbs(path) || strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// IsAbs also knows the paths in a log that was copied from Windows.
func IsAbs(path string) bool { return filepath.IsAbs(path) || onWindowsDrive(path) }

func onWindowsDrive(path string) bool {
	return len(path) > 2 && (path[1:3] == `:\` || path[1:3] == ":/")
}

func slashed(path string) string { return strings.ReplaceAll(path, `\`, "/") }

// Base returns the last name in a path of any system.
func Base(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// Names reports whether name is a full path, or whole names at its end. With a slash at its own end, it
// names a folder and all below it.
func Names(name, full string) bool {
	if onWindowsDrive(full) {
		name, full = strings.ToLower(slashed(name)), strings.ToLower(full)
	}
	if !IsAbs(name) {
		name, full = "/"+name, "/"+full
		return strings.HasSuffix(full, name) || strings.HasSuffix(name, "/") && strings.Contains(full, name)
	}
	return full == name || strings.HasSuffix(name, "/") && strings.HasPrefix(full, name)
}
