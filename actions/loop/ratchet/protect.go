package ratchet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/worktree"
)

// Matches returns the files and folders that an absolute path or pattern names. Only its part
// below the tree is read as a pattern.
func Matches(tree worktree.Tree, pattern string) []string {
	if _, err := os.Lstat(pattern); err == nil {
		return []string{pattern}
	}
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(string(tree))
	paths, _ := filepath.Glob(worktree.Tree(literal).Path(tree.Name(pattern))) // a malformed pattern matches nothing
	return paths
}

// protected returns the digest of every protected file, by its name.
func (r Ratchet) protected() map[string]string {
	digests := map[string]string{}
	for _, pattern := range r.Protect {
		for _, path := range Matches(r.Tree, pattern) {
			names, err := worktree.Tree(path).Walk()
			if err != nil { // not a folder
				names = []string{""}
			}
			for _, name := range names {
				file := filepath.Join(path, name)
				digests[r.Tree.Name(file)] = digest(file)
			}
		}
	}
	return digests
}

func inspectProtected(name, was, now string) []Flag {
	what := "a protected file was changed"
	switch {
	case was == now:
		return nil
	case was == "":
		what = "a file was added to a protected path"
	case now == "":
		what = "a protected file was deleted"
	}
	return []Flag{newFlag(ProtectedChanged, name, what, now)}
}

// CheckScripts returns the scripts that a done-condition runs and whose names say that they check.
// Another program that it runs may well be the work itself.
func CheckScripts(dir, command string) []string {
	var scripts []string
	for _, words := range simpleCommands(command) {
		for _, word := range words {
			if isOption(word) || slices.Contains(strings.Fields("env exec sh bash zsh dash python python3 node ruby perl php"), filepath.Base(word)) {
				continue
			}
			path := worktree.Tree(dir).Path(word)
			checks := slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(filepath.Base(word)), isSeparator), func(part string) bool {
				return slices.Contains(strings.Fields("check checks verify validate done ci accept acceptance lint"), part)
			})
			if checks && readText(path) != nil && roleOf(worktree.Tree(dir), word) == notATest {
				scripts = append(scripts, path)
			}
			break
		}
	}
	return scripts
}

// simpleCommands splits a shell command roughly, into the words of each program that it runs.
func simpleCommands(command string) (commands [][]string) {
	unquoted := strings.NewReplacer(`"`, "", `'`, "").Replace(command)
	for simple := range strings.FieldsFuncSeq(unquoted, func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }) {
		commands = append(commands, strings.Fields(simple))
	}
	return commands
}

func isOption(word string) bool { return strings.Contains(word, "=") || strings.HasPrefix(word, "-") }

func isSeparator(r rune) bool { return r == '-' || r == '_' || r == '.' }
