package insight

import (
	"context"
	"path"
	"slices"
	"strings"

	"reins/internal/testrun"
	"reins/store"
)

// Outcome is how a test run ended.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// Empty is a run that found no test to run.
	Empty Outcome = "empty"
	// Unfinished is a run whose end is not in the log.
	Unfinished Outcome = "unfinished"
	// Unknown is a run whose verdict and exit status were both hidden, as by a pipe into grep.
	Unknown Outcome = "unknown"
)

// TestRun is a shell command that ran tests.
type TestRun struct {
	Ref
	Command string  `json:"command"`
	Outcome Outcome `json:"outcome"`
	// Evidence is the line of output that told the outcome, or empty if the exit status did.
	Evidence string `json:"evidence"`
}

// WithTestCommands returns a reader for which a command that starts with one of these also runs tests.
func (r *Reader) WithTestCommands(lines []string) *Reader {
	next := *r
	next.testCommands, next.trails = nil, &trails{}
	for _, line := range lines {
		if commands := commandsOf(line); len(commands) > 0 {
			next.testCommands = append(next.testCommands, commands[len(commands)-1].withoutInterpreter())
		}
	}
	return &next
}

// withoutInterpreter makes "bash ci.sh" the same as "./ci.sh".
func (c command) withoutInterpreter() []string {
	if c.is("sh bash zsh python python3 node ruby") && len(c.args) > 1 {
		return append([]string{path.Base(c.args[1])}, c.args[2:]...)
	}
	return c.args
}

func (r *Reader) isTest(c command) bool {
	args := c.withoutInterpreter()
	return testrun.IsCommand(c.args) || slices.ContainsFunc(r.testCommands, func(own []string) bool {
		return len(args) >= len(own) && slices.Equal(args[:len(own)], own)
	})
}

// testRunOf judges a script that has a test command, or whose output has a summary of tests. It reads the
// output first, since agents pipe it through tail or grep, which hides the exit status.
func (r *Reader) testRunOf(call shellCall, summary testrun.Summary) (run TestRun, isRun bool) {
	// A task that may be tests counts once it fails or prints a summary, but its silent success proves nothing.
	telling := summary.Certain || summary.Failure != "" || call.ended.failed || call.ended.running
	isTest := func(c command) bool {
		return r.isTest(c) || telling && testrun.MayBeCommand(c.args)
	}
	ended, at := call.ended, slices.IndexFunc(call.commands, isTest)
	if at < 0 && !summary.Certain {
		return run, false
	}
	run = TestRun{Ref: refOf(call.Event), Command: call.Summary, Outcome: Unknown}
	// An exit status of 0 tells of every command that is not masked. Any other may be that of another command.
	var succeeded, failedLast, failedAlone bool
	if at >= 0 {
		tells := ended.exited && !slices.ContainsFunc(call.commands, func(c command) bool { return c.masked && isTest(c) })
		run.Command, succeeded = call.commands[at].String(), tells && !ended.failed
		failedLast = tells && ended.failed && isTest(call.commands[len(call.commands)-1])
		failedAlone = tells && ended.failed && !slices.ContainsFunc(call.commands, func(c command) bool { return !c.masked && !c.onlyShows() && !isTest(c) })
	}
	switch {
	case summary.Failure != "" && (!succeeded || !summary.Recovered):
		run.Outcome, run.Evidence = Failed, summary.Failure
	case ended.running:
		run.Outcome = Unfinished
	case summary.Empty != "" && summary.Success == "":
		if slices.ContainsFunc(call.commands, func(c command) bool { return c.is("grep egrep rg") && hasOneOf(c.args, "-v -vE -Ev -iv -vi") }) {
			break // the lines of the tests that passed may have been filtered out
		}
		run.Outcome, run.Evidence = Empty, summary.Empty
	case summary.Success == "" && failedAlone, summary.Success != "" && failedLast:
		run.Outcome = Failed
	case succeeded || summary.Success != "":
		run.Outcome, run.Evidence = Passed, summary.Success
	}
	return run, true
}

// followHook keeps a git hook's failed tests from standing once the same hook has let git through. Many print
// only when they fail, and some test only the changed files, so the new result is unknown.
func (t *trail) followHook(shell shellCall, run TestRun, isRun bool) (TestRun, bool) {
	if isRun {
		t.failedHook = ""
	}
	for _, c := range shell.commands {
		switch subcommand, _ := c.git(); {
		case !isOneOf(subcommand, "commit push") || c.skipsHooks():
		case run.Outcome == Failed:
			t.failedHook = subcommand
			return run, true
		case subcommand == t.failedHook && shell.ended.exited && !shell.ended.failed && !c.masked:
			t.failedHook = ""
			return TestRun{Ref: refOf(shell.Event), Command: c.String(), Outcome: Unknown}, true
		}
	}
	return run, isRun
}

// followTask keeps the failure of a task such as "make check" from standing once it has run again with no summary.
func (t *trail) followTask(shell shellCall) (run TestRun, isRun bool) {
	for _, c := range shell.commands {
		if !testrun.MayBeCommand(c.args) {
			continue
		}
		if last := t.lastRun(); last != nil && last.Command == c.String() {
			return TestRun{Ref: refOf(shell.Event), Command: c.String(), Outcome: Unknown}, true
		}
	}
	return run, false
}

func (t *trail) lastRun() *TestRun {
	for i := len(t.deeds) - 1; i >= 0; i-- {
		if t.deeds[i].run.Outcome != "" {
			return &t.deeds[i].run
		}
	}
	return nil
}

// followTestLog settles a run that printed into a file, once the agent looks at that file.
func (t *trail) followTestLog(r *Reader, shell shellCall, run TestRun, fromTest []command) {
	if run.Outcome != "" {
		t.testLog = ""
		if run.Outcome == Unknown && len(fromTest) > 0 && len(fromTest[0].outputs) > 0 && fromTest[0].outputs[0].path != "/dev/null" {
			t.testLog = fromTest[0].outputs[0].path
		}
		return
	}
	if t.testLog == "" || !strings.Contains(shell.script, t.testLog) {
		return
	}
	shown, isRun := r.testRunOf(shell, testrun.Read(shell.ended.printed))
	if last := t.lastRun(); isRun && last != nil {
		last.Outcome, last.Evidence, t.testLog = shown.Outcome, shown.Evidence, ""
	}
}

// mayRunTests knows the names of tools, as of an MCP server, that run tests or commands and do not just fetch old results.
func mayRunTests(tool string) bool {
	if at := strings.LastIndex(tool, "__"); at >= 0 {
		tool = tool[at+2:]
	}
	return containsAny(tool, "test", "exec", "command", "shell", "bash", "terminal") &&
		!hasAnyPrefix(tool, "get", "list", "read", "search", "find", "view", "show", "fetch")
}

// readTestTool takes a tool's call for a test run if its result has a summary.
func (t *trail) readTestTool(ctx context.Context, r *Reader, call, result store.Event) error {
	ended, err := r.outcomeOf(ctx, result)
	if err != nil {
		return err
	}
	if run, isRun := r.testRunOf(shellCall{Event: call, ended: ended}, testrun.Read(ended.printed)); isRun {
		run.Command = call.Tool
		t.add(call, deed{kind: ranTests, run: run})
	}
	return nil
}
