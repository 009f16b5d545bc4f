// Command reference rewrites the lists of commands, flags and config keys in the docs, from the code.
// A list stands between the lines <!-- generated: NAME --> and <!-- end -->. The rest of a page is written by hand.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// pages returns the lists that each page must have, by name.
func pages() map[string]map[string]string {
	return map[string]map[string]string{"commands.md": commandLists(), "config.md": configLists()}
}

func main() {
	log.SetFlags(0)
	for name, lists := range pages() {
		path := filepath.Join("docs", "reference", name)
		page, err := refreshed(path, lists)
		if err == nil {
			err = os.WriteFile(path, []byte(page), 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// refreshed returns a page with its lists up to date.
func refreshed(path string, lists map[string]string) (string, error) {
	page, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	marked := regexp.MustCompile(`(?s)<!-- generated: (.+?) -->\n.*?<!-- end -->`)
	var found []string
	text := marked.ReplaceAllStringFunc(string(page), func(old string) string {
		name := marked.FindStringSubmatch(old)[1]
		found = append(found, name)
		return "<!-- generated: " + name + " -->\n" + lists[name] + "<!-- end -->"
	})
	if slices.Sort(found); !slices.Equal(found, slices.Sorted(maps.Keys(lists))) {
		return "", fmt.Errorf("%s has the lists %q, and must have %q: give each the lines <!-- generated: NAME --> and <!-- end -->",
			path, found, slices.Sorted(maps.Keys(lists)))
	}
	return text, nil
}

// table writes Markdown. With no rows it is empty.
func table(header []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("| " + strings.Join(header, " | ") + " |\n" + strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		for _, cell := range row {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		text.WriteString("|\n")
	}
	return text.String()
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

// prose keeps the characters of a terminal's help from being read as Markdown, outside its code spans.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`, "$", `\$`, "~", `\~`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
