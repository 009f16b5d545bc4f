package corrections

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/store/query"
)

// sentence is a Saying of one sentence, with what it is compared by.
type sentence struct {
	Saying
	// stems are those of the words that name its subject, sorted.
	stems []string
	// instructs says that it has the words of a correction or a reminder.
	instructs bool
	// opens says that it is in a session's first prompt, where there is nothing to correct yet.
	opens bool
}

// longestPrompt is the most bytes that are taken as typed. More is a plan or a log that was pasted.
const longestPrompt = 1500

type patterns struct{ notProse, end, cue, contrast, forbidden *regexp.Regexp }

var compiled = sync.OnceValue(func() patterns {
	return patterns{
		notProse: regexp.MustCompile("(?ms)```.*?(```|\\z)|^\\s*>[^\n]*|https?://\\S+|\\[[Ii]mage[^\\]]*\\]"),
		end:      regexp.MustCompile(`([.!?])\s+|\n`),
		// "Tabs, not spaces".
		contrast: regexp.MustCompile(`^\W*(\S+ ){0,3}\S+, not( \S+){1,3}\s*$`),
		// "Don't add comments" is "no comments", so its verb is no part of its subject.
		forbidden: regexp.MustCompile(`(?i)\b(don['’]?t|do not|never|stop) (add|writ|includ|put|leav)(e|t?ing)?\b`),
		// It is matched against folded words, in which "don't" is "don t".
		cue: regexp.MustCompile(`^(no|nope|not|wrong|stop|use|only|also (update|add|run|write|check)|again|keep|prefer|leave) |\b(` +
			`(^|please |and |but |so |yes |no |you )(don t|dont|do not)|never|always|instead|rather than|avoid|stop \w+ing|` +
			`(should|must)(n t| not)|you (should|must|need to|have to|forgot|didn t|keep|missed)|why (aren t|didn t|don t|not|did you|do you|are you)|` +
			`(can t|shouldn t) (we|you|the|this)|remember|forget|i (said|told you|asked)|make sure|as well|we (use|prefer)|i prefer|please use|` +
			`use .* not|(before|after) (you|every|each|committing|pushing)|every time|next time|from now on) `),
	}
})

// aboutNothing are stems that corrections on any subject share, beyond the stop words.
var aboutNothing = sync.OnceValue(func() []string {
	return strings.Fields(string(query.AppendStems(nil, `use used using please pls dont never always instead rather avoid stop remember forget forgot
		said told asked make sure well yes ok okay nope wrong need want think like keep prefer aren isn didn doesn shouldn won still really go ahead
		continue try wait thing way one time work right good great thanks m d
		mind problem worries fine look lgtm perfect matter`)))
})

// sentencesOf divides a prompt.
func sentencesOf(prompt Saying, first bool) (sentences []sentence) {
	const mostWords = 40
	p := compiled()
	text := p.notProse.ReplaceAllString(prompt.Text, " ")
	if len(text) > longestPrompt {
		return nil
	}
	for line := range strings.SplitSeq(p.end.ReplaceAllString(text, "$1\n"), "\n") {
		s, words := sentence{Saying: prompt, opens: first}, string(query.AppendWords(nil, line))
		s.Text = strings.Trim(strings.Join(strings.Fields(line), " "), "-* ")
		subject := query.AppendStems(nil, p.forbidden.ReplaceAllString(line, ""))
		s.stems = slices.DeleteFunc(strings.Fields(string(subject)), func(stem string) bool { return slices.Contains(aboutNothing(), stem) })
		slices.Sort(s.stems)
		s.stems, s.instructs = slices.Compact(s.stems), p.cue.MatchString(words) || p.contrast.MatchString(line)
		if len(s.stems) > 0 && strings.Count(words, " ") <= mostWords {
			sentences = append(sentences, s)
		}
	}
	return sentences
}
