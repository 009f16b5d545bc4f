package find

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"reins/internal/event"
	"reins/internal/session"
	"reins/store"
)

// The ranking is BM25 over chains, with three bonuses for words that stand together.
const (
	// saturation and lengthWeight are BM25's k1 and b.
	saturation   = 1.2
	lengthWeight = 0.6
	// A pair of the query's words, side by side, counts as so much of a word.
	pairBonus = 0.4
	// The words of a chain's best event count again by so much.
	eventBonus = 0.4
	// All words count again by so much where they stand in one passage, as those of an error message do.
	passageBonus = 0.8
)

// weightOf says how much one mention counts. A word in a long text says less about it.
func weightOf(m store.Mention) float64 {
	byRole := [...]float64{store.RoleTitle: 3, store.RoleFirstPrompt: 3, store.RolePrompt: 2, store.RoleReply: 1, store.RoleChange: 1, store.RoleOther: 0.15}
	return byRole[m.Role()] * brevity(m)
}

func brevity(m store.Mention) float64 {
	return [...]float64{1, 1, 0.9, 0.8, 0.65, 0.5, 0.4, 0.3}[m.Length()]
}

// chain is one possible result: a session with its successors and their subagents.
type chain struct {
	root   *store.Outline
	events int
	score  float64
	// best is the event that matches best, and bestScore how well.
	best      store.Mention
	bestScore float64
	// note stands in for the best event's text, if a note on it matched.
	note *store.Hit
}

type ranking struct {
	scope *store.Scope
	// chains has the chain of each session. A subagent whose parent is missing has none.
	chains map[store.SessionNumber]*chain
	byRoot map[*store.Outline]*chain
	all    []*chain
	// count is the number of chains, and usualEvents their mean size. In a large archive both are estimates.
	count, usualEvents float64
	// places sums the rarity of the words in each event, and rarity that of all words.
	places map[store.Mention]float64
	rarity float64
}

func newRanking(scope *store.Scope) *ranking {
	r := &ranking{scope: scope, chains: make(map[store.SessionNumber]*chain, len(scope.Sessions)), byRoot: map[*store.Outline]*chain{}}
	r.addSessions(slices.Collect(maps.Values(scope.Sessions)))
	events := 0
	for _, c := range r.all {
		events += c.events
	}
	r.count, r.usualEvents = float64(len(r.all))/scope.Share, float64(events)/float64(len(r.all))
	return r
}

func (r *ranking) addSessions(sessions []*store.Outline) {
	for _, s := range sessions {
		if session.Employer(s).Relation == event.RelationSubagent {
			continue
		}
		root := session.FamilyRoot(s)
		if r.byRoot[root] == nil {
			r.byRoot[root] = &chain{root: root}
			r.all = append(r.all, r.byRoot[root])
		}
		r.chains[s.Number] = r.byRoot[root]
		r.byRoot[root].events += s.LastSeq
	}
}

// include brings in older sessions of a large archive. A word that is everywhere brings in none: it
// tells little, and still counts for the newest sessions and for those that other words bring in.
func (r *ranking) include(ctx context.Context, lists ...[]store.Mention) error {
	const common = 2000
	added, err := r.scope.Include(ctx, slices.Concat(slices.DeleteFunc(lists, func(list []store.Mention) bool { return len(list) > common })...))
	r.addSessions(added)
	return err
}

// addTerm scores a word or a pair, and returns its rarity.
func (r *ranking) addTerm(mentions []store.Mention, weight float64) (rarity float64) {
	frequencies, unseen := map[*chain]float64{}, 0
	for _, m := range mentions {
		c := r.chains[m.Session()]
		switch {
		case c == nil && r.scope.Share < 1 && r.scope.Sessions[m.Session()] == nil:
			unseen++
		case c == nil:
		case m.Role() <= store.RoleFirstPrompt: // a long chain has no more of these than a short one
			frequencies[c] += weightOf(m)
		default:
			frequencies[c] += weightOf(m) / (1 - lengthWeight + lengthWeight*float64(c.events)/r.usualEvents)
		}
	}
	// A chain that has the word only in passing makes it only a little less rare.
	var having float64
	for _, frequency := range frequencies {
		having += min(frequency, 1)
	}
	having = min(having*float64(len(mentions))/float64(max(len(mentions)-unseen, 1)), r.count)
	if unseen > 0 && unseen == len(mentions) {
		having = min(float64(unseen), r.count)
	}
	rarity = math.Log(1 + (r.count-having+0.5)/(having+0.5))
	for c, frequency := range frequencies {
		c.score += weight * rarity * frequency / (frequency + saturation)
	}
	return rarity
}

func (r *ranking) addWords(words []word) {
	most := slices.MaxFunc(words, func(a, b word) int { return len(a.mentions) - len(b.mentions) })
	r.places = make(map[store.Mention]float64, min(2*len(most.mentions), 8*len(r.chains)))
	for _, w := range words {
		rarity := r.addTerm(w.mentions, 1)
		r.rarity += rarity
		for _, m := range w.mentions {
			if r.chains[m.Session()] != nil {
				r.places[m.Place()] += rarity * min(weightOf(m)*2, brevity(m))
			}
		}
		rarity = r.addTerm(w.withPrevious, pairBonus)
		for _, m := range w.withPrevious {
			r.places[m.Place()] += pairBonus * rarity
		}
	}
}

// addPassages credits each chain that has all the words in one passage. The more do, the less it tells.
func (r *ranking) addPassages(places []store.Mention) {
	credited := map[*chain]bool{}
	for _, m := range places {
		credited[r.chains[m.Session()]] = true
		r.places[m.Place()] += r.rarity
	}
	for c := range credited {
		c.score += passageBonus * r.rarity / math.Sqrt(float64(len(credited)))
	}
}

// addNote credits a note that has a share of the words. The operator wrote it to be remembered.
func (r *ranking) addNote(ctx context.Context, note store.Hit, share float64) error {
	s, added, err := r.scope.IncludeSession(ctx, note.Session)
	r.addSessions(added)
	if s == nil || r.chains[s.Number] == nil {
		return err
	}
	c, score := r.chains[s.Number], share*r.rarity
	c.score += score
	if score > c.bestScore {
		c.note, c.best, c.bestScore = &note, s.Number.Title(), score
	}
	return err
}

// best returns the chains that matched, the best first.
func (r *ranking) best() []*chain {
	for place, score := range r.places {
		c := r.chains[place.Session()]
		// A title is no place to go to, and a session's own event is a better one than its subagent's.
		switch {
		case c == nil || score < c.bestScore:
			continue
		case place.Seq() == 0:
			score /= 1000
		case r.scope.Sessions[place.Session()].Relation == event.RelationSubagent:
			score /= 2
		}
		if score > c.bestScore || score == c.bestScore && place < c.best {
			c.best, c.bestScore, c.note = place, score, nil
		}
	}
	var matched []*chain
	for _, c := range r.all {
		if c.score > 0 {
			c.score += eventBonus * min(c.bestScore, r.rarity)
			c.score = math.Round(c.score*1000) / 1000 // sums in another order must still tie
			matched = append(matched, c)
		}
	}
	slices.SortFunc(matched, func(a, b *chain) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.root.UpdatedAt.Compare(a.root.UpdatedAt), cmp.Compare(a.root.Key.ID, b.root.Key.ID))
	})
	return matched
}
