package find

import (
	"context"
	"maps"
	"slices"
	"strings"

	"reins/store"
	"reins/store/query"
)

const (
	// mostWords bounds the work for a pasted paragraph.
	mostWords = 24
	// mostEvents is how many events outside the prose are looked up for a word. One that is in more tells little.
	mostEvents = 300
	// mostInAText bounds the work for a passage.
	mostInAText = 1000
)

// word is a word of the query, and where it occurs.
type word struct {
	text, stem string
	prefix     bool
	mentions   []store.Mention
	// withPrevious is where it stands beside the word before it.
	withPrevious []store.Mention
}

func (w word) exactly() query.Term { return query.Term{Words: []string{w.text}, Prefix: w.prefix} }

// anyForm finds the word in a text. A very short stem would be the start of too much else.
func (w word) anyForm() query.Term {
	return query.Term{Words: []string{w.stem}, Prefix: w.prefix || len(w.stem) > 2}
}

func (w word) isIn(text string) bool { return len(w.startsIn(text)) > 0 }

// startsIn returns where a text has the word in any form, also as a part of a name in camel case.
func (w word) startsIn(text string) (starts []int) {
	q := query.Query{Groups: [][]query.Term{{w.anyForm()}}}
	for _, span := range q.Find(text) {
		starts = append(starts, span.Start)
	}
	for at, part := range query.CamelParts(text) {
		if len(starts) < mostInAText && strings.EqualFold(part[:min(len(part), len(w.stem))], w.stem) && q.Matches(part) {
			starts = append(starts, at)
		}
	}
	return starts
}

// wordsOf returns the words of some terms in order, each once. Stop words count only if there is nothing else.
func wordsOf(terms []query.Term) []word {
	var words, stopWords []word
	for _, term := range terms {
		for i, text := range term.Words {
			list := &words
			if query.IsStopWord(text) {
				list = &stopWords
			}
			w := word{text: text, stem: query.Stem(text), prefix: term.Prefix && i == len(term.Words)-1}
			if len(*list) < mostWords && !slices.ContainsFunc(*list, func(seen word) bool { return seen.stem == w.stem }) {
				*list = append(*list, w)
			}
		}
	}
	if len(words) == 0 {
		return stopWords
	}
	return words
}

// lookUp finds a word's mentions, or else those of its nearest spelling.
func (w *word) lookUp(ctx context.Context, scope *store.Scope) error {
	secret, err := w.lookUpAsSpelt(ctx, scope)
	if err != nil || len(w.mentions) > 0 {
		return err
	}
	spellings := spellingsOf(w.text)
	if len(spellings) == 0 {
		return nil
	}
	// A real word that the filters hide is no typo. A secret must fare as a word that occurs nowhere.
	if known, err := scope.Commonest(ctx, "", []string{w.stem}); err != nil || known != "" && !secret {
		return err
	}
	// Few typos are in the first two letters, so those come last.
	stems, start := slices.Collect(maps.Keys(spellings)), w.text[:2]
	stem, err := scope.Commonest(ctx, start, stems)
	if err == nil && stem == "" {
		stem, err = scope.Commonest(ctx, "", slices.DeleteFunc(stems, func(stem string) bool { return strings.HasPrefix(stem, start) }))
	}
	if err != nil || stem == "" {
		return err
	}
	corrected := word{text: spellings[stem], stem: stem, prefix: w.prefix}
	secret, err = corrected.lookUpAsSpelt(ctx, scope)
	if !secret {
		*w = corrected
	}
	return err
}

// lookUpAsSpelt reports whether the word occurs only in what redaction hides.
func (w *word) lookUpAsSpelt(ctx context.Context, scope *store.Scope) (secret bool, err error) {
	if err := w.lookUpInIndexes(ctx, scope); err != nil || len(w.mentions) == 0 {
		return false, err
	}
	w.mentions, err = scope.WithoutSecrets(ctx, w.mentions, w.isIn)
	return len(w.mentions) == 0, err
}

// lookUpPair finds where the word stands beside the one before it.
func (w *word) lookUpPair(ctx context.Context, scope *store.Scope, previous word) error {
	if len(w.mentions) == 0 || len(previous.mentions) == 0 {
		return nil
	}
	pairs, err := scope.InProse(ctx, w.prefix, previous.stem, w.stem)
	if err == nil {
		w.withPrevious, err = scope.WithoutSecrets(ctx, pairs, func(text string) bool { return w.isIn(text) && previous.isIn(text) })
	}
	return err
}

func (w *word) lookUpInIndexes(ctx context.Context, scope *store.Scope) (err error) {
	w.mentions, err = scope.InProse(ctx, w.prefix, w.stem)
	if err != nil || len(w.mentions) >= mostEvents {
		return err
	}
	events, err := scope.InEvents(ctx, mostEvents, w.exactly())
	if len(events) == mostEvents && len(w.mentions) > 0 {
		return err // these are only the newest, and would favour new sessions
	}
	inProse := map[store.Mention]bool{}
	for _, m := range w.mentions {
		inProse[m.Place()] = true
	}
	w.mentions = append(w.mentions, slices.DeleteFunc(events, func(m store.Mention) bool { return inProse[m.Place()] })...)
	return err
}

// spellingsOf returns, by their stems, the words that are one slip away: a letter that is missing,
// extra or wrong, or two that are swapped. A short word has too many neighbours to be corrected.
func spellingsOf(text string) map[string]string {
	const letters, shortest, longest = "abcdefghijklmnopqrstuvwxyz", 4, 30
	spellings := map[string]string{}
	if len(text) < shortest || len(text) > longest || strings.Trim(text, letters) != "" {
		return spellings
	}
	add := func(spelling string) { spellings[query.Stem(spelling)] = spelling }
	for at := range len(text) + 1 {
		before, after := text[:at], text[at:]
		for _, letter := range letters {
			add(before + string(letter) + after)
			if after != "" && len(text) > shortest {
				add(before + string(letter) + after[1:])
			}
		}
		if after != "" && len(text) > shortest {
			add(before + after[1:])
		}
		if len(after) > 1 {
			add(before + after[1:2] + after[:1] + after[2:])
		}
	}
	return spellings
}

// passage finds the stretch of a text that has the most of the words close together. It returns its
// start, and the share of the words that it has.
func passage(text string, words []word) (start int, share float64) {
	const roomForAWord = 10
	type occurrence struct{ at, word int }
	var all []occurrence
	width := 0
	for i, w := range words {
		width += len(w.text) + roomForAWord
		for _, at := range w.startsIn(text) {
			all = append(all, occurrence{at, i})
		}
	}
	slices.SortFunc(all, func(a, b occurrence) int { return a.at - b.at })
	most := 0
	for i, first := range all {
		seen := map[int]bool{}
		for j := i; j < len(all) && all[j].at < first.at+width; j++ {
			seen[all[j].word] = true
		}
		if len(seen) > most {
			start, most = first.at, len(seen)
		}
	}
	return start, float64(most) / float64(len(words))
}
