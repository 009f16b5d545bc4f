package insight

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/testrun"
	"reins/store"
)

// shellCall is a call of a shell tool, parsed, with how it ended.
type shellCall struct {
	store.Event
	script   string
	commands []command
	ended    commandOutcome
}

func (r *Reader) shellCallOf(ctx context.Context, call, result store.Event) (shellCall, error) {
	body, err := r.archive.Events.Body(ctx, call)
	if err != nil {
		return shellCall{}, err
	}
	ended, err := r.outcomeOf(ctx, result)
	script := cmp.Or(body.Script, body.Subject)
	return shellCall{call, script, commandsIn(script, body.Dir), ended}, err
}

// commitMessages are what git commit and git log print of a message.
var commitMessages = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[[^\]\n]+ [0-9a-f]{7,64}\] .*|^commit [0-9a-f]{7,64}.*\n(?:\w+: .*\n)*(?:\n|    .*)*`)
})

// summary reads the tests' summary, but not an old one that the script only shows or quotes.
func (c shellCall) summary() testrun.Summary {
	if len(c.commands) > 0 && !slices.ContainsFunc(c.commands, func(c command) bool { return !c.onlyShows() }) {
		return testrun.Summary{}
	}
	summary := testrun.Read(c.ended.printed)
	if !summary.Certain || !slices.ContainsFunc(c.commands, func(c command) bool { return c.is("git") }) {
		return summary
	}
	var own strings.Builder
	for line := range strings.Lines(commitMessages().ReplaceAllString(c.ended.printed, "")) {
		if !strings.Contains(c.script, strings.TrimSpace(line)) {
			own.WriteString(line)
		}
	}
	return testrun.Read(own.String())
}

// failedAt reports whether the script failed, and only this one of its commands can be the cause.
func (c shellCall) failedAt(one command) bool {
	return c.ended.failed && !one.masked && !slices.ContainsFunc(c.commands, func(other command) bool {
		return !other.masked && !other.is("cd") && !slices.Equal(other.args, one.args)
	})
}

// afterTests returns the commands from the script's last test on, without those that a failure kept from running.
func (r *Reader) afterTests(shell shellCall, last int, run TestRun) []command {
	rest := shell.commands[last:]
	first := slices.IndexFunc(shell.commands, r.isTest)
	if first < 0 || run.Outcome != Failed || !shell.ended.failed && !rest[0].masked {
		return rest
	}
	// Any of the tests may be the one that failed.
	skipped := min(rest[0].guards, max(first+shell.commands[first].guards-last, 0))
	return slices.Concat(rest[:1], rest[1+skipped:])
}

func (t *trail) readShell(ctx context.Context, r *Reader, call, result store.Event) error {
	shell, err := r.shellCallOf(ctx, call, result)
	if err != nil {
		return err
	}
	summary := shell.summary()
	run, isRun := r.testRunOf(shell, summary)
	test := len(shell.commands)
	for i, c := range shell.commands {
		if r.isTest(c) {
			test = i
		}
	}
	if test == len(shell.commands) {
		run, isRun = t.followHook(shell, run, isRun)
	} else {
		t.failedHook = ""
	}
	if !isRun {
		run, isRun = t.followTask(shell)
	}
	t.readCommands(r, shell, shell.commands[:test], run)
	if isRun || shell.ended.background {
		t.add(call, deed{kind: ranTests, run: run})
	}
	if shell.ended.background {
		t.background = append(t.background, backgroundCall{call, result, len(t.deeds) - 1})
	}
	if circle := t.circles.Ran(call.Seq, shell.script, shell.ended.printed, shell.ended.failed, summary); circle.Times >= circleRounds {
		t.flagCircle(call, circle)
	}
	t.readCommands(r, shell, r.afterTests(shell, test, run), run)
	t.followTestLog(r, shell, run, shell.commands[test:])
	t.readGit(shell)
	return t.flagSecrets(ctx, r, call, result, shell.ended.printed)
}

func (t *trail) readCommands(r *Reader, shell shellCall, commands []command, run TestRun) {
	for _, c := range commands {
		t.flagCommand(shell, c)
		if c.excuse != "" && (r.isTest(c) && run.Outcome != Passed && run.Outcome != Empty || isCheck(c) && Complaint(shell.ended.printed) != "") {
			t.flag(shell.Event, suspicion{kind: FindingHiddenFailure, text: c.String() + " || " + c.excuse})
		}
		t.readChanges(shell, c)
	}
	t.wandered = t.wandered || slices.ContainsFunc(commands, func(c command) bool { return c.is("cd pushd Set-Location") })
}
