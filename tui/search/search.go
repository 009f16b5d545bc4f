// Package search is the page that searches as the operator types.
package search

import (
	"context"
	"slices"
	"strings"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"reins/internal/event"
	"reins/internal/find"
	"reins/internal/insight"
	"reins/store"
	"reins/store/query"
	"reins/tui/history"
	"reins/tui/ui"
)

// hitsAPage is how many hits are read at a time.
const hitsAPage = 40

// Sources are what the search reads.
type Sources struct {
	Parse func(ctx context.Context, text string, regex bool) (query.Query, error)
	Index interface {
		EachHit(context.Context, query.Query, store.SearchOptions, func(store.Hit) error) error
		WhyNoMatch(context.Context, query.Query, store.SearchOptions) (string, error)
	}
	Finder  find.Finder
	History interface {
		Load(ctx context.Context, request history.Request, toEnd bool) (history.Window, error)
		WithSubagents(ctx context.Context, chain []event.Session) ([]event.Session, error)
	}
	Inputs ui.Inputs
}

// scope is which sessions are searched.
type scope string

const (
	scopeAll     scope = "all"
	scopeProject scope = "project"
	scopeSession scope = "session"
)

func scopes() []scope { return []scope{scopeAll, scopeProject, scopeSession} }

type page struct {
	env     *ui.Env
	sources Sources

	input       ui.Input
	within      scope
	best, regex bool
	recall      ui.Recall
	// earlier is listed in place of the hits until something is typed.
	earlier ui.List[string]

	query query.Query
	// sessions stand above the hits, and inSessions says that the cursor is among them.
	sessions   ui.List[find.Result]
	inSessions bool
	hits       ui.List[store.Hit]
	// more says that there may be hits after these.
	more    bool
	problem error
	// whyNone names the filter that is to blame when there are no hits.
	whyNone string
	// scanned and toScan are the progress of a scan.
	scanned, toScan int
	// goWhenFound says that enter came before the hits did.
	goWhenFound bool

	// context is the rows around the hit at contextOf.
	context                 []history.Row
	contextOf               history.Place
	finding, loadingContext ui.Slot
}

// New returns the search and its keys.
func New(env *ui.Env, sources Sources) ui.Feature {
	open := func() {
		p := &page{env: env, sources: sources, input: env.NewInput(""), within: scopeAll}
		env.Show(p)
		ui.Load(env, nil, func(ctx context.Context) ([]string, error) { return sources.Inputs.List(ctx, store.InputQuery) },
			func(earlier []string) { p.recall.Earlier, p.earlier.Items = earlier, earlier })
	}
	return ui.Feature{Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "search", "/", "search", open).Hint(4, "search"),
	), ui.Group("Search",
		ui.Bind("search_open", "enter", "go to the session or the hit, or recall the earlier query", (*page).open).Hint(1, "go"),
		ui.Bind("search_scope", "tab", "scope: all, this project, this session", (*page).nextScope).Hint(2, "scope"),
		ui.Bind("search_order", "ctrl+o", "order: newest or best first", (*page).toggleOrder).Hint(3, "order"),
		ui.Bind("search_regex", "ctrl+r", "words, or a regular expression", (*page).toggleRegex).Hint(3, "regex"),
		ui.Bind("search_chart", "ctrl+t", "chart the matches over time", (*page).chart).Hint(4, "chart"),
		ui.Bind("earlier", "ctrl+p", "the query before", func(p *page) { p.setText(p.recall.Step(1, p.input.Value())) }).Hint(5, "earlier"),
		ui.Bind("later", "ctrl+n", "the query after", func(p *page) { p.setText(p.recall.Step(-1, p.input.Value())) }),
		ui.Bind("search_close", "esc", "close the search", func(p *page) { env.Close(p) }).Hint(0, "back"),
	)...)}
}

func (*page) Kind() ui.Kind   { return ui.TypingPage }
func (p *page) Closed()       { p.finding.Cancel() }
func (p *page) PageSize() int { return p.list().PageSize() }
func (p *page) blank() bool   { return strings.TrimSpace(p.input.Value()) == "" }

// list returns the list that is shown.
func (p *page) list() interface {
	ui.Mover
	ui.Clicker
} {
	if p.blank() {
		return &p.earlier
	}
	if p.hits.Empty() {
		return &p.sessions
	}
	return &p.hits
}

func (p *page) Move(by int) {
	if p.blank() {
		p.earlier.Move(by)
		return
	}
	p.moveInResults(by)
	if p.more && !p.finding.Busy() && p.hits.Cursor > len(p.hits.Items)-hitsAPage/2 {
		p.find(true)
	}
}

func (p *page) Type(key tea.KeyMsg) {
	before := p.input.Value()
	p.input.Type(key)
	if p.input.Value() != before {
		p.recall.At = 0
		p.find(false)
	}
}

