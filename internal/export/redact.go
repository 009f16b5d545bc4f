package export

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const redacted = "[REDACTED]"

// rule finds a secret where one of its hints is. The pattern is tried only there, which is what makes
// it fast. Its group is the secret, and holds no quote and no half of an escape, so JSON stays valid.
type rule struct {
	// hints are in lower case.
	hints   []string
	pattern *regexp.Regexp
	// startsWord says that the hint must not be the end of a longer word.
	startsWord bool
}

var rules = sync.OnceValue(func() []rule {
	const (
		name  = `^(?i:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|secret|private|account|signing|encryption)[-_ ]?key)`
		quote = `\\*["']`
		bare  = `[^\s"'\\&,;()<>{}\[\]$\x60]`
	)
	names := strings.Fields("token secret passw passphrase credential api access private account signing encryption")
	issued := func(prefixes, rest string) rule {
		return rule{strings.Fields(strings.ToLower(prefixes)), regexp.MustCompile(`^((?:` + strings.Join(strings.Fields(regexp.QuoteMeta(prefixes)), "|") + `)` + rest + `)`), true}
	}
	return []rule{
		issued("sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xoxr- xoxs- xapp- AIza pypi- xai- gsk_ dop_v1_ shpat_", `[\w-]{16,}`),
		issued("hf_ npm_", `[A-Za-z0-9]{30,}`),
		issued("AKIA ASIA", `[A-Z0-9]{16}`),
		issued("ya29. SG.", `[\w.-]{30,}`),
		issued("eyJ", `[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
		{[]string{"hooks.slack.com/"}, regexp.MustCompile(`^hooks\.slack\.com/services/([\w/]+)`), false},
		{[]string{"bearer "}, regexp.MustCompile(`^(?i:bearer) +([\w.~+/=-]{12,})`), true},
		{[]string{"authorization"}, regexp.MustCompile(`^(?i:authorization(?:` + quote + `)?[:=] *(?:` + quote + `)?(?:(?:basic|token|bearer) +)?)([\w.~+/=-]{8,})`), false},
		{[]string{"://"}, regexp.MustCompile(`^://[^\s/:@"\\]*:([^\s/"\\]+)@`), false},
		{[]string{"-----begin"}, regexp.MustCompile(`^-----BEGIN[A-Z ]*PRIVATE KEY[A-Z ]*-----(?:([^"]*?)-----END|((?:[\w+/=\s→]|\\+[nrt])+))`), false},
		{names, regexp.MustCompile(name + `(?:` + quote + `)? *(?::=|=>|[:=]) *` + quote + `([^\s"'\\,:}\]$][^\n"'\\]{3,})`), false},
		{names, regexp.MustCompile(name + ` ?[:=] ?(` + bare + `{6,})(?:$|[\s"'\\&,;)<>}\]\x60])`), false},
		{[]string{"_key="}, regexp.MustCompile(`^_KEY=(?:` + quote + `)?(` + bare + `{8,})`), false},
		{[]string{"--"}, regexp.MustCompile(`^--[\w-]*(?:token|secret|password|api-key) +(?:` + quote + `)?(\w` + bare + `{5,})`), false},
	}
})

// Redact masks what looks like a key, a token or a password, in plain text and in JSON.
func Redact(text string) string {
	lower := []byte(text) // by byte, to keep the offsets
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	var secrets [][2]int
	folded := string(lower)
	for _, r := range rules() {
		for _, hint := range r.hints {
			secrets = r.find(secrets, text, folded, hint)
		}
	}
	slices.SortFunc(secrets, func(a, b [2]int) int { return a[0] - b[0] })
	var masked strings.Builder
	done := 0
	for _, secret := range secrets {
		if secret[0] >= done {
			masked.WriteString(text[done:secret[0]] + redacted)
		}
		done = max(done, secret[1])
	}
	return masked.String() + text[done:]
}

// find appends where each secret starts and ends.
func (r rule) find(secrets [][2]int, text, folded, hint string) [][2]int {
	const longest = 16 << 10
	for at := 0; ; {
		next := strings.Index(folded[at:], hint)
		if next < 0 {
			return secrets
		}
		at += next
		var match []int
		if !r.startsWord || startsWord(folded, at) {
			match = r.pattern.FindStringSubmatchIndex(text[at:min(at+longest, len(text))])
		}
		end := len(hint)
		for group := 2; group < len(match); group += 2 {
			if match[group] >= 0 {
				secrets, end = append(secrets, [2]int{at + match[group], at + match[group+1]}), match[group+1]
			}
		}
		at += end
	}
}

// startsWord also takes an escape, such as JSON's \n or a colour code, for a break between words.
func startsWord(folded string, at int) bool {
	if at == 0 || !strings.ContainsAny(folded[at-1:at], "abcdefghijklmnopqrstuvwxyz0123456789") {
		return true
	}
	const longestEscape = len(`\u001b[38;5;255m`)
	return endsInEscape().MatchString(folded[max(at-longestEscape, 0):at])
}

var endsInEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\\[nrt]|\\u[0-9a-f]{4}|\[[0-9;]*m|%[0-9a-f]{2})$`)
})
