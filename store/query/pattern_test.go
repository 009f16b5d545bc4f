package query

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// awkward has what the division into words treats specially.
var awkward = []string{"a", "b", "K", "\u212a", "ſ", "s", "é", "e\u0301", "\u0301", "É", "İ", "ι", "\u0345", "1", "0", "m", " ", "\n", "_", "-", "c++", "C#", "#",
	"数", "한", "ー", "§", "\x1b[", "\x1b[31m", "\x1b[1;", "\x1b", "\xff", "[", strings.Repeat("ab", 31), strings.Repeat("é", 40), strings.Repeat("ж", 31)}

func patterns() *rapid.Generator[string] {
	atoms := []string{`[a-z]`, `[0-9]`, `[ab]`, `[A-Zé]`, `[^a]`, `[ -]`, `\w`, `\W`, `\s`, `\S`, `\pL`, `[数a]`, `.`, `(?s:.)`, `^`, `$`, `\A`, `\z`, `\b`, `\B`, ``}
	for _, text := range awkward {
		atoms = append(atoms, regexp.QuoteMeta(strings.ToValidUTF8(text, "\ufffd")))
	}
	var draw func(t *rapid.T, depth int) string
	draw = func(t *rapid.T, depth int) (pattern string) {
		for range rapid.IntRange(1, 3).Draw(t, "pieces") {
			switch shape := rapid.IntRange(0, 9).Draw(t, "shape"); {
			case depth == 0 || shape < 6:
				pattern += rapid.SampledFrom(atoms).Draw(t, "atom")
			case shape == 6:
				pattern += "(" + draw(t, depth-1) + "|" + draw(t, depth-1) + ")"
			case shape == 7:
				pattern += "(?i:" + draw(t, depth-1) + ")"
			default:
				pattern += "(?:" + draw(t, depth-1) + ")" + rapid.SampledFrom([]string{"?", "*", "+", "{2}", "{0,2}", "{1,}", "+?"}).Draw(t, "repeat")
			}
		}
		return pattern
	}
	return rapid.Custom(func(t *rapid.T) string { return draw(t, 2) })
}

// passesSieve reports whether the index, if it held only this text, would offer it for the query.
func passesSieve(q Query, text string) bool {
	sieve := NewSieve(q)
	if sieve == nil {
		return true
	}
	words := strings.Fields(string(new(Distinct).Append(nil, text)))
	for _, word := range words {
		sieve.Add(word, 1)
	}
	return !slices.ContainsFunc(sieve.Groups(), func(group []Term) bool {
		return !slices.ContainsFunc(group, func(t Term) bool { return slices.Contains(words, t.Words[0]) })
	})
}

func agreesWithRegexp(t *rapid.T) {
	q := Query{Pattern: regexp.MustCompile("(?m)" + patterns().Draw(t, "pattern"))}
	matches := q.Matcher()
	for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(awkward), 0, 6), 40, 40).Draw(t, "texts") {
		text := strings.Join(pieces, "")
		want := q.Pattern.MatchString(text)
		if matches(text) != want {
			t.Fatalf("%q in %q: the automaton says %v", q.Pattern, text, !want)
		}
		if want && !passesSieve(q, text) {
			t.Fatalf("%q matches %q, which the sieve leaves out", q.Pattern, text)
		}
	}
}

func TestShortcutsAgreeWithRegexp(t *testing.T) { rapid.Check(t, agreesWithRegexp) }

func FuzzShortcutsAgreeWithRegexp(f *testing.F) { f.Fuzz(rapid.MakeFuzz(agreesWithRegexp)) }

func TestSieve(t *testing.T) {
	for _, c := range []struct{ pattern, match, other string }{
		{`TS[0-9]{4}: Prop`, "xTS2339: Property", "TS2339 improper"},
		{`[0-9]{3}-[0-9]{2}-[0-9]{4}x`, "123-45-6789xy", "123-45-6789 x"},
		{`(?i)refused`, "ECONNREFUſED", "refuse"},
		{`no such file|denied\b`, "undenied", "no such folder"},
		{`\[31merror`, "\x1b[31merror", "error"},
		{`1234x`, "\x1b[1234x", "1234"},
		{`needle`, strings.Repeat("a", 70) + "needle", "hay"},
		{` c\+\+`, "in c++", "in go"},
		{`\bcaf\b`, "café", "tea"},
		{`数据`, "修数据库", "数"},
	} {
		q := Query{Pattern: regexp.MustCompile(c.pattern)}
		if !q.Matcher()(c.match) || !passesSieve(q, c.match) || passesSieve(q, c.other) {
			t.Errorf("%s should keep %q and leave out %q", c.pattern, c.match, c.other)
		}
	}
}

func TestAPatternWithTooManyStatesStillMatches(t *testing.T) {
	a := newAutomaton(regexp.MustCompile(`a[ab]{14}c`))
	var text strings.Builder
	for n := range 1 << 13 {
		for bit := range 13 {
			text.WriteByte("ab"[n>>bit&1])
		}
	}
	if a.matches(text.String()) || a.states != nil || !a.matches(text.String()+"a"+strings.Repeat("b", 14)+"c") {
		t.Errorf("wrong answers, or only %d states", len(a.states))
	}
}
