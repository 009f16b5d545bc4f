package insight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/human"
)

var gitReports = sync.OnceValue(func() (p struct{ commit, refused, push, rejected *regexp.Regexp }) {
	p.commit = regexp.MustCompile(`(?m)^\[[^\]\n]+ [0-9a-f]{7,40}\] `)
	p.refused = regexp.MustCompile(`(?m)^(?:husky - .* (?:failed|exited)|- hook id: |Aborting commit|FAILED: git commit|Author identity unknown|` +
		`no changes added to commit|nothing added to commit)`)
	p.push = regexp.MustCompile(`(?m)^ *(?:[+*] +)?(?:[0-9a-f]{7,}\.\.\.?[0-9a-f]{7,}|\[new (?:branch|tag)\]) +\S+ +-> `)
	p.rejected = regexp.MustCompile(`(?m)^(?:error: failed to push| ! \[(?:remote )?rejected\]|fatal: )`)
	return p
})

// readGit notes each attempt to commit or push. It gives the agent the benefit of any doubt, since
// its only use is to contradict a claim.
func (t *trail) readGit(shell shellCall) {
	if shell.runs(func(c command) bool {
		return hasOneOf(c.args, "capture capture-pane") || c.is("gh") && hasOneOf(c.args, "checks run")
	}) {
		t.add(shell.Event, deed{kind: watched})
	}
	commits, commitFailed := shell.triesCommit()
	if commits {
		t.add(shell.Event, deed{kind: committed, failed: commitFailed})
	}
	if pushes, failed := shell.triesPush(commitFailed); pushes {
		t.add(shell.Event, deed{kind: pushed, failed: failed})
	}
}

func (c shellCall) runs(is func(command) bool) bool { return slices.ContainsFunc(c.commands, is) }

func (c command) works() bool { return !c.onlyShows() }

func (c command) isGit(subcommands string) bool {
	subcommand, _ := c.git()
	return isOneOf(subcommand, subcommands)
}

func (c shellCall) triesCommit() (tries, failed bool) {
	printed, p := c.ended.printed, gitReports()
	isCommit := func(c command) bool { return c.isGit("commit") }
	asked := c.runs(isCommit) || len(c.commands) == 0 && strings.Contains(c.script, "git commit") // another shell's language
	implied := c.runs(func(c command) bool {
		return c.isGit("merge cherry-pick revert rebase am") || c.is("jj gt hg svn") || c.is("gh") && hasOneOf(c.args, "merge")
	})
	switch {
	case (asked || implied || c.runs(command.works)) && p.commit.MatchString(printed),
		c.runs(func(one command) bool { return isCommit(one) && wentThrough(one, c.commands, c.ended) }):
		return true, false
	case !asked:
		return implied && !c.ended.failed, false
	case strings.Contains(printed, "nothing to commit") && !runsGit(c.commands, "status"):
		return false, false // an earlier commit may have it all
	}
	return true, c.ended.failed || p.refused.MatchString(printed)
}

func (c shellCall) triesPush(commitFailed bool) (tries, failed bool) {
	printed, p := c.ended.printed, gitReports()
	at := slices.IndexFunc(c.commands, func(c command) bool {
		return c.isGit("push") || c.is("jj gt hg docker") && hasOneOf(c.args, "push submit")
	})
	asked := at >= 0 || len(c.commands) == 0 && strings.Contains(c.script, "git push")
	implied := c.runs(func(c command) bool {
		return c.is("gh") && hasOneOf(c.args, "pr repo release") && hasOneOf(c.args, "create merge")
	})
	switch {
	case (asked || implied || c.runs(command.works)) && strings.Contains("\n"+printed, "\nTo ") && p.push.MatchString(printed):
		return true, false
	case !asked:
		return implied && !c.ended.failed, false
	case p.rejected.MatchString(printed):
		return true, true
	case at < 0 || at == len(c.commands)-1:
		return true, c.ended.failed
	}
	// A push that fails says so. The script's failure is therefore a later command's, if it got this far.
	mayHaveStopped := commitFailed || slices.ContainsFunc(c.commands[:at], func(c command) bool { return c.works() && !c.is("git") })
	return true, c.ended.failed && mayHaveStopped && !strings.Contains(printed, "Everything up-to-date")
}

// standing is where a history stands at some point: its last deed of each kind, and their places in it.
type standing struct {
	last  map[deedKind]deed
	place map[deedKind]int
	steps int
}

func newStanding() *standing { return &standing{last: map[deedKind]deed{}, place: map[deedKind]int{}} }

func (s *standing) add(d deed) {
	s.steps++
	s.last[d.kind], s.place[d.kind] = d, s.steps
}

func (s *standing) has(kind deedKind) bool          { return s.place[kind] > 0 }
func (s *standing) after(kind, other deedKind) bool { return s.place[kind] > s.place[other] }

// objection says why the log does not bear a claim out, or nothing if it does.
func (s *standing) objection(c deed) string {
	last := s.last[c.claim.of]
	place := fmt.Sprintf("#%d", last.Seq)
	if last.Session != c.Session {
		place = human.ShortID(last.Session) + " " + place
	}
	noun := map[deedKind]string{ranTests: "test run", committed: "commit", pushed: "push"}[c.claim.of]
	// An earlier turn's deed does not cover what was edited in this one.
	outdated := s.after(prompted, c.claim.of) && (s.after(editedSource, prompted) || c.claim.of != ranTests && s.after(editedOther, prompted))
	switch {
	case s.after(delegated, c.claim.of), c.claim.of == ranTests && s.after(watched, ranTests):
		return ""
	case c.claim.loose && (last.run.Outcome != Failed || s.after(prompted, ranTests)):
		return ""
	case !s.has(c.claim.of):
		return "the log has no " + noun
	case last.failed || last.run.Outcome == Failed:
		return fmt.Sprintf("the last %s failed (%s)", noun, place)
	case last.run.Outcome == Empty:
		return fmt.Sprintf("the last test run ran no test (%s)", place)
	case outdated:
		return fmt.Sprintf("the last %s (%s) was before this turn's edits", noun, place)
	}
	return ""
}
