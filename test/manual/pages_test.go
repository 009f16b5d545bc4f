// Package manual tests the README and the docs: their length, their links, and the commands that they show.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reins/internal/archivetest"
)

var repository = os.DirFS("../..")

// forUsers are the pages that a user reads from top to bottom. All others are for look-up, or for maintainers.
var forUsers = []string{
	"README.md", "docs/tutorial.md", "docs/overnight.md", "docs/long-sessions.md", "docs/until-done.md", "docs/history.md",
	"docs/fleet.md", "docs/harness.md", "docs/troubleshooting.md", "docs/glossary.md", "CONTRIBUTING.md",
}

func allPages(t *testing.T) []string {
	pages := []string{"README.md", "CONTRIBUTING.md"}
	archivetest.Must(t, fs.WalkDir(repository, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	}))
	return pages
}

func read(t *testing.T, page string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, page)
	archivetest.Must(t, err)
	return string(text)
}

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	codeSpan = regexp.MustCompile("`([^`]+)`")
)

// blocks returns the text of a page's code blocks in one language.
func blocks(text, language string) (found []string) {
	for _, block := range fenced.FindAllStringSubmatch(text, -1) {
		if block[1] == language {
			found = append(found, block[2])
		}
	}
	return found
}

func TestWhatAUserReadsIsShort(t *testing.T) {
	const limit = 10_000
	words := 0
	for _, page := range forUsers {
		words += len(strings.Fields(read(t, page)))
	}
	if words >= limit {
		t.Errorf("%d words, and the limit is %d: leave something out, or move a detail to docs/reference", words, limit)
	}
}

// A new guide must not escape the limit.
func TestEveryPageAtTheTopOfTheDocsIsCounted(t *testing.T) {
	forLookUp := []string{"docs/agents.md", "docs/architecture.md", "docs/performance.md"}
	for _, page := range allPages(t) {
		if path.Dir(page) == "docs" && !slices.Contains(forUsers, page) && !slices.Contains(forLookUp, page) {
			t.Errorf("add %s to forUsers, or move it to docs/reference or docs/maintainers", page)
		}
	}
}
