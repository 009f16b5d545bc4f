package config

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Exclude lists the projects whose sessions are kept out of the archive.
type Exclude []string

func (e Exclude) validate() error {
	for _, folder := range e {
		if !filepath.IsAbs(folder) && !strings.HasPrefix(folder+"/", "~/") || strings.Contains(folder, "*") {
			return fmt.Errorf("exclude: %q is not a folder that starts with / or ~/; all below it is excluded, so it needs no *", folder)
		}
	}
	return nil
}

// Folders returns each as it was written and by its true name, since an agent may log either.
func (e Exclude) Folders(home string) []string {
	var folders []string
	for _, folder := range e {
		if rest, inHome := strings.CutPrefix(folder, "~"); inHome {
			folder = home + rest
		}
		folder = filepath.Clean(folder)
		folders = append(folders, folder)
		if resolved, err := filepath.EvalSymlinks(folder); err == nil && resolved != folder {
			folders = append(folders, resolved)
		}
	}
	return folders
}
