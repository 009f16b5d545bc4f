package insight

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// filesWritten returns the files that a command is redirected to, and those that its arguments tell it to write.
func (c command) filesWritten() []output {
	outputs := slices.Clone(c.outputs)
	for _, name := range c.targets() {
		outputs = append(outputs, output{name, c.is("tee") && hasOneOf(c.args, "-a --append")})
	}
	return outputs
}

func (c command) targets() []string {
	switch {
	case c.contained:
	case c.is("tee"):
		return c.operands()
	case c.is("cp mv install ln"):
		given, operands := options(c.args[1:], "-t --target-directory -m -o -g")
		if folder := valuesOf(given, "-t --target-directory"); folder != nil || len(operands) < 2 {
			return folder
		}
		return operands[len(operands)-1:]
	case c.is("curl"):
		given, _ := options(c.args[1:], "-o --output -H -d -X -u -w -A -F -b")
		return valuesOf(given, "-o --output")
	case c.is("wget"):
		given, _ := options(c.args[1:], "-O --output-document")
		return valuesOf(given, "-O --output-document")
	}
	files, _ := c.editedInPlace()
	return files
}

// editedInPlace returns the files of "sed -i" or "perl -i".
func (c command) editedInPlace() (files []string, edits bool) {
	if !c.is("sed gsed perl") || c.contained {
		return nil, false
	}
	// BSD's -i takes a suffix, which is mostly empty, and GNU's has one only if it is joined on.
	args := slices.Clone(c.args[1:])
	if at := slices.Index(args, "-i"); at >= 0 && at+1 < len(args) && (args[at+1] == "" || isOneOf(args[at+1], ".bak .orig")) {
		args = slices.Delete(args, at+1, at+2)
	}
	for i, arg := range args {
		if flags, _, found := strings.Cut(arg, "i."); found && strings.HasPrefix(arg, "-") {
			args[i] = flags + "i"
		}
	}
	scripts := "-e -f --expression --file"
	if c.is("perl") {
		scripts = "-e -E"
	}
	given, operands := options(args, scripts+" -M -I")
	if valuesOf(given, "-i --in-place") == nil {
		return nil, false
	}
	if valuesOf(given, scripts) == nil && len(operands) > 0 {
		operands = operands[1:]
	}
	return operands, true
}

// filesRemoved returns the operands of rm and git rm.
func (c command) filesRemoved() (names []string) {
	switch subcommand, args := c.git(); {
	case c.contained:
	case c.is("rm"):
		names = c.operands()
	case subcommand == "rm" && !slices.Contains(args, "--cached"):
		_, names = options(args, "")
	}
	return names
}

func (c command) isRecursive() bool {
	given, _ := options(c.args[1:], "")
	return valuesOf(given, "-r -R --recursive") != nil
}

// rewrite is a change that may outdate the tests, although the command is not simply told a file to write.
type rewrite struct {
	// files are named by the command, or by its patch or its code.
	files []string
	// unnamed says that it changes files that it does not name.
	unnamed bool
}

var rewritePatterns = sync.OnceValue(func() (p struct{ patched, write, assignment, fileName *regexp.Regexp }) {
	p.patched = regexp.MustCompile(`(?m)^(?:\+\+\+ (?:b/)?|\*\*\* (?:Add|Update|Delete) File: )(\S+)`)
	const target = `(?:\w*\.?Path\()?(['"][^'"\n]+['"]|[\w.]+)\)?`
	p.write = regexp.MustCompile(`\bopen\(` + target + `, *(?:mode=)?['"][wa]|` + target + `\.write_(?:text|bytes)\(|(?:writeFile(?:Sync)?|File\.write|Bun\.write)\(` + target)
	p.assignment = regexp.MustCompile(`(\w+) *= *(?:\w*\.?Path\()?['"]([^'"\n]+)['"]\)? *(?:[;\n]|$)`)
	p.fileName = regexp.MustCompile(`['"]([\w~./@-]+\.\w+)['"]`)
	return p
})

