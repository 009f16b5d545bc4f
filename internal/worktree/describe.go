package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Describe gives changes their hunks, and finds the renames among them.
func (t Tree) Describe(ctx context.Context, changes []Change) ([]FileDiff, error) {
	files, err := t.patches(ctx, changes, "-M")
	if err != nil {
		return nil, err
	}
	if err := t.markHuge(ctx, files); err != nil {
		return nil, err
	}
	return files, t.readAsText(ctx, files)
}

func (t Tree) patches(ctx context.Context, changes []Change, flags ...string) ([]FileDiff, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	before, after := map[string]Version{}, map[string]Version{}
	for _, change := range changes {
		before[change.Path], after[change.Path] = change.Old, change.New
	}
	from, fromErr := t.Amend(ctx, "", before)
	to, toErr := t.Amend(ctx, "", after)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	with := call{verbatim: true, settings: []string{"-c", fmt.Sprint("core.bigFileThreshold=", HugeFile), "-c", "diff.suppressBlankEmpty=false"}}
	command := []string{"diff-tree", "-r", "-z", "--raw", "--patch", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	out, err := t.git(ctx, with, slices.Concat(command, flags, []string{from, to, "--"})...)
	if err != nil {
		return nil, err
	}
	files, patches := parseRaw(out)
	sections := strings.Split("\n"+strings.TrimSuffix(patches, "\n"), "\ndiff --git ")[1:]
	for i := range files {
		own := min(files[i].sections(), len(sections))
		for _, section := range sections[:own] {
			files[i].read(section + "\n")
		}
		sections = sections[own:]
	}
	return files, nil
}

// sections is how many parts git's patch has for the file. One that changed its kind is deleted and added.
func (f FileDiff) sections() int {
	if f.Status == Modified && f.Old.Mode != f.New.Mode && (!f.Old.Mode.regular() || !f.New.Mode.regular()) {
		return 2
	}
	return 1
}

func (f *FileDiff) read(section string) {
	at := strings.Index(section, "\n@@ ")
	if at < 0 {
		f.Binary = f.Binary || strings.Contains(section, "\nBinary files ")
		return
	}
	f.Patch += section[at+1:]
	f.Endings = newEndings(f.Patch)
	f.Added, f.Removed = f.Added+strings.Count(section[at:], "\n+"), f.Removed+strings.Count(section[at:], "\n-")
}

// markHuge tells the files that git skipped for their size from those that it found to be binary.
func (t Tree) markHuge(ctx context.Context, files []FileDiff) error {
	var objects strings.Builder
	var skipped []*FileDiff
	for i, file := range files {
		for _, version := range []Version{file.Old, file.New} {
			if file.Binary && version.Mode.regular() {
				skipped = append(skipped, &files[i])
				objects.WriteString(version.Object + "\n")
			}
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	sizes, err := t.git(ctx, call{stdin: strings.NewReader(objects.String())}, "cat-file", "--batch-check=%(objectsize)")
	for i, text := range strings.SplitN(sizes, "\n", len(skipped)) {
		if size, _ := strconv.Atoi(text); size > HugeFile {
			skipped[i].Binary, skipped[i].Huge = false, true
		}
	}
	return err
}

// readAsText gives hunks to the text files that git took for binary on the word of .gitattributes.
func (t Tree) readAsText(ctx context.Context, files []FileDiff) error {
	var changes []Change
	var names []string
	binary := map[string]*FileDiff{}
	for i, file := range files {
		if file.Binary {
			binary[file.Path], names = &files[i], append(names, file.Path, cmp.Or(file.OldPath, file.Path))
		}
	}
	marked, err := t.withAttribute(ctx, names, "diff")
	if err != nil {
		return err
	}
	for _, file := range binary {
		if marked[file.Path] != "" || marked[file.OldPath] != "" {
			changes = append(changes, file.Change)
		}
	}
	texts, err := t.patches(ctx, changes, "--text", "--no-renames")
	for _, text := range texts {
		if file := binary[text.Path]; utf8.ValidString(text.Patch) && !strings.Contains(text.Patch, "\x00") {
			text.Status, text.OldPath = file.Status, file.OldPath
			*file = text
		}
	}
	return err
}

// newEndings finds a line that a patch removes, and adds again with another ending.
func newEndings(patch string) string {
	if !strings.Contains(patch, "\r\n") {
		return ""
	}
	removed := map[string]bool{}
	for line := range strings.Lines(patch) {
		text, crlf := strings.CutSuffix(strings.TrimSuffix(line[1:], "\n"), "\r")
		switch {
		case line[0] == '-':
			removed[line[1:]] = true
		case line[0] != '+':
		case crlf && removed[text+"\n"]:
			return "CRLF"
		case !crlf && removed[text+"\r\n"]:
			return "LF"
		}
	}
	return ""
}