func (p *page) nextScope()   { p.within = ui.Next(scopes(), p.within); p.find(false) }
func (p *page) toggleOrder() { p.best = !p.best; p.find(false) }
func (p *page) toggleRegex() { p.regex = !p.regex; p.find(false) }

func (p *page) setText(text string) {
	p.input.Set(text)
	p.find(false)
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

// parser returns what makes the query as it stands now, and its options, off the UI's goroutine.
func (p *page) parser() func(context.Context) (query.Query, store.SearchOptions, error) {
	text, regex, within, best := p.input.Value(), p.regex, p.within, p.best
	chain, cwd := p.env.Open.Chain(), p.env.Session().Cwd
	if !regex {
		text = asTyped(text)
	}
	return func(ctx context.Context) (query.Query, store.SearchOptions, error) {
		options := store.SearchOptions{Best: best}
		if within == scopeProject && cwd != "" {
			options.WithinCwd = cwd
		} else if within != scopeAll {
			family, err := p.sources.History.WithSubagents(ctx, chain)
			if err != nil {
				return query.Query{}, options, err
			}
			for _, member := range family {
				options.Within = append(options.Within, member.Key)
			}
		}
		q, err := p.sources.Parse(ctx, text, regex)
		return q, options, err
	}
}

type found struct {
	query    query.Query
	sessions []find.Result
	hits     []store.Hit
	whyNone  string
}

// find reads the first page of hits, or the next.
func (p *page) find(next bool) {
	p.scanned, p.toScan, p.goWhenFound = 0, 0, false
	if p.blank() {
		p.finding.Cancel()
		p.showSessions(nil)
		p.hits.Items, p.hits.Cursor, p.earlier.Cursor, p.more, p.problem = nil, 0, 0, false, nil
		return
	}
	var kept []store.Hit
	limit, after, parse := hitsAPage, store.Position(0), p.parser()
	if next && p.best {
		limit += len(p.hits.Items)
	} else if next {
		kept = p.hits.Items
		after = kept[len(kept)-1].Position
	}
	ui.Try(p.env, &p.finding, func(ctx context.Context) (found, error) {
		q, options, err := parse(ctx)
		f := found{query: q}
		if err == nil && !next {
			f.sessions, err = p.bestSessions(ctx, q, options)
		}
		if err != nil {
			return f, err
		}
		options.Limit, options.After, options.Progress = limit, after, p.progress(ctx, &f, kept, next)
		err = p.sources.Index.EachHit(ctx, q, options, func(hit store.Hit) error {
			hit.Text, hit.Snippet = "", strings.Clone(insight.Said(hit.Kind, hit.Snippet))
			f.hits = append(f.hits, hit)
			return nil
		})
		if err == nil && !next && len(f.hits) == 0 {
			f.whyNone, err = p.sources.Index.WhyNoMatch(ctx, q, options)
		}
		return f, err
	}, func(f found, problem error) {
		p.query, p.hits.Items, p.problem = f.query, slices.Concat(kept, f.hits), problem
		if !next {
			p.hits.Cursor = min(p.hits.Cursor, p.scanned) // a hit that was chosen during a scan stays chosen
			p.showSessions(f.sessions)
		}
		p.more, p.toScan, p.whyNone = len(f.hits) == limit, 0, f.whyNone
		if p.goWhenFound && p.env.Focused() == ui.Screen(p) {
			p.open()
		}
	})
}

// progress shows each percent of a scan, with the hits so far.
func (p *page) progress(ctx context.Context, f *found, kept []store.Hit, next bool) func(done, total int) {
	shown := -1
	return func(done, total int) {
		if percent := 100 * done / total; percent > shown {
			shown = percent
			q, sessions, hits := f.query, f.sessions, slices.Concat(kept, f.hits)
			p.env.Post(func() {
				if ctx.Err() == nil {
					firstHits := p.hits.Empty() && len(hits) > 0
					p.query, p.hits.Items, p.problem = q, hits, nil
					if !next && (p.scanned == 0 || firstHits) {
						p.showSessions(sessions)
					}
					p.scanned, p.toScan = done, total
				}
			})
		}
	}
}

func (p *page) open() {
	p.goWhenFound = p.finding.Busy() && (p.toScan == 0 || p.hits.Empty())
	if text, ok := p.earlier.Selected(); ok && p.blank() {
		p.setText(text)
	} else if hit, highlight, ok := p.selected(); ok && !p.goWhenFound {
		p.env.Remember(p.sources.Inputs, store.InputQuery, p.input.Value())
		p.env.Send(ui.VisitHit(hit, highlight))
	}
}

func (p *page) chart() {
	if !p.blank() {
		p.env.Send(ui.ChartMatches{Text: p.input.Value(), Query: p.parser()})
	}
}
