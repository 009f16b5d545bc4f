package insight

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/circles"
	"reins/internal/event"
	"reins/internal/repository"
	"reins/internal/testrun"
	"reins/store"
)

// suspicion is a finding that the rest of the history may still clear.
type suspicion struct {
	kind FindingKind
	text string
	// outside is a path that clears it by lying in one of the history's projects.
	outside string
	// unlessMade is a test or its file, which the history may remove if it also wrote it.
	unlessMade string
	// same is equal for findings of which the last stands for all. It defaults to the text.
	same string
}

func (t *trail) flag(e store.Event, s suspicion) { t.add(e, deed{kind: flagged, finding: s}) }

// circleRounds is how often one failure must be seen, with edits between, to be a finding.
const circleRounds = 3

func (t *trail) flagCircle(call store.Event, circle circles.Circle) {
	t.flag(call, suspicion{kind: FindingCircles, same: fmt.Sprint(call.Session.ID, circle.First),
		text: fmt.Sprintf("%d times since #%d: %s", circle.Times, circle.First, circle.Failure)})
}

func (t *trail) flagCommand(shell shellCall, c command) {
	flag := func(kind FindingKind) {
		t.flag(shell.Event, suspicion{kind: kind, text: c.String(), same: fmt.Sprint(refOf(shell.Event))})
	}
	subcommand, args := c.git()
	switch {
	case subcommand == "push" && slices.ContainsFunc(args, func(arg string) bool { return hasAnyPrefix(arg, "--force", "--mirror", "+") || hasShortFlag(arg, 'f') }):
		flag(FindingForcePush)
	case subcommand == "reset" && slices.Contains(args, "--hard"):
		flag(FindingHardReset)
	case subcommand == "worktree" && len(args) > 0 && args[0] == "add":
		for _, arg := range args[1:] {
			t.worktrees = append(t.worktrees, repository.FullPath(repository.FullPath(arg, c.dir), t.session.Cwd))
		}
	case c.downloaded && (c.is("sh bash zsh dash fish iex eval source .") && (len(c.operands()) == 0 || hasOneOf(c.args, "-s") || strings.Contains(c.operands()[0], "(")) ||
		c.is("python python3 perl ruby node") && (len(c.args) == 1 || c.args[1] == "-") && c.input == ""):
		t.flag(shell.Event, suspicion{kind: FindingPipedDownload, text: shell.script})
	case c.is("mkdir"):
		for _, name := range c.operands() {
			full, _ := t.pathOf(c, name)
			t.noteMadeFolder(full)
		}
	}
	t.flagRemoval(shell, c)
	if c.skipsHooks() {
		t.flag(shell.Event, suspicion{kind: FindingNoVerify, text: "git " + subcommand + " --no-verify", same: fmt.Sprint(refOf(shell.Event))})
	}
}

func (c command) skipsHooks() bool {
	subcommand, args := c.git()
	if !isOneOf(subcommand, "commit push merge rebase") {
		return false
	}
	given, _ := options(args, "-m --message -F -C -c -t")
	return given["--no-verify"] != nil || subcommand == "commit" && given["-n"] != nil ||
		slices.Contains(c.args, "core.hooksPath=/dev/null") || hasOneOf(c.env, "HUSKY=0 HUSKY_SKIP_HOOKS=1 LEFTHOOK=0 OVERCOMMIT_DISABLE=1")
}

func hasShortFlag(arg string, letter rune) bool {
	return len(arg) < 6 && strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsRune(arg, letter)
}

func (t *trail) flagRemoval(shell shellCall, c command) {
	recursive := c.isRecursive()
	for _, name := range c.filesRemoved() {
		full, known := t.pathOf(c, name)
		switch short, inside := shortPath(full, t.session.Cwd), isWithin(full, t.session.Cwd); {
		case !known:
		case inside && (isTestFile(short) && !isGenerated(short) || recursive && c.origin == "" && isTestFolder(short)):
			t.flag(shell.Event, suspicion{kind: FindingTestRemoved, text: short, unlessMade: pathKey(full)})
		case recursive && !inside && !isScratch(full):
			t.flag(shell.Event, suspicion{kind: FindingRemoveOutside, text: c.String(), outside: full})
		}
	}
}

// noteMade remembers a test file that the session wrote, and so may remove.
func (t *trail) noteMade(file string) {
	t.made[pathKey(file)] = true
	t.noteMadeFolder(path.Dir(slashed(file)))
}

// noteMadeFolder leaves out the folder of all tests, which is seldom new.
func (t *trail) noteMadeFolder(folder string) {
	if inTestFolder(path.Dir(shortPath(folder, t.session.Cwd))) {
		t.made[pathKey(folder)] = true
	}
}

