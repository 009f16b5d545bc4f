package insight

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/event"
	"reins/internal/testrun"
	"reins/store"
)

// Commit is a git commit that a shell command made.
type Commit struct {
	Ref
	// Hash and Branch are empty where git's output was silenced or cut, and nothing later shows them.
	Hash   string `json:"hash"`
	Branch string `json:"branch"`
	// Subject is the command itself where neither it nor its output has the message.
	Subject string `json:"subject"`
}

// CommitsOf returns the commits that one session made itself, from an event on.
func (r *Reader) CommitsOf(ctx context.Context, key event.SessionKey, from int) ([]Commit, error) {
	calls, err := r.archive.Events.GitCalls(ctx, key, from)
	if err != nil {
		return nil, err
	}
	calls = slices.DeleteFunc(calls, func(call store.Event) bool { return call.Class != event.ToolShell || refused(call) })
	var log commitLog
	err = r.eachPair(ctx, calls, func(call, result store.Event) error {
		body, err := r.archive.Events.Body(ctx, call)
		if err != nil {
			return err
		}
		commands := commandsOf(body.Subject)
		mayCommit := len(commands) == 0 || slices.ContainsFunc(commands, command.mayCommit) // another shell's language has none
		if !mayCommit && !slices.ContainsFunc(log.commits, lacksHash) {
			return nil
		}
		ended, err := r.outcomeOf(ctx, result)
		if mayCommit {
			log.add(refOf(call), commands, ended)
		}
		log.learnHashes(commands, ended.printed)
		return err
	})
	return log.commits, err
}

func lacksHash(c Commit) bool { return c.Hash == "" }

// mayCommit allows for aliases and scripts. What a test suite commits is no part of the work.
func (c command) mayCommit() bool {
	if subcommand, _ := c.git(); c.is("git") {
		return subcommand != "" && !isOneOf(subcommand, "log show status diff grep blame reflog branch add rev-parse ls-files cat-file fetch push")
	}
	return !c.onlyShows() && !testrun.IsCommand(c.args)
}

var gitOutput = sync.OnceValue(func() (p struct{ made, listed, tip, hash, asksHead, complaint *regexp.Regexp }) {
	p.made = regexp.MustCompile(`(?m)^(?:Rebasing \S+\s?)*\[(\S+|detached HEAD) (?:\(root-commit\) )?([0-9a-f]{7,64})\] ?(.*)$`)
	// A commit in a log, on one line or in full.
	p.listed = regexp.MustCompile(`(?m)^(?:\* )?([0-9a-f]{7,64}) (?:\((?:HEAD|tag:|origin/)[^)]*\) )?(.+)$|^commit ([0-9a-f]{7,64}).*\n(?:\w+: .*\n)+\s+(.+)$`)
	p.tip = regexp.MustCompile(`(?m)^([0-9a-f]{7,64})$|^ok (?:✓ )?([0-9a-f]{7,64})$|^[ +]+[0-9a-f]{7,}\.\.\.?([0-9a-f]{7,}) +\S+ +-> `)
	p.hash = regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)
	// A whole command, or one in $(...), that names no commit but HEAD.
	p.asksHead = regexp.MustCompile(`(?:^|\$\()git (?:rev-parse|log|show)(?: (?:-\S+|1|HEAD|%\S+))+(?:\)|$)`)
	p.complaint = regexp.MustCompile(`(?m)^(?:fatal: |error: |FAILED: git commit|husky - .* (?:failed|exited)|Aborting commit|CONFLICT |Already up.to.date)`)
	return p
})

// commitLog gathers one session's commits.
type commitLog struct {
	commits []Commit
	// atTip says that the last of them is still HEAD, as far as the log tells.
	atTip bool
}

// add trusts git's own lines, even if a later command failed, and then looks at the commands that those leave unexplained.
func (l *commitLog) add(ref Ref, commands []command, ended commandOutcome) {
	before := len(l.commits)
	silent := slices.DeleteFunc(slices.Clone(commands), func(c command) bool { return !c.commits(ended.printed) })
	unmatched := 0
	for _, match := range gitOutput().made.FindAllStringSubmatch(ended.printed, -1) {
		made := Commit{ref, strings.Clone(match[2]), strings.Clone(match[1]), strings.Clone(strings.TrimSpace(match[3]))}
		if !l.has(made.Hash) {
			l.commits = append(l.commits, made)
		}
		if i := slices.IndexFunc(silent, func(c command) bool { return c.subject() == made.Subject }); i >= 0 {
			silent = slices.Delete(silent, i, i+1)
		} else {
			unmatched++
		}
	}
	for _, c := range silent[min(unmatched, len(silent)):] {
		if wentThrough(c, commands, ended) {
			l.commits = append(l.commits, Commit{Ref: ref, Subject: cmp.Or(c.subject(), c.String())})
		}
	}
	l.atTip = len(l.commits) > before
}

