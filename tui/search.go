package tui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
	"reins/store/query"
	"reins/tui/history"
)

// hitsAPage is how many hits are read at a time.
const hitsAPage = 40

type searchScope int

const (
	scopeAll searchScope = iota
	scopeProject
	scopeSession
	searchScopes
)

// search is the page that searches as the operator types.
type search struct {
	field       textinput.Model
	within      searchScope
	best, regex bool
	history     recaller

	query query.Query
	hits  []store.Hit
	// more says that there may be hits after these.
	more    bool
	problem error
	// scanned and toScan are the progress of a scan.
	scanned, toScan int
	// goWhenFound says that enter came before the hits did.
	goWhenFound bool
	scroll      scroller

	context        []history.Row
	contextOf      history.Place
	finding, aside slot
}

// opener is a page whose selection leads somewhere.
type opener interface{ open(m *model) }

func (m *model) openSearch() {
	s := &search{field: m.newField("")}
	m.push(s)
	load(m, func(ctx context.Context) ([]string, error) { return m.app.Store.Inputs.List(ctx, store.InputQuery) },
		func(earlier []string) { s.history.earlier = earlier })
}

func (*search) scope() scope    { return inSearch }
func (s *search) pageSize() int { return s.scroll.room }
func (s *search) blank() bool   { return strings.TrimSpace(s.field.Value()) == "" }

// count is the length of the list: of hits or, before anything is typed, of earlier queries.
func (s *search) count() int {
	if s.blank() {
		return len(s.history.earlier)
	}
	return len(s.hits)
}

func (s *search) move(m *model, by int) {
	if s.scroll.move(by, s.count()); s.more && !s.finding.busy() && s.scroll.cursor > len(s.hits)-hitsAPage/2 {
		s.find(m, true)
	}
}

func (s *search) typed(m *model, key tea.KeyMsg) {
	before := s.field.Value()
	if s.field, _ = s.field.Update(key); s.field.Value() != before {
		s.history.at = 0
		s.find(m, false)
	}
}

func (s *search) nextScope(m *model)   { s.within = (s.within + 1) % searchScopes; s.find(m, false) }
func (s *search) toggleOrder(m *model) { s.best = !s.best; s.find(m, false) }
func (s *search) toggleRegex(m *model) { s.regex = !s.regex; s.find(m, false) }
func (s *search) recall(m *model, by int) {
	s.setText(m, s.history.step(by, s.field.Value()))
}

func (s *search) setText(m *model, text string) {
	s.field.SetValue(text)
	s.field.CursorEnd()
	s.find(m, false)
}

// asTyped lets the word that is still being typed match as a prefix.
func asTyped(text string) string {
	last := text[strings.LastIndexByte(text, ' ')+1:]
	word := !strings.ContainsFunc(last, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	if word && len(last) > 1 && last != "OR" && strings.Count(text, `"`)%2 == 0 {
		return text + "*"
	}
	return text
}

// prepared returns what makes the query and its options, off the UI's goroutine.
func (s *search) prepared(m *model) func(context.Context) (query.Query, store.SearchOptions, error) {
	text, regex, within, chain := s.field.Value(), s.regex, s.within, m.timeline.window.Chain
	if !regex {
		text = asTyped(text)
	}
	cwd, best := m.catalog.get(m.timeline.key).Cwd, s.best
	return func(ctx context.Context) (query.Query, store.SearchOptions, error) {
		options := store.SearchOptions{Best: best}
		if within == scopeProject && cwd != "" {
			options.WithinCwd = cwd
		} else if within != scopeAll {
			for _, session := range chain {
				family, err := m.app.Store.Sessions.Descendants(ctx, session.Key, func(r event.Relation) bool { return r == event.RelationSubagent })
				if options.Within = append(options.Within, session.Key); err != nil && !errors.Is(err, store.ErrNotFound) {
					return query.Query{}, options, err
				}
				for _, member := range family[min(len(family), 1):] {
					options.Within = append(options.Within, member.Key)
				}
			}
		}
		q, err := m.app.ParseQuery(ctx, text, regex)
		return q, options, err
	}
}

type found struct {
	query   query.Query
	hits    []store.Hit
	problem error
}

// find reads the first page of hits, or the next.
func (s *search) find(m *model, next bool) {
	s.scanned, s.toScan, s.goWhenFound = 0, 0, false
	if s.blank() {
		s.finding.drop()
		s.hits, s.more, s.problem, s.scroll.cursor = nil, false, nil, 0
		return
	}
	var kept []store.Hit
	limit, after, prepare := hitsAPage, store.Position(0), s.prepared(m)
	if next && s.best {
		limit += len(s.hits)
	} else if next {
		kept, after = s.hits, s.hits[len(s.hits)-1].Position
	}
	loadInto(m, &s.finding, func(ctx context.Context) (f found, _ error) {
		var options store.SearchOptions
		if f.query, options, f.problem = prepare(ctx); f.problem != nil {
			return f, nil
		}
		options.Limit, options.After = limit, after
		options.Progress = s.progress(ctx, m, &f, kept)
		f.problem = m.app.Store.Index.EachHit(ctx, f.query, options, func(hit store.Hit) error {
			hit.Text, hit.Snippet = "", strings.Clone(insight.Said(hit.Kind, hit.Snippet))
			f.hits = append(f.hits, hit)
			return nil
		})
		return f, nil
	}, func(f found) {
		if s.show(f, kept); !next {
			s.scroll.cursor = min(s.scroll.cursor, s.scanned) // only a scan shows hits, and lets them be chosen, before it ends
		}
		if s.more, s.toScan = len(f.hits) == limit, 0; s.goWhenFound && m.topPage() == page(s) {
			s.open(m)
		}
	})
}

func (s *search) show(f found, kept []store.Hit) {
	s.query, s.problem, s.hits = f.query, f.problem, slices.Concat(kept, f.hits)
}

// progress shows each percent of a scan, with the hits so far.
func (s *search) progress(ctx context.Context, m *model, f *found, kept []store.Hit) func(done, total int) {
	shown := -1
	return func(done, total int) {
		if percent := 100 * done / total; percent > shown {
			shown = percent
			sofar := found{query: f.query, hits: slices.Clone(f.hits)}
			m.send(applyMsg(func() {
				if ctx.Err() == nil {
					s.show(sofar, kept)
					s.scanned, s.toScan = done, total
				}
			}))
		}
	}
}

func (s *search) open(m *model) {
	waiting := s.finding.busy() && (s.toScan == 0 || len(s.hits) == 0)
	switch s.goWhenFound = waiting; {
	case waiting || s.count() == 0:
	case s.blank():
		s.setText(m, s.history.earlier[s.scroll.cursor])
	default:
		text, hit := s.field.Value(), s.hits[s.scroll.cursor]
		m.perform(func(ctx context.Context) error { return m.app.Store.Inputs.Add(ctx, store.InputQuery, text) }, func() {})
		m.visit(history.PlaceOf(hit.Event), history.Hides(hit.Event))
	}
}

func (s *search) chart(m *model) {
	if !s.blank() {
		m.push(m.matchChart(s.field.Value(), s.prepared(m)))
	}
}
