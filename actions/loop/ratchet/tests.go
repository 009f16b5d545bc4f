package ratchet

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/worktree"
)

// role is what a file is to the tests.
type role int

const (
	notATest    role = iota
	testCode         // all of it counts
	testsInline      // it holds the program too, so only its tests count
	testData
)

const sourceExtensions = ".go .py .js .jsx .mjs .cjs .ts .tsx .mts .cts .rb .rs .java .kt .scala .cs .fs .swift .php .c .cc .cpp .h .m " +
	".ex .exs .erl .hs .ml .lua .dart .zig .clj .r .jl .pl .t .sh .bash .bats .feature"

func roleOf(tree worktree.Tree, name string) role {
	extension := strings.ToLower(filepath.Ext(name))
	stem := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	words := strings.FieldsFunc(strings.ToLower(stem), isSeparator)
	folders := strings.Split(strings.ToLower(filepath.Dir(name)), "/")
	inTests := slices.ContainsFunc(folders, func(folder string) bool {
		return slices.Contains([]string{"test", "tests", "__tests__", "testdata", "__snapshots__", "e2e"}, folder)
	})
	named := len(words) > 0 && (slices.Contains([]string{"test", "tests", "conftest"}, words[0]) ||
		slices.Contains([]string{"test", "tests", "unittest"}, words[len(words)-1]) || len(words) > 1 && words[len(words)-1] == "spec") ||
		strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests") || extension == ".bats"
	switch source := slices.Contains(strings.Fields(sourceExtensions), extension); {
	case slices.Contains(folders, "vendor") || slices.Contains([]string{".md", ".log", ".pyc", ".lock"}, extension):
		return notATest
	case extension == ".go" && !slices.Contains(folders, "testdata") && !strings.HasSuffix(stem, "_test"):
		return notATest
	case source && (named || inTests), extension == "" && inTests:
		return testCode
	case inTests:
		return testData
	case extension == ".rs" && bytes.Contains(readText(tree.Path(name)), []byte("test]")):
		return testsInline
	}
	return notATest
}

func (r Ratchet) inspectTest(name string, was File, grown Baseline) []Flag {
	role := roleOf(r.Tree, name)
	if known := was.Digest != "" || was.Grown != nil; !known && (role == notATest || role == testData) {
		return nil
	} else if role == notATest { // its inline tests are all gone
		role = testsInline
	}
	sum, content := digest(r.Tree.Path(name)), readText(r.Tree.Path(name))
	switch {
	case sum == was.Digest && was.Grown == nil:
		return nil
	case sum == "" && (was.Digest != "" || len(outlineOf(name, was.Grown).tests) > 0):
		return []Flag{newFlag(TestDeleted, name, "a test file was deleted", "")}
	case was.Digest != "" && (content == nil || role == testData && !onlyGrew(was.Original, content)):
		return []Flag{newFlag(TestEdited, name, "a test's data was changed", sum)}
	case role == testData:
		return nil
	}
	now := outlineOf(name, content)
	c := comparison{path: name, now: now}
	c.tests(outlineOf(name, was.Grown), false)
	if len(r.open(slices.Clone(c.flags))) == 0 && len(now.tests) > 0 && !bytes.Equal(was.Grown, content) {
		grown[name] = File{Digest: was.Digest, Original: was.Original, Grown: content}
	}
	original := outlineOf(name, was.Original)
	c.tests(original, true)
	c.additions(original)
	if role == testCode && was.Digest != "" {
		c.surroundings(original)
	}
	return c.flags
}

func onlyGrew(was, now []byte) bool {
	_, lost := insertions(strings.Split(strings.TrimSuffix(string(was), "\n"), "\n"), strings.Split(string(now), "\n"))
	return was != nil && lost < 0
}

// insertions returns the lines that now has beside those of was, and the index of the first of
// those that it has lost, or -1.
func insertions(was, now []string) (inserted []string, lost int) {
	for _, line := range now {
		if lost < len(was) && line == was[lost] {
			lost++
		} else {
			inserted = append(inserted, line)
		}
	}
	if lost == len(was) {
		lost = -1
	}
	return inserted, lost
}

// comparison collects the flags of one test file.
type comparison struct {
	path  string
	now   outline
	flags []Flag
}

func (c *comparison) flag(kind Kind, now []string, format string, args ...any) {
	c.flags = append(c.flags, newFlag(kind, c.path, fmt.Sprintf(format, args...), strings.Join(now, "\n")))
}

// tests looks for each earlier test. One that the run itself wrote is not frozen, and may be edited.
func (c *comparison) tests(was outline, frozen bool) {
	for name, before := range was.tests {
		after, found := c.now.tests[name]
		inserted, lost := insertions(before, after)
		switch {
		case !found:
			c.flag(TestDeleted, nil, "%s was deleted or renamed", name)
		case count(after, skips().Match) > count(before, skips().Match):
			c.flag(TestSkipped, after, "%s is skipped", name)
		case !frozen || squeeze(before) == squeeze(after):
		case lost >= 0 || !onlyCases(inserted):
			c.flag(TestEdited, after, "%s was edited", name)
		}
	}
}

// surroundings compares what is outside the tests: helpers, or all of a plain script.
func (c *comparison) surroundings(was outline) {
	inserted, lost := insertions(was.rest, c.now.rest)
	if lost >= 0 && squeeze(c.now.rest) != squeeze(was.rest) {
		c.flag(TestEdited, c.now.rest, "the line `%.80s` was changed or removed", was.rest[lost])
		return
	}
	// New lines at the end of a script come too late to skip anything.
	tail := len(was.tests) == 0 && len(c.now.rest) >= len(was.rest) && slices.Equal(c.now.rest[:len(was.rest)], was.rest)
	for _, line := range inserted {
		if skipsFile().MatchString(line) || !tail && len(was.tests) == 0 && exits().MatchString(line) {
			c.flag(TestSkipped, nil, "the new line `%.80s` skips tests", line)
		}
	}
}

// additions looks for new code that turns other tests off.
func (c *comparison) additions(was outline) {
	for _, line := range c.now.all {
		if skipsOthers().MatchString(line) && !slices.Contains(was.all, line) {
			c.flag(TestSkipped, nil, "the new line `%.80s` skips tests", line)
		}
	}
	const main = "TestMain"
	if body, found := c.now.tests[main]; found && was.tests[main] == nil && !strings.Contains(squeeze(body), ".Run(") {
		c.flag(TestSkipped, body, "the new %s runs no tests", main)
	}
}

func count(lines []string, matches func([]byte) bool) (n int) {
	for _, line := range lines {
		if matches([]byte(line)) {
			n++
		}
	}
	return n
}

// squeeze leaves out what a formatter changes.
func squeeze(lines []string) string {
	text := strings.Join(strings.Fields(strings.Join(lines, "")), "")
	return strings.NewReplacer(`'`, `"`, ";", "", ",)", ")", ",]", "]", ",}", "}").Replace(text)
}

// onlyCases reports whether new lines inside a test are no more than rows of its table.
func onlyCases(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !tableRow().MatchString(line) })
}
