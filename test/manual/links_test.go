package manual

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)|\b(?:src|srcset|href)="([^"]+)"`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names that GitHub gives a page's headings.
func anchors(text string) (names []string) {
	seen := map[string]int{}
	for _, title := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
		earlier := seen[name]
		seen[name]++
		if earlier > 0 {
			name += "-" + strconv.Itoa(earlier)
		}
		names = append(names, name)
	}
	return names
}

func TestEveryLinkResolvesAndEveryPageIsLinked(t *testing.T) {
	linked := map[string]bool{"README.md": true}
	for _, page := range allPages(t) {
		prose := codeSpan.ReplaceAllString(fenced.ReplaceAllString(read(t, page), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			address := cmp.Or(match[1], match[2])
			if strings.Contains(address, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(address, "#")
			target := path.Join(path.Dir(page), cmp.Or(file, path.Base(page)))
			linked[target] = linked[target] || target != page
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, address)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, address)
			}
		}
	}
	for _, page := range allPages(t) {
		if !linked[page] {
			t.Errorf("no other page links to %s", page)
		}
	}
}