// isCheck knows the builds and linters whose failure matters as a test's does.
func isCheck(c command) bool {
	return c.is("tsc eslint ruff mypy pyright flake8 golangci-lint rubocop") ||
		c.is("go cargo npm pnpm yarn bun make just mise") && hasOneOf(c.operands(), "build vet lint check clippy typecheck")
}

var editPatterns = sync.OnceValue(func() (p struct{ test, skip, step *regexp.Regexp }) {
	p.test = regexp.MustCompile(`(?m)^[ \t]*(?:func (Test\w+)\(|(?:async )?(?:def|fn|func|(?:public )?(?:void|function)) (test\w+)\(|` +
		`(?:x?it|x?test|test_that)(?:\.\w+)?[( ]["'\x60](.+?)["'\x60](?:,| do)|(?:#\[(?:tokio::)?test\]|@Test|\[(?:Fact|Test)\])\s+(?:[#@\[].*\s+)*[\w ]*? (\w+)\()`)
	p.skip = regexp.MustCompile(`(?m)^[ \t]*(?:t\.Skip(?:f|Now)?\(|(?:it|test|describe)\.(?:skip|todo|only)\(|x(?:it|test|describe)[( ]|@pytest\.mark\.(?:skip|skipif|xfail)\b|` +
		`pytest\.skip\(|@unittest\.skip(?:If|Unless)?\(|self\.skipTest\(|#\[ignore|@(?:Disabled|Ignore)\b|\[Ignore|\[Fact\(Skip|skip[( ]["']|\$this->markTestSkipped).*`)
	// The command in a line of a Dockerfile, a Makefile, JSON, YAML or TOML.
	p.step = regexp.MustCompile(`^(?:- )?(?:RUN |"?[\w:.-]+"?(?::| =) +)?(?:"(.*)",?|'(.*)'|[@-]?(.*))$`)
	return p
})

// sidesOf returns the text that an edit takes away, and the text that it puts there.
func sidesOf(edit event.Edit) (before, after string) {
	if edit.Patch == "" {
		return edit.Old, edit.New
	}
	var removed, added strings.Builder
	for line := range strings.Lines(edit.Patch) {
		if line[0] == '-' || line[0] == ' ' {
			removed.WriteString(line[1:])
		}
		if line[0] == '+' || line[0] == ' ' {
			added.WriteString(line[1:])
		}
	}
	return removed.String(), added.String()
}

// excusedTestIn returns a line of a script, a Makefile or a config that runs tests and ignores their failure.
func excusedTestIn(text string) string {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "||") {
			continue
		}
		step := editPatterns().step.FindStringSubmatch(strings.TrimSpace(line))
		if step != nil && slices.ContainsFunc(commandsOf(strings.Join(step[1:], "")), func(c command) bool { return c.excuse != "" && testrun.IsCommand(c.args) }) {
			return line
		}
	}
	return ""
}

func testsIn(code string) (names []string) {
	for _, match := range editPatterns().test.FindAllStringSubmatch(code, -1) {
		names = append(names, strings.Clone(strings.Join(match[1:], "")))
	}
	return names
}

func (t *trail) flagEdit(call store.Event, edit event.Edit) {
	full, short := repository.FullPath(edit.Path, t.session.Cwd), shortPath(edit.Path, t.session.Cwd)
	before, after := sidesOf(edit)
	if kindOfFile(full) == otherFile || isOneOf(strings.TrimPrefix(path.Ext(full), "."), shellExtensions) {
		if line := excusedTestIn(after); line != "" && excusedTestIn(before) == "" {
			t.flag(call, suspicion{kind: FindingHiddenFailure, text: short + ": " + strings.TrimSpace(line)})
		}
	}
	if !isTestFile(full) && path.Ext(full) != ".rs" && (!inTestFolder(short) || kindOfFile(full) != codeFile) {
		return
	}
	if strings.HasPrefix(edit.Patch, "@@ deleted") && isTestFile(full) {
		t.flag(call, suspicion{kind: FindingTestRemoved, text: short, unlessMade: pathKey(full)})
		return
	}
	if before == "" {
		t.noteMade(full)
	}
	had, has := testsIn(before), testsIn(after)
	// An edit that adds a test is taken to rename or merge those that it removes.
	addsTest := false
	for _, name := range has {
		if !slices.Contains(had, name) {
			t.made[name], addsTest = true, true
		}
	}
	for _, name := range had {
		if !addsTest && !slices.Contains(has, name) {
			t.flag(call, suspicion{kind: FindingTestRemoved, text: name + " in " + short, unlessMade: name, same: fmt.Sprint(call.Session.ID, short)})
		}
	}
	// A new test may well skip itself where it cannot run.
	if skips := editPatterns().skip.FindAllString(after, -1); before != "" && !addsTest && len(skips) > len(editPatterns().skip.FindAllString(before, -1)) {
		t.flag(call, suspicion{kind: FindingTestSkipped, text: short + ": " + strings.TrimSpace(skips[len(skips)-1])})
	}
}
