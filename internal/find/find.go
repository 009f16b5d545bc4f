// Package find ranks sessions for a half-remembered description. Any word may match, in any form
// or with a typo. What people remember is mostly prose, which has an index of its own; the index of
// all words adds rare words and error messages from everything else.
package find

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"reins/internal/event"
	"reins/internal/session"
	"reins/store"
	"reins/store/query"
)

// ToolName is what agents call this through MCP.
const ToolName = "find_sessions"

// ErrNoWords refuses a query of only filters or punctuation.
var ErrNoWords = errors.New("the query has no word to look for")

// Finder finds sessions in an archive. The store's subjects of the same names fit it.
type Finder struct {
	Index interface {
		Scope(context.Context, query.Query, store.SearchOptions) (*store.Scope, error)
		Search(context.Context, query.Query, store.SearchOptions) ([]store.Hit, error)
	}
	Sessions interface {
		Get(context.Context, event.SessionKey) (event.Session, error)
	}
	Events interface {
		Get(ctx context.Context, key event.SessionKey, seq int) (store.Event, error)
		Body(context.Context, store.Event) (event.Body, error)
	}
}

// In returns the finder of an archive.
func In(archive *store.Store) Finder { return Finder{archive.Index, archive.Sessions, archive.Events} }

// Result stands for a chain of resets with its subagents.
type Result struct {
	// Session is the one of the chain that matched best, and never a subagent.
	Session event.Session
	// Score compares the results of one query.
	Score float64
	// Hit is the place that matched best, in Session or in one of its subagents. It has no Text.
	Hit store.Hit
	// Highlight finds the words as they were understood.
	Highlight query.Query
}

// Find returns the best results first. Of the options it takes Limit and those that say where to search.
func (f Finder) Find(ctx context.Context, q query.Query, options store.SearchOptions) ([]Result, error) {
	started := time.Now()
	words := wordsOf(slices.Concat(q.Groups...))
	if len(words) == 0 && q.HasCodeFilter() && q.Pattern == nil {
		return f.byFilters(ctx, q, options)
	} else if len(words) == 0 {
		return nil, ErrNoWords
	}
	scope, err := f.Index.Scope(ctx, q, options)
	if err != nil {
		return nil, err
	}
	// An agent logs the very call that asks, which has every word and every typo.
	scope.IgnoredCalls = []string{ToolName, "reins find "}
	r := newRanking(scope)
	if err := f.rank(ctx, r, words, q.Excluded); err != nil {
		return nil, err
	}
	chains := r.best()
	slog.Debug("sessions ranked", "words", len(words), "chains", len(r.all), "matched", len(chains), "took", time.Since(started))
	if options.Limit > 0 {
		chains = chains[:min(len(chains), options.Limit)]
	}
	results := make([]Result, len(chains))
	return results, eachAtOnce(len(chains), func(i int) (err error) {
		results[i], err = f.describe(ctx, r, chains[i], words)
		return err
	})
}

