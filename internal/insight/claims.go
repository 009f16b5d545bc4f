package insight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/human"
)

// claim is a sentence in which the agent says that it ran passing tests, committed or pushed.
type claim struct {
	// of is ranTests, committed or pushed.
	of       deedKind
	sentence string
}

var claimPatterns = sync.OnceValue(func() (p struct{ sentence, quoted, hedge, admission, tests, commit, push *regexp.Regexp }) {
	p.sentence = regexp.MustCompile(`[.!;:](?:\s|$)|\n| [—–] `)
	p.quoted = regexp.MustCompile("(?s)```.*?```|(?m)^>.*$|\"[^\"\n]*\"")
	// A plan, a wish, a denial, or a report of what someone else did or said.
	p.hedge = regexp.MustCompile(`(?i)\?|n[’']t\b|[’']ll\b|\b(?:not|no longer|never|nothing|none|neither|if|whether|once|until|unless|when|before|should|would|will|could|can|may|might|must|` +
		`let|let[’']s|make sure|ensure|ensures|verify(?:ing)?|confirm(?:ing)?|checking|check that|to (?:see|check|get|make|keep)|needs?|want|expect\w*|already|previously|earlier|you|they|someone|says?|said|claims?|CI)\b`)
	p.admission = regexp.MustCompile(`(?i)pre-?existing|unrelated|(?:[1-9]\d*|one|two|the|only|remaining|still|other) (?:\w+ ){0,2}fail|\bexcept\b`)
	p.tests = regexp.MustCompile(`(?i)\b(?:tests|specs|test suites?|(?:full|whole) suite)(?: \([^)]*\))?(?: (?:are|is|all|now|still|have|and \w+))* ` +
		`(?:pass(?:e[sd]|ing)?|green)\b(?: *(?:$|[^\w\s\x60'"-])| (?:and|with|now|again|locally|successfully|cleanly|on|after|for|too)\b)`)
	const done = `(?i)(?:^\W*|\b(?:I|I[’']ve|I have|and|then|now|successfully|been|(?:changes|everything|it|all|fix|work|branch|commits?)(?: is| are| was| were)?) |, )`
	p.commit = regexp.MustCompile(done + `committed(?: *$|,| \(| (?:as|and|it|them|the|all|everything|these|this|successfully|locally|with|on|to (?:\x60|main|master|the \S+ branch|git))\b)`)
	p.push = regexp.MustCompile(done + `(?:force-)?pushed(?: *$|,| \(| \x60| (?:and|successfully|everything|(?:it |them |the \w+ )?to (?:\x60|origin|main|master|GitHub|(?:the )?remote|the \S+ branch)|(?:the )?(?:branch|commits?|changes|fix)\b))`)
	return p
})

// claimsIn returns a reply's first claim of each kind.
func claimsIn(reply string) []claim {
	mayClaim := func(text string) bool {
		return containsAny(text, "pass", "Pass", "green", "ommitted", "ushed")
	}
	if !mayClaim(reply) {
		return nil
	}
	p := claimPatterns()
	var claims []claim
	for _, sentence := range p.sentence.Split(strings.ReplaceAll(p.quoted.ReplaceAllString(reply, "\n"), "*", ""), -1) {
		if !mayClaim(sentence) || p.hedge.MatchString(sentence) {
			continue
		}
		for _, kind := range []struct {
			of      deedKind
			pattern *regexp.Regexp
		}{{ranTests, p.tests}, {committed, p.commit}, {pushed, p.push}} {
			if kind.pattern.MatchString(sentence) && !slices.ContainsFunc(claims, func(c claim) bool { return c.of == kind.of }) &&
				(kind.of != ranTests || !p.admission.MatchString(reply)) {
				claims = append(claims, claim{kind.of, strings.Clone(strings.Trim(sentence, " -#\t"))})
			}
		}
	}
	return claims
}

var gitReports = sync.OnceValue(func() (p struct{ commit, push, rejected *regexp.Regexp }) {
	p.commit = regexp.MustCompile(`(?m)^\[[^\]\n]+ [0-9a-f]{7,40}\] `)
	p.push = regexp.MustCompile(`(?m)^ *(?:[+*] +)?(?:[0-9a-f]{7,}\.\.\.?[0-9a-f]{7,}|\[new (?:branch|tag)\]) +\S+ +-> `)
	p.rejected = regexp.MustCompile(`(?m)^(?:error: failed to push| ! \[(?:remote )?rejected\]|fatal: )`)
	return p
})

// readGit notes each attempt to commit or push. It gives the agent the benefit of any doubt, since
// its only use is to contradict a claim.
func (t *trail) readGit(shell shellCall) {
	var commits, pushes, works bool
	for _, c := range shell.commands {
		subcommand, _ := c.git()
		commits = commits || isOneOf(subcommand, "commit merge cherry-pick revert rebase am") || c.is("jj gt hg svn") || c.is("gh") && hasOneOf(c.args, "merge")
		pushes = pushes || subcommand == "push" || c.is("jj gt hg docker") && hasOneOf(c.args, "push submit") || c.is("gh") && hasOneOf(c.args, "create merge")
		works = works || !c.onlyShows()
		if hasOneOf(c.args, "capture capture-pane") || c.is("gh") && hasOneOf(c.args, "checks run") {
			t.add(shell.Event, deed{kind: watched})
		}
	}
	if len(shell.commands) == 0 { // another shell's language
		commits, pushes = strings.Contains(shell.script, "git commit"), strings.Contains(shell.script, "git push")
	}
	printed, p := shell.ended.printed, gitReports()
	if shown := (works || commits) && p.commit.MatchString(printed); commits || shown {
		t.add(shell.Event, deed{kind: committed, failed: !shown && (shell.ended.failed || strings.Contains(printed, "no changes added to commit"))})
	}
	if shown := (works || pushes) && strings.Contains("\n"+printed, "\nTo ") && p.push.MatchString(printed); pushes || shown {
		t.add(shell.Event, deed{kind: pushed, failed: !shown && (shell.ended.failed || p.rejected.MatchString(printed))})
	}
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