func (l *commitLog) has(hash string) bool {
	return slices.ContainsFunc(l.commits, func(c Commit) bool {
		return c.Hash != "" && (strings.HasPrefix(c.Hash, hash) || strings.HasPrefix(hash, c.Hash))
	})
}

// commits reports whether a command makes a commit if it succeeds.
func (c command) commits(printed string) bool {
	subcommand, args := c.git()
	switch {
	case subcommand == "commit":
		return true
	case hasOneOf(args, "--abort --quit --skip --no-commit -n --squash --ff-only --ff"):
		return false
	case isOneOf(subcommand, "merge pull"):
		return strings.Contains(printed, "Merge made by") || subcommand == "merge" && hasOneOf(args, "--no-ff --continue")
	}
	return isOneOf(subcommand, "cherry-pick revert am")
}

// wentThrough judges a command of a script that printed no line for its commit.
func wentThrough(c command, script []command, ended commandOutcome) bool {
	printed := ended.printed
	subcommand, args := c.git()
	switch {
	case isOneOf(subcommand, "merge pull"):
		if strings.Contains(printed, "Merge made by") {
			return true
		}
		if strings.Contains(printed, "Already up") {
			return false
		}
	case !hasOneOf(args, "--amend") && c.subject() != "" && listedIn(printed)[c.subject()] != "" && !strings.Contains(printed, "to commit"):
		return true
	}
	if ended.exited && !ended.failed && !c.masked {
		// A wrapper may swallow the exit status.
		return !strings.Contains(printed, "FAILED: git commit") && (runsGit(script, "status") || !strings.Contains(printed, "to commit"))
	}
	if containsAny(printed, "nothing to commit", "nothing added to commit", "no changes added to commit") &&
		(!runsGit(script, "status") || strings.Count(printed, "On branch ") != 1) {
		return false
	}
	if !c.masked && strings.Contains(printed, "error: failed to push") {
		return true // the script got as far as its push
	}
	return ended.exited && !ended.failed && !gitOutput().complaint.MatchString(printed)
}

func runsGit(script []command, subcommands string) bool {
	return slices.ContainsFunc(script, func(c command) bool { return c.isGit(subcommands) })
}

// listedIn returns the newest hash for each subject in the output of git log or git show.
func listedIn(printed string) map[string]string {
	hashes := map[string]string{}
	for _, match := range slices.Backward(gitOutput().listed.FindAllStringSubmatch(printed, -1)) {
		hashes[strings.TrimSpace(match[2]+match[4])] = strings.Clone(match[1] + match[3])
	}
	return hashes
}

// learnHashes gives silent commits the hashes that git shows for them: by their subjects, or as HEAD.
func (l *commitLog) learnHashes(script []command, printed string) {
	if !slices.ContainsFunc(l.commits, lacksHash) {
		return
	}
	listed := listedIn(printed)
	for i, c := range slices.Backward(l.commits) {
		if hash := listed[c.Subject]; c.Hash == "" && hash != "" && !l.has(hash) {
			l.commits[i].Hash = hash
		}
	}
	last := &l.commits[len(l.commits)-1]
	if !l.atTip || last.Hash != "" {
		return
	}
	var hash, subject string
	if match := gitOutput().listed.FindStringSubmatch(printed); match != nil && strings.HasPrefix(last.Subject, "git ") && runsGit(script, "log show") {
		hash, subject = match[1]+match[3], strings.TrimSpace(match[2]+match[4])
	} else if match := gitOutput().tip.FindStringSubmatch(printed); match != nil && runsGit(script, "rev-parse push commit") {
		hash, subject = match[1]+match[2]+match[3], last.Subject
	} else if all := slices.Compact(gitOutput().hash.FindAllString(printed, -1)); len(all) == 1 && showsHead(script) {
		hash, subject = all[0], last.Subject
	}
	if hash != "" && !l.has(hash) {
		last.Hash, last.Subject = strings.Clone(hash), strings.Clone(subject)
	}
}

// showsHead reports whether a script prints the hash of HEAD, after any commit that it makes.
func showsHead(script []command) bool {
	for _, c := range slices.Backward(script) {
		if c.isGit("commit merge pull cherry-pick revert am") {
			break
		}
		if gitOutput().asksHead.MatchString(c.String()) {
			return true
		}
	}
	return false
}

// subject returns the first line of the message that a git command is given.
func (c command) subject() string {
	message := c.input
	for i, arg := range slices.Backward(c.args) {
		short := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "m")
		if text, found := strings.CutPrefix(arg, "--message="); found {
			message = text
		} else if (short || arg == "--message") && i+1 < len(c.args) {
			message = c.args[i+1]
		}
	}
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return strings.TrimSpace(strings.NewReplacer(`\"`, `"`, "\\`", "`", `\$`, "$").Replace(subject))
}

func (d *digestBuilder) addCommands(ctx context.Context, part stretch) error {
	commits, err := d.CommitsOf(ctx, part.Key, part.from)
	d.Commits = append(d.Commits, commits...)
	return err
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
