package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// keepShown returns the pictures that the pages of the repository show, and deletes our others from a folder.
func keepShown(repository, folder string) (shown []string, _ error) {
	pages, _ := filepath.Glob(filepath.Join(repository, "docs", "*.md")) // the patterns are well formed
	deeper, _ := filepath.Glob(filepath.Join(repository, "docs", "*", "*.md"))
	link := regexp.MustCompile(`screenshots/([a-z0-9-]+\.(?:png|gif))`)
	for _, page := range slices.Concat(pages, deeper, []string{filepath.Join(repository, "README.md")}) {
		text, err := os.ReadFile(page)
		if err != nil {
			return nil, err
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			if !slices.Contains(allFiles(), match[1]) {
				return nil, fmt.Errorf("%s shows %s, which no scene in scenes.go makes", page, match[1])
			}
			shown = append(shown, match[1])
		}
	}
	for _, name := range allFiles() {
		if !slices.Contains(shown, name) {
			if err := os.RemoveAll(filepath.Join(folder, name)); err != nil {
				return nil, err
			}
		}
	}
	return shown, nil
}

func allFiles() (names []string) {
	for _, scene := range scenes {
		for _, size := range sizes {
			for _, theme := range themes {
				names = append(names, scene.file(size, theme))
			}
		}
	}
	return names
}
