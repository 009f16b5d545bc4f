package insight

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// claim is a sentence in which the agent says that it ran passing tests, committed or pushed.
type claim struct {
	// of is ranTests, committed or pushed.
	of       deedKind
	sentence string
	// loose words, such as "everything passes", may be about something other than a test run.
	loose bool
}

// claimForm is one way to word a claim.
type claimForm struct {
	of      deedKind
	loose   bool
	pattern *regexp.Regexp
}

var claimForms = sync.OnceValue(func() []claimForm {
	const (
		linked = `(?: (?:are|is|all|now|still|have|has|and \w+))* `
		// What follows tells "tests pass on Linux" from "tests pass a dict".
		pass = `(?:pass(?:e[sd]|ing)?|green|succeed(?:s|ed)?)\b(?: *(?:$|[^\w\s\x60'"-])|` +
			` (?:and|with|without|now|again|locally|successfully|cleanly|on|after|for|too|so|in \d\S*)\b)`
		doer = `(?:^\W*|\b(?:I|I[’']ve|I have) (?:also |just |now )?)`
		done = `(?:` + doer + `|\b(?:and|then|now|successfully|been|(?:changes|everything|it|all|fix|work|branch|commits?)(?: is| are| was| were)?) |, )`
		hash = `\x60?[0-9a-f]{7,40}\b`
		// The start of a branch's name, or of a remote's.
		branch = `(?:\x60|(?:origin|upstream|main|master|develop|the \S+ branch)\b|[\w-]+/\w)`
	)
	form := func(of deedKind, loose bool, pattern string) claimForm {
		return claimForm{of, loose, regexp.MustCompile(`(?i)` + pattern)}
	}
	return []claimForm{
		form(ranTests, false, `\b(?:tests|specs|test suites?|(?:full|whole) suite)(?: \([^)]*\)|,? and they|(?::| \|)(?: [^\w\s]+)?(?: all)?(?: \d+)?)?`+linked+pass),
		form(ranTests, true, `(?:\b(?:everything|the (?:\w+ )?test|the suite)|^\W*all(?: \d+)?)`+linked+pass),
		form(committed, false, done+`committed(?: *$|[,:]| \(| to `+branch+`| (?:as|and|it|them|the|your|my|all|everything|these|this|successfully|locally|with|on|to git)\b)`),
		form(committed, false, doer+`(?:committed (?:in |at )?`+hash+`|(?:created|made) (?:(?:a|the|one|two|\d+|new) )*commits?(?: *$|[,:]| \(| `+hash+`| (?:on|and)\b))`),
		form(pushed, false, done+`(?:force-)?pushed(?:(?: it| them)?(?: *$|[,:])| \(| \x60| (?:it |them |(?:the|your|my) \w+ )?to (?:`+branch+`|GitHub|(?:the )?remote)|`+
			` (?:and|successfully|everything|(?:the |your |my )?(?:branch|commits?|changes|fix))\b)`),
	}
})

type claimContext struct {
	quoted, sentenceEnd, listItem, aim, hedge, clauseEnd, condition *regexp.Regexp
	notAll, share, admission, mended, described, ownWork            *regexp.Regexp
}

