package live

import (
	"path/filepath"
	"slices"
	"strings"
)

// Syntax says how a program reads its flags. Each field lists names, separated by white space. A
// flag that none lists is taken to have one value, if a value follows it.
type Syntax struct {
	// Switches take no value, Lists take all that follow, and Texts take one even if it begins with a dash.
	Switches, Lists, Texts string
}

// Line is a command line, taken apart.
type Line struct {
	// Program includes the interpreter and its flags.
	Program []string
	Flags   []Flag
	// Words are the arguments that are not flags: a subcommand, a prompt and the like.
	Words []string
}

// Flag is one flag as it was written, with its values.
type Flag []string

func (f Flag) name() string {
	name, _, _ := strings.Cut(f[0], "=")
	return name
}

// Among reports whether a word is one of the names, which white space separates.
func Among(names, word string) bool { return slices.Contains(strings.Fields(names), word) }

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// isInterpreter also knows the name that Node 24 gives its processes.
func isInterpreter(name string) bool {
	return name == "node" || name == "nodejs" || name == "bun" || strings.HasSuffix(name, "MainThread") ||
		strings.HasPrefix(name, "python") || strings.HasPrefix(name, "Python")
}

// Parse takes a process's arguments apart.
func (s Syntax) Parse(args []string) Line {
	if len(args) == 0 {
		return Line{}
	}
	// A process that renames itself leaves empty words behind.
	if !slices.ContainsFunc(args[1:], func(arg string) bool { return arg != "" }) {
		return Line{Program: args[:1:1]}
	}
	start := 1
	if isInterpreter(filepath.Base(args[0])) {
		start = 2 + max(0, slices.IndexFunc(args[1:], func(arg string) bool { return !isFlag(arg) }))
	}
	line := Line{Program: args[:start:start]}
	for rest := args[start:]; len(rest) > 0; {
		length := 1
		switch {
		case rest[0] == "--":
			line.Words, length = append(line.Words, rest[1:]...), len(rest)
		case isFlag(rest[0]):
			length = s.length(rest)
			line.Flags = append(line.Flags, rest[:length])
		default:
			line.Words = append(line.Words, rest[0])
		}
		rest = rest[length:]
	}
	return line
}

// ParseFlags takes apart flags that stand without their program.
func (s Syntax) ParseFlags(flags []string) Line { return s.Parse(append([]string{"-"}, flags...)) }

// length counts the flag at the start of args and its values.
func (s Syntax) length(args []string) int {
	switch name := args[0]; {
	case strings.Contains(name, "=") || Among(s.Switches, name) || len(args) == 1:
	case Among(s.Lists, name):
		if next := slices.IndexFunc(args[1:], isFlag); next >= 0 {
			return 1 + next
		}
		return len(args)
	case Among(s.Texts, name) || !isFlag(args[1]):
		return 2
	}
	return 1
}

// Has reports whether the line has a flag with one of the names.
func (l Line) Has(names string) bool {
	return slices.ContainsFunc(l.Flags, func(f Flag) bool { return Among(names, f.name()) })
}

// Value returns the value of the last flag with one of the names, or "".
func (l Line) Value(names string) string {
	for _, flag := range slices.Backward(l.Flags) {
		if Among(names, flag.name()) {
			_, value, _ := strings.Cut(flag[0], "=")
			return value + strings.Join(flag[1:], " ")
		}
	}
	return ""
}

// Word returns the word at an index, or "".
func (l Line) Word(i int) string {
	if i < len(l.Words) {
		return l.Words[i]
	}
	return ""
}

// Without returns the flags, as they were written, that have none of the names.
func (l Line) Without(names string) []string {
	var kept []string
	for _, flag := range l.Flags {
		if !Among(names, flag.name()) {
			kept = append(kept, flag...)
		}
	}
	return kept
}