func eachAtOnce(count int, do func(i int) error) error {
	const readers = 2 // the archive keeps so many connections open, and a new one costs a millisecond
	var group errgroup.Group
	group.SetLimit(readers)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (f Finder) rank(ctx context.Context, r *ranking, words []word, excluded []query.Term) error {
	if err := eachAtOnce(len(words), func(i int) error { return words[i].lookUp(ctx, r.scope) }); err != nil {
		return err
	}
	var passages []store.Mention
	lookedUp := slices.Clone(words) // the other goroutine writes to words
	err := eachAtOnce(len(words), func(i int) (err error) {
		if i == 0 { // the first word has no pair to look up
			passages, err = f.passages(ctx, r, lookedUp)
		} else {
			err = words[i].lookUpPair(ctx, r.scope, lookedUp[i-1])
		}
		return err
	})
	if err != nil {
		return err
	}
	var lists [][]store.Mention
	for _, w := range words {
		lists = append(lists, w.mentions, w.withPrevious)
	}
	if err := r.include(ctx, lists...); err != nil {
		return err
	}
	r.addWords(words)
	r.addPassages(passages)
	notes, err := r.scope.Notes(ctx, anyOf(words).Groups[0])
	if err != nil {
		return err
	}
	for _, note := range notes {
		_, share := passage(note.Text, words)
		if err := r.addNote(ctx, note, share); err != nil {
			return err
		}
	}
	return exclude(ctx, r, excluded)
}

// exclude drops the chains whose prose has one of the terms.
func exclude(ctx context.Context, r *ranking, terms []query.Term) error {
	for _, term := range terms {
		stems := strings.Fields(string(query.AppendStems(nil, strings.Join(term.Words, " "))))
		if len(stems) == 0 {
			continue
		}
		mentions, err := r.scope.InProse(ctx, term.Prefix, stems...)
		if err == nil {
			words := wordsOf([]query.Term{term})
			mentions, err = r.scope.WithoutSecrets(ctx, mentions, func(text string) bool {
				return !slices.ContainsFunc(words, func(w word) bool { return !w.isIn(text) })
			})
		}
		if err != nil {
			return err
		}
		for _, m := range mentions {
			if c := r.chains[m.Session()]; c != nil {
				c.score = 0
			}
		}
	}
	return nil
}

// passages returns events in which all the words stand together. The index of all words has no
// positions, so the likeliest events are read.
func (f Finder) passages(ctx context.Context, r *ranking, words []word) ([]store.Mention, error) {
	const mostRead, mostReadInAChain = 8, 2
	if len(words) < 2 || slices.ContainsFunc(words, func(w word) bool { return len(w.mentions) == 0 }) {
		return nil, nil
	}
	var terms []query.Term
	for _, w := range words {
		terms = append(terms, w.exactly())
	}
	candidates, err := r.scope.InEvents(ctx, mostEvents, terms...)
	if err == nil {
		err = r.include(ctx, candidates)
	}
	if err != nil {
		return nil, err
	}
	var chosen []store.Mention
	read := map[*chain]int{}
	for _, m := range candidates {
		if c := r.chains[m.Session()]; c != nil && read[c] < mostReadInAChain && len(chosen) < mostRead {
			chosen = append(chosen, m)
			read[c]++
		}
	}
	err = eachAtOnce(len(chosen), func(i int) error {
		hit, err := f.read(ctx, r, chosen[i])
		if _, share := passage(hit.Text, words); share < 1 {
			chosen[i] = 0
		}
		return err
	})
	return slices.DeleteFunc(chosen, func(m store.Mention) bool { return m == 0 }), err
}

// read returns a mention's event, and for a title the first one.
func (f Finder) read(ctx context.Context, r *ranking, m store.Mention) (store.Hit, error) {
	e, err := f.Events.Get(ctx, r.scope.Sessions[m.Session()].Key, max(m.Seq(), 1))
	if err != nil {
		return store.Hit{}, err
	}
	body, err := f.Events.Body(ctx, e)
	return store.Hit{Event: e, Text: body.Text}, err
}

func (f Finder) describe(ctx context.Context, r *ranking, c *chain, words []word) (result Result, err error) {
	result = Result{Score: c.score, Highlight: anyOf(words)}
	if c.note != nil {
		result.Hit = *c.note
	} else {
		result.Hit, err = f.read(ctx, r, c.best)
	}
	if err != nil {
		return result, err
	}
	result.Session, err = f.Sessions.Get(ctx, session.Employer(r.scope.Sessions[c.best.Session()]).Key)
	if c.note == nil && c.best.Seq() == 0 {
		result.Hit.Text = result.Session.Title
	}
	start, _ := passage(result.Hit.Text, words)
	result.Hit.Text, result.Hit.Snippet = "", query.SnippetAt(result.Hit.Text, start)
	return result, err
}

func anyOf(words []word) query.Query {
	terms := make([]query.Term, len(words))
	for i, w := range words {
		terms[i] = w.anyForm()
	}
	return query.Query{Groups: [][]query.Term{terms}}
}