var claimContexts = sync.OnceValue(func() claimContext {
	return claimContext{
		// Also a box that is not ticked.
		quoted:      regexp.MustCompile("(?s)```.*?```|(?m)^(?:>| *[-*+] \\[ \\])[^\n]*|\"[^\"\n]*\""),
		sentenceEnd: regexp.MustCompile(`[.!;](?:\s|$)|(\?)\s| [—–] `),
		listItem:    regexp.MustCompile(`^\s*(?:[-+•]|\d+[.)])?\s|^\s*$`),
		// A label or a heading for what is yet to be.
		aim: regexp.MustCompile(`(?i)^\W*(?:\w+ ){0,2}(?:next(?: steps?)?|to.?do|goals?|criteria|plan|remaining(?: work)?|requirements?|expected|of done|message)\W*$|` +
			`\b(?:when|if|until|once|must|should|will|ensure|sure)(?: that)?:\s*$`),
		// A plan, a wish, a denial, or a report of what someone else did or said.
		hedge: regexp.MustCompile(`(?i)n[’']t\b|[’']ll\b|^\W*(?:get|keep|make|run|check)\b|\b(?:not|no longer|never|nothing|none|neither|if|whether|once|until|unless|when|before|` +
			`should|would|will|could|can|may|might|must|let|let[’']s|make sure|ensure|ensures|verify(?:ing)?|confirm(?:ing)?|checking|check that|to (?:see|check|get|make|keep)|` +
			`goal|needs?|want|expect\w*|already|previously|earlier|you|they|someone|says?|said|claims?|CI)\b`),
		clauseEnd: regexp.MustCompile(`[,:(]| (?:and|so|but) `),
		condition: regexp.MustCompile(`(?i)^\W*(?:but )?(?:only )?(?:if|once|unless|when|provided|in CI)\b`),
		notAll:    regexp.MustCompile(`(?i)\b(?:only|some|most|no|few|half)(?: of)?(?: the)?(?: \w+)? $`),
		share:     regexp.MustCompile(`(\d+)(?:/| (?:out )?of (?:the )?)(\d+) (?:\w+ )?$`),
		admission: regexp.MustCompile(`(?i)pre-?existing|unrelated|(?:[1-9]\d*|one|two|the|only|remaining|still|other) (?:\w+ ){0,2}fail|\bexcept\b`),
		mended: regexp.MustCompile(`(?i)\b(?:fixed|resolved|repaired)(?: (?:the|all|both|only|last|remaining|one|two|three|\d+|test))* fail|` +
			`\bfail\w*(?: tests?)? (?:is|are|has been|have been)(?: now)? (?:fixed|resolved|gone)`),
		// "Is staged, committed and pushed" says how something works, unless it is said of the agent's own work.
		described: regexp.MustCompile(`(?i)\b(?:is|are|gets?) (?:\w+,? ){0,4}(?:committed|pushed)`),
		ownWork:   regexp.MustCompile(`(?i)\b(?:I|changes?|everything|it|all|both|fix|fixes|work|branch|commits?|PR)\b`),
	}
})

func mayClaim(text string) bool {
	return containsAny(text, "pass", "Pass", "PASS", "green", "ucceed", "ommit", "ushed")
}

// claimsIn returns a reply's first claim of each kind.
func claimsIn(reply string) (claims []claim) {
	if !mayClaim(reply) {
		return nil
	}
	p := claimContexts()
	for _, sentence := range p.statements(reply) {
		for _, form := range claimForms() {
			at := form.pattern.FindStringIndex(sentence)
			if at == nil || slices.ContainsFunc(claims, func(c claim) bool { return c.of == form.of && (form.loose || !c.loose) }) {
				continue
			}
			// What stands before a colon is only a label.
			label := ""
			if colon := strings.LastIndex(sentence[:at[0]+1], ": "); colon >= 0 {
				label = sentence[:min(colon+2, at[0])]
			}
			before, words, after := sentence[len(label):at[0]], sentence[at[0]:at[1]], sentence[at[1]:]
			if !p.aim.MatchString(label) && p.asserts(before, words, after) && p.isAboutWork(form.of, reply, before, words) {
				claims = append(claims, claim{form.of, strings.Clone(strings.Trim(sentence[len(label):], " -#:\t")), form.loose})
			}
		}
	}
	return claims
}

// statements returns the sentences that may hold a claim. It leaves out quotations, questions and lists of aims.
func (p claimContext) statements(reply string) (sentences []string) {
	underAim := false
	for line := range strings.SplitSeq(strings.ReplaceAll(p.quoted.ReplaceAllString(reply, "\n"), "*", ""), "\n") {
		if !p.listItem.MatchString(line) {
			underAim = p.aim.MatchString(line)
		}
		if underAim || !mayClaim(line) {
			continue
		}
		for sentence := range strings.SplitSeq(p.sentenceEnd.ReplaceAllString(line, "$1\n"), "\n") {
			if mayClaim(sentence) && !strings.Contains(sentence, "?") {
				sentences = append(sentences, sentence)
			}
		}
	}
	return sentences
}

// asserts reports whether the words of a claim are said as a fact. A later clause, such as "so you can
// merge", takes nothing back unless it is a condition.
func (p claimContext) asserts(before, words, after string) bool {
	// The words may end with the comma that ends their clause.
	last := strings.LastIndexAny(words, " ,:(")
	clause := words[max(last, 0):] + after
	if end := p.clauseEnd.FindStringIndex(clause); end != nil && !p.condition.MatchString(clause[end[0]:]) {
		clause = clause[:end[0]]
	}
	return !p.hedge.MatchString(before + " _ " + clause)
}

// isAboutWork leaves out what is said of only some tests, and of things other than git's that are committed or pushed.
func (p claimContext) isAboutWork(of deedKind, reply, before, words string) bool {
	if of != ranTests {
		return !p.described.MatchString(before+words) || p.ownWork.MatchString(before+words)
	}
	if share := p.share.FindStringSubmatch(before); share != nil && share[1] != share[2] {
		return false
	}
	return !p.notAll.MatchString(before) && !p.admission.MatchString(p.mended.ReplaceAllString(reply, ""))
}