// rewrites knows the changes of patches, of git, and of code that is handed to an interpreter.
func (c command) rewrites() rewrite {
	subcommand, args := c.git()
	switch {
	case c.contained:
	case c.is("patch apply_patch") || subcommand == "apply":
		if hasOneOf(c.args, "--check --stat --numstat --cached --dry-run --version") {
			break
		}
		var files []string
		for _, match := range rewritePatterns().patched.FindAllStringSubmatch(c.input, -1) {
			files = append(files, match[1])
		}
		return rewrite{files, files == nil}
	case subcommand == "restore" && (!hasOneOf(args, "--staged -S") || hasOneOf(args, "--worktree -W")), subcommand == "mv":
		_, files := options(args, "-s --source")
		return rewrite{files: files}
	case subcommand == "checkout":
		if at := slices.Index(args, "--"); at >= 0 {
			return rewrite{files: args[at+1:]}
		}
		_, names := options(args, "-b -B")
		return rewrite{files: slices.DeleteFunc(names, func(name string) bool { return name != "." && kindOfFile(name) != codeFile })}
	case strings.HasPrefix(c.args[0], "python") || c.is("node ruby bun"):
		return rewrite{files: filesWrittenBy(c.input + "\n" + c.String())}
	}
	files, edits := c.editedInPlace()
	return rewrite{files, edits && c.fed}
}

// filesWrittenBy returns the code files that a program writes. Where a name is computed, any that it mentions may be meant.
func filesWrittenBy(code string) (files []string) {
	if !containsAny(code, "open(", "write") {
		return nil
	}
	p := rewritePatterns()
	values := map[string][]string{}
	for _, match := range p.assignment.FindAllStringSubmatch(code, -1) {
		values[match[1]] = append(values[match[1]], match[2])
	}
	for _, match := range p.write.FindAllStringSubmatch(code, -1) {
		switch target := strings.Join(match[1:], ""); {
		case hasAnyPrefix(target, `'`, `"`):
			files = append(files, strings.Trim(target, `'"`))
		case values[target] != nil:
			files = append(files, values[target]...)
		default:
			for _, mention := range p.fileName.FindAllStringSubmatch(code, -1) {
				files = append(files, mention[1])
			}
		}
	}
	return slices.DeleteFunc(files, func(name string) bool { return kindOfFile(name) != codeFile })
}

// readChanges notes what a command does to files. What it merely prints into one is taken for a log, unless that is code.
func (t *trail) readChanges(shell shellCall, c command) {
	_, inPlace := c.editedInPlace()
	for _, out := range c.filesWritten() {
		full, known := t.pathOf(c, out.path)
		if known && (kindOfFile(full) == codeFile || !isWithin(full, t.session.Cwd)) {
			t.changed(shell.Event, full)
		}
		if !out.appends && !inPlace && isTestFile(full) {
			t.noteMade(full)
		}
	}
	gone := c.filesRemoved()
	if operands := c.operands(); c.is("mv") && !c.contained && len(operands) > 1 {
		gone = operands[:len(operands)-1]
	}
	for _, name := range gone {
		full, known := t.pathOf(c, name)
		short := shortPath(full, t.session.Cwd)
		isCode := kindOfFile(short) == codeFile && !isGenerated(short) || isCodeFolder(short) && (c.is("mv") || c.isRecursive())
		if known && isCode && isWithin(full, t.session.Cwd) {
			t.edited(shell.Event, full)
		}
	}
	if !c.is("git apply_patch") || !shell.failedAt(c) { // these two change all their files or none
		t.readRewrite(shell, c)
	}
}

func (t *trail) readRewrite(shell shellCall, c command) {
	change := c.rewrites()
	for _, name := range change.files {
		full, known := t.pathOf(c, name)
		switch {
		case known:
			t.edited(shell.Event, full)
		case path.Ext(name) != "":
			t.edited(shell.Event, path.Base(name))
		default:
			change.unnamed = true
		}
	}
	if dir, _ := t.pathOf(c, "."); change.unnamed && !mentionsOnlyProse(shell.commands) {
		t.edited(shell.Event, dir+"/*")
	}
}

// mentionsOnlyProse knows a script such as "ls *.md | xargs sed -i".
func mentionsOnlyProse(commands []command) bool {
	mentions := func(kind fileKind) bool {
		return slices.ContainsFunc(commands, func(c command) bool {
			return slices.ContainsFunc(c.args, func(arg string) bool { return kindOfFile(arg) == kind })
		})
	}
	return mentions(proseFile) && !mentions(codeFile)
}
