package query

import (
	"cmp"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	// mostSieved is the most words that are worth asking the index for, since each is a look-up.
	mostSieved = 1000
	// mostGroups is how many of a pattern's rarest parts are asked for.
	mostGroups = 3
)

// Sieve finds, among all the words of the index, those that a match of a pattern must have. That
// works for a part of a word and for classes too, and never leaves out a text that matches.
type Sieve struct {
	clue  clue
	parts map[string]*wordPart
	// open are the parts that have not yet found too many words, and anyOpen fits what one of them does.
	open    []*wordPart
	anyOpen *automaton
	// cutWeight is the weight of cutSign.
	cutWeight int
}

// wordPart is the pattern of one word, and the words that fit it.
type wordPart struct {
	*automaton
	wordGroup
}

// wordGroup is words of which a text must have one, with their weights.
type wordGroup map[string]int

func (g wordGroup) weight() (sum int) {
	for _, weight := range g {
		sum += weight
	}
	return sum
}

// NewSieve returns nil if the query has no pattern, or one that tells nothing of words.
func NewSieve(q Query) *Sieve {
	if q.Pattern == nil {
		return nil
	}
	tree, _ := syntax.Parse(q.Pattern.String(), syntax.Perl) // it has been compiled
	s := &Sieve{clue: clueOf(tree), parts: map[string]*wordPart{}}
	s.addParts(s.clue)
	s.open = slices.Collect(maps.Values(s.parts))
	s.joinOpen()
	if s.Done() {
		return nil
	}
	return s
}

func (s *Sieve) addParts(c clue) {
	for _, inner := range slices.Concat(c.allOf, c.oneOf) {
		s.addParts(inner)
	}
	// What fits no letters at all needs no word.
	if pattern, err := regexp.Compile(c.word); err == nil && !pattern.MatchString("") {
		s.parts[c.word] = &wordPart{newAutomaton(pattern), wordGroup{}}
	}
}

func (s *Sieve) joinOpen() {
	patterns := make([]string, len(s.open))
	for i, part := range s.open {
		patterns[i] = part.pattern.String()
	}
	joined, err := regexp.Compile(strings.Join(patterns, "|"))
	if err != nil { // too large, so each part is tried on every word
		joined = regexp.MustCompile("")
	}
	s.anyOpen = newAutomaton(joined)
}

// Done reports whether further words would change nothing.
func (s *Sieve) Done() bool { return len(s.open) == 0 }

// Add takes a word of the index. Its weight grows with the number of texts that have it, and a word
// may come in several parts.
func (s *Sieve) Add(word string, weight int) {
	if word == cutSign {
		s.cutWeight += weight
	}
	letters := strings.TrimPrefix(word, codeSign)
	if len(letters) > 1 && len(letters) <= len("c++") {
		letters = strings.TrimRight(letters, "+#")
	}
	if !s.anyOpen.matches(letters) || strings.HasPrefix(letters, "§") {
		return
	}
	for _, part := range s.open {
		if part.matches(letters) {
			part.wordGroup[strings.Clone(word)] += weight
		}
	}
	before := len(s.open)
	s.open = slices.DeleteFunc(s.open, func(part *wordPart) bool { return len(part.wordGroup) > mostSieved })
	if len(s.open) < before {
		s.joinOpen()
	}
}

// Groups returns terms as Query.Groups holds them. Every text that matches the pattern passes them.
func (s *Sieve) Groups() (groups [][]Term) {
	asked := 0
	for _, group := range s.groupsOf(s.clue) {
		asked += len(group)
		if len(groups) > 0 && asked > mostSieved {
			break
		}
		var terms []Term
		for _, word := range slices.Sorted(maps.Keys(group)) {
			terms = append(terms, Term{Words: []string{word}})
		}
		groups = append(groups, terms)
	}
	return groups
}

// groupsOf returns the rarest groups that a clue calls for, the rarest first.
func (s *Sieve) groupsOf(c clue) (groups []wordGroup) {
	if part := s.parts[c.word]; part != nil && len(part.wordGroup) <= mostSieved {
		part.wordGroup[cutSign] = s.cutWeight
		return []wordGroup{part.wordGroup}
	}
	for _, inner := range c.allOf {
		groups = append(groups, s.groupsOf(inner)...)
	}
	if len(c.oneOf) > 0 {
		groups = s.groupsOfEither(c.oneOf)
	}
	slices.SortStableFunc(groups, func(a, b wordGroup) int { return cmp.Compare(a.weight(), b.weight()) })
	return groups[:min(len(groups), mostGroups)]
}

// groupsOfEither joins the alternatives' rarest groups, then their second rarest, and so on.
func (s *Sieve) groupsOfEither(alternatives []clue) []wordGroup {
	joined, longest := make([]wordGroup, mostGroups), 0
	for i := range joined {
		joined[i] = wordGroup{}
	}
	for _, alternative := range alternatives {
		groups := s.groupsOf(alternative)
		if len(groups) == 0 {
			return nil
		}
		for i := range joined {
			maps.Copy(joined[i], groups[min(i, len(groups)-1)])
		}
		longest = max(longest, len(groups))
	}
	return joined[:longest]
}
