package insight

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/event"
	"reins/store"
)

// Commit is a git commit that a shell command made.
type Commit struct {
	Ref
	// Hash and Branch are empty where git's output was silenced or cut.
	Hash   string `json:"hash"`
	Branch string `json:"branch"`
	// Subject is the command itself where neither it nor its output has the message.
	Subject string `json:"subject"`
}

// addCommands adds the commits.
func (d *digestBuilder) addCommands(ctx context.Context, part stretch) error {
	calls, err := d.archive.Events.CallsMentioning(ctx, part.Key, part.from, []string{"git commit"})
	if err != nil {
		return err
	}
	calls = slices.DeleteFunc(calls, func(call store.Event) bool { return call.Class != event.ToolShell || refused(call) })
	return d.eachPair(ctx, calls, func(call, result store.Event) error { return d.addCommand(ctx, call, result) })
}

func (d *digestBuilder) addCommand(ctx context.Context, call, result store.Event) error {
	body, err := d.archive.Events.Body(ctx, call)
	if err != nil {
		return err
	}
	commands := commandsOf(body.Subject)
	commit := slices.IndexFunc(commands, isCommit)
	if commit < 0 {
		return nil
	}
	ended, err := d.outcomeOf(ctx, result)
	if err != nil {
		return err
	}
	d.Commits = append(d.Commits, commitsOf(refOf(call), commands[commit], ended)...)
	return nil
}

func isCommit(c command) bool {
	subcommand, _ := c.git()
	return subcommand == "commit"
}

var commitLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[(\S+|detached HEAD) (?:\(root-commit\) )?([0-9a-f]{7,40})\] (.*)$`)
})

// commitsOf trusts git's own line, even if a later command failed. Without one it trusts the exit
// status, unless git complained.
func commitsOf(ref Ref, c command, ended commandOutcome) []Commit {
	var commits []Commit
	printed := ended.printed
	for _, match := range commitLine().FindAllStringSubmatch(printed, -1) {
		commits = append(commits, Commit{ref, strings.Clone(match[2]), strings.Clone(match[1]), strings.Clone(match[3])})
	}
	complained := containsAny(printed, "nothing to commit", "nothing added to commit", "no changes added to commit") ||
		c.masked && containsAny("\n"+printed, "\nfatal: ", "\nerror: ")
	if len(commits) > 0 || !ended.exited || ended.failed || complained {
		return commits
	}
	subject, _, _ := strings.Cut(strings.TrimSpace(commitMessage(c)), "\n")
	return []Commit{{Ref: ref, Subject: cmp.Or(subject, strings.Join(c.args, " "))}}
}

func commitMessage(c command) string {
	for i, arg := range c.args {
		if message, ok := strings.CutPrefix(arg, "--message="); ok {
			return message
		}
		short := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "m")
		if (short || arg == "--message") && i+1 < len(c.args) {
			return c.args[i+1]
		}
	}
	return c.input
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
