// Package secret masks what looks like a key, a token or a password.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask puts mask in place of each secret in plain text or in JSON, which stays valid.
func Mask(text, mask string) string { return textRules().mask(text, mask) }

// Masked returns what Mask hides. The values may overlap.
func Masked(text string) []string { return textRules().values(text) }

// Issued returns the keys and tokens in text that their own shape gives away. Unlike the rest of what
// Mask hides, these are seldom anything else.
func Issued(text string) []string { return issuedRules().values(text) }

var issuedRules = sync.OnceValue(func() *ruleSet { return newRuleSet(issuedKeys()) })

// MaskArgs masks the arguments of a program. It is stricter than Mask, since no prose can be
// mistaken here: whatever follows a name that sounds secret is masked, however short.
func MaskArgs(args []string, mask string) []string {
	safe := make([]string, len(args))
	for i, arg := range args {
		safe[i] = argRules().mask(arg, mask)
		if i > 0 && !strings.HasPrefix(arg, "-") && secretFlag().MatchString(args[i-1]) {
			safe[i] = mask
		}
	}
	return safe
}

// rule finds a secret where one of its hints is. It looks only there, which is what makes it fast.
// A secret holds no end of a JSON string and no half of an escape, so JSON stays valid.
type rule struct {
	// hints are in lower case.
	hints  []string
	anchor anchor
	// secretsAt returns the secrets of the form that starts at a place.
	secretsAt func(text string, from int) []span
}

// longestSecret bounds the work for one hint.
const longestSecret = 16 << 10

// newRule takes the groups of a pattern for secrets.
func newRule(anchor anchor, hints, pattern string) rule {
	compiled := lazily(`^(?:` + pattern + `)`)
	return rule{strings.Fields(strings.ToLower(hints)), anchor, func(text string, from int) (secrets []span) {
		match := compiled().FindStringSubmatchIndex(upTo(text[from:], longestSecret))
		for group := 2; group < len(match); group += 2 {
			if match[group] >= 0 {
				secrets = append(secrets, span{from + match[group], from + match[group+1]})
			}
		}
		return secrets
	}}
}

// unless spares what harmless accepts. It is given the text before a value, and the value.
func (r rule) unless(harmless func(before, value string) bool) rule {
	all := r.secretsAt
	r.secretsAt = func(text string, from int) []span {
		return slices.DeleteFunc(all(text, from), func(s span) bool { return harmless(justBefore(text, s.start), text[s.start:s.end]) })
	}
	return r
}

// lazily compiles a pattern on first use, since every command masks the flags of the agents that it finds.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func upTo(text string, size int) string { return text[:min(size, len(text))] }

// justBefore returns enough of the text before a place to judge what is there.
func justBefore(text string, at int) string { return text[max(at-64, 0):at] }

// anchor says where a pattern is tried, given the place of a hint.
type anchor int

const (
	atHint       anchor = iota
	atWordStart         // at the hint, unless that is the end of a longer word
	atFieldStart        // after the last space, quote or "=" before the hint
)

// span is where a secret starts and ends.
type span struct{ start, end int }

// ruleSet finds the hints of all its rules in one pass.
type ruleSet struct {
	hints []hint
	// byStart has the indexes of the hints by the slot of their first two bytes.
	byStart [1 << 10][]int
}

type hint struct {
	text string
	rule rule
}

func slotOf(first, second byte) int { return int(first&31)<<5 | int(second&31) }

func newRuleSet(rules ...[]rule) *ruleSet {
	set := &ruleSet{}
	for _, r := range slices.Concat(rules...) {
		for _, text := range r.hints {
			for second := range byte(32) {
				if slot := slotOf(text[0], second); len(text) == 1 || slot == slotOf(text[0], text[1]) {
					set.byStart[slot] = append(set.byStart[slot], len(set.hints))
				}
			}
			set.hints = append(set.hints, hint{text, r})
		}
	}
	return set
}

// findAll returns the secrets by where they start. They may overlap.
func (set *ruleSet) findAll(text string) (secrets []span) {
	lower := []byte(text) // by byte, to keep the offsets
	for i, b := range lower {
		if isCapital(b) {
			lower[i] += 'a' - 'A'
		}
	}
	// A hint is not tried again within a secret that it found.
	done := map[int]int{}
	folded := string(lower)
	for at := range len(folded) - 1 {
		for _, i := range set.byStart[slotOf(folded[at], folded[at+1])] {
			if h := &set.hints[i]; strings.HasPrefix(folded[at:], h.text) && at >= done[i] {
				for _, found := range h.rule.find(text, at) {
					secrets, done[i] = append(secrets, found), max(done[i], found.end)
				}
			}
		}
	}
	slices.SortFunc(secrets, func(a, b span) int { return a.start - b.start })
	return secrets
}

func (set *ruleSet) values(text string) (values []string) {
	for _, found := range set.findAll(text) {
		values = append(values, text[found.start:found.end])
	}
	return values
}

func (set *ruleSet) mask(text, mask string) string {
	var masked strings.Builder
	done := 0
	for _, secret := range set.findAll(text) {
		if secret.start >= done {
			masked.WriteString(text[done:secret.start] + mask)
		}
		done = max(done, secret.end)
	}
	return masked.String() + text[done:]
}

// find returns the secrets for a hint at a place.
func (r rule) find(text string, at int) []span {
	const longestField = 256
	if r.anchor == atWordStart && !startsWord(text, at) {
		return nil
	}
	if r.anchor == atFieldStart {
		earliest := max(at-longestField, 0)
		at = earliest + strings.LastIndexAny(text[earliest:at], " \t\n\"'`=") + 1
	}
	return slices.DeleteFunc(r.secretsAt(text, at), func(s span) bool {
		return placeholder().MatchString(text[s.start:s.end]) || isJSONLiteral(text, s.start)
	})
}

// isJSONLiteral finds a field such as "first_token":1200. A mask in its place would not be JSON.
func isJSONLiteral(text string, at int) bool {
	before := strings.TrimRight(text[:at], " \t")
	return (strings.HasSuffix(before, `":`) || strings.HasSuffix(before, `",`)) && jsonLiteral().MatchString(text[at:])
}

var jsonLiteral = lazily(`^(?:-?\d[\d.eE+-]*|true|false|null)(?:[\s,}\]\\]|$)`)

// startsWord also takes a capital after a small letter, and an escape such as JSON's \n or a colour
// code, for a break between words.
func startsWord(text string, at int) bool {
	if at == 0 {
		return true
	}
	before := text[at-1]
	if !isAlphanumeric(before) || isSmall(before) && isCapital(text[at]) && isSmall(text[at+1]) {
		return true
	}
	const longestEscape = len(`\u001b[38;5;255m`)
	lead := text[max(at-longestEscape, 0):at]
	return strings.ContainsAny(lead, `\[%`) && endsInEscape().MatchString(lead)
}

var endsInEscape = lazily(`(?:\\[nrt]|\\u[[:xdigit:]]{4}|\[[0-9;]*m|%[[:xdigit:]]{2})$`)
