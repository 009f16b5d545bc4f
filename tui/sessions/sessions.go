// Package sessions is the pane that lists sessions as trees. It also keeps the catalog current.
package sessions

import (
	"context"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
	"reins/tui/catalog"
	"reins/tui/look"
	"reins/tui/ui"
)

// Sources are what the list reads.
type Sources struct {
	List     func(context.Context, store.SessionFilter) ([]event.Session, error)
	Revision func(context.Context) (int64, error)
	Families func(context.Context, []event.SessionKey) ([]event.Session, error)
	Erasures func(context.Context) (int64, error)
	Activity func(ctx context.Context, key event.SessionKey, end time.Time, span time.Duration, bars int) ([]int, error)
	Chain    func(context.Context, event.SessionKey) ([]event.Session, error)
	Verdict  func(context.Context, []event.Session) (insight.Verdict, error)
	// Named returns the sessions that a name such as "." may mean, the likeliest first.
	Named func(ctx context.Context, name string) ([]event.Session, error)
	// Chosen returns the session that the timeline was asked for, which the cursor stays on.
	Chosen func() event.SessionKey
}

// Pane is the list of sessions.
type Pane struct {
	ui.List[item]
	env     *ui.Env
	sources Sources
	filter  string
	// unfolded holds the trees that the operator opened or closed.
	unfolded map[event.SessionKey]bool
	// wholeGroups holds the folders whose groups the operator opened.
	wholeGroups map[folder]bool
	// listedFor is the session that was open when the list was made.
	listedFor event.SessionKey
	// realCwd is the working directory without symbolic links.
	realCwd string

	// tops are the trees as of this version of the catalog.
	tops    []*catalog.Session
	version int

	reach                    reach
	revision, erasures       int64
	loading, loadingActivity ui.Slot

	verdicts       map[event.SessionKey]*judged
	loadingVerdict ui.Slot
}

type item struct {
	*catalog.Session
	// branch is the lines of the tree before it.
	branch string
	// hidden is how many sessions are folded away under it.
	hidden int
	// group is nil for a session that runs or needs the operator: those stand above all groups.
	group *group
	// heading says that the item is the group's heading, and not its first session.
	heading bool
}

// New returns an empty list.
func New(env *ui.Env, sources Sources) *Pane {
	return &Pane{env: env, sources: sources, unfolded: map[event.SessionKey]bool{}, wholeGroups: map[folder]bool{},
		verdicts: map[event.SessionKey]*judged{}, reach: reach{related: map[event.SessionKey]bool{}}}
}

// Feature returns the pane's keys and its handler.
func (p *Pane) Feature() ui.Feature {
	filtered := func(p *Pane) bool { return p.filter != "" }
	return ui.Feature{Handle: p.handle, Keys: ui.Group(ui.GroupSessions,
		ui.Bind("timeline", "enter l right tab", "go to the timeline", func(p *Pane) { p.env.Send(ui.Focus{}) }).Hint(1, "open"),
		ui.Bind("tree", "space", "show or hide its subagents and predecessors", (*Pane).toggleTree).Hint(5, "tree"),
		ui.Bind("fold", "z", "show all sessions of this repository, or only the newest", (*Pane).toggleGroup).When((*Pane).inLongGroup).
			Else("no session of this repository is folded away").Hint(3, "more"),
		ui.Bind("next_repository", "]", "the next repository", func(p *Pane) { p.jumpToGroup(1) }),
		ui.Bind("previous_repository", "[", "the repository before", func(p *Pane) { p.jumpToGroup(-1) }),
		ui.Bind("filter", "f", "filter by title, folder, agent or state", (*Pane).askFilter).Hint(5, "filter"),
		ui.Bind("clear", "esc", "drop the filter", func(p *Pane) { p.setFilter("") }).When(filtered).Hint(3, "all"))}
}

func (*Pane) Kind() ui.Kind { return ui.Pane }

// Len returns how many sessions are listed.
func (p *Pane) Len() int {
	p.trees()
	return len(p.Items)
}

// trees brings the list up to date with the catalog, and returns the top of each tree.
func (p *Pane) trees() []*catalog.Session {
	if p.version != p.env.Catalog.Version {
		p.version, p.tops = p.env.Catalog.Version, p.env.Catalog.Trees(p.env.Now)
		p.flatten()
	}
	return p.tops
}

func (p *Pane) flatten() {
	p.Items, p.listedFor = p.Items[:0], p.sources.Chosen()
	var ended []*catalog.Session
	words := strings.Fields(strings.ToLower(p.filter))
	for _, top := range p.tops {
		switch {
		case !p.matches(top, words):
		case top.Urgency > 0:
			p.add(top, "", "")
		default:
			ended = append(ended, top)
		}
	}
	p.addGroups(ended)
}

func (p *Pane) matches(s *catalog.Session, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join([]string{s.Title, s.Cwd, s.Key.ID, string(s.Key.Agent), string(s.Host.Or(p.env.Fleet.Host)), string(s.Status.State)}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// add lists a tree. Until the operator folds or unfolds it, a running session shows all its children
// if they are few, and any other session shows only those that run.
func (p *Pane) add(s *catalog.Session, branch, trunk string) {
	const few = 3
	shown := s.Children
	open, chosen := p.unfolded[s.Key]
	if !open && len(shown) > 0 && (chosen || s.Urgency == 0 || len(shown) > few) {
		shown = slices.DeleteFunc(slices.Clone(shown), func(child *catalog.Session) bool { return chosen || !child.Status.State.Live() })
	}
	p.Items = append(p.Items, item{Session: s, branch: branch, hidden: len(s.Children) - len(shown)})
	slices.SortFunc(shown, catalog.ByUrgency)
	for i, child := range shown {
		if i < len(shown)-1 {
			p.add(child, trunk+"├ ", trunk+"│ ")
		} else {
			p.add(child, trunk+"└ ", trunk+"  ")
		}
	}
}

func (p *Pane) indexOfChosen() int {
	chosen := p.sources.Chosen()
	isChosen := func(it item) bool { return it.Key == chosen && !it.heading }
	if p.Cursor < len(p.Items) && isChosen(p.Items[p.Cursor]) {
		return p.Cursor
	}
	return slices.IndexFunc(p.Items, isChosen)
}

func (p *Pane) Arrange(area look.Rect) {
	p.loadRelatives(p.sources.Chosen())
	p.trees()
	if p.listedFor != p.sources.Chosen() && p.indexOfChosen() < 0 {
		p.flatten() // it may be folded away in its group
	}
	if i := p.indexOfChosen(); i >= 0 {
		p.Cursor = i
	}
	p.leaveHeading(false)
	if p.Cursor > 0 && p.Cursor < len(p.Items) && p.Items[p.Cursor-1].heading {
		p.Top = min(p.Top, p.Cursor-1)
	}
	p.Fit(1, p.box(area.W).Room(area.H), itemHeight(area.W))
	if area.W > 0 {
		p.loadVerdict()
	}
}

// Move also opens the session that it lands on.
func (p *Pane) Move(by int) {
	p.trees()
	p.List.Move(by)
	p.leaveHeading(by < 0)
	if by > 0 && p.Cursor == len(p.Items)-1 {
		p.loadAll()
	}
	if it, ok := p.Selected(); ok && it.Key != p.sources.Chosen() {
		p.env.Send(ui.OpenSession{Session: it.Key})
	}
}

func (p *Pane) Click(_, y int) (wasSelected bool) {
	i := p.ItemAt(y)
	if i < 0 || p.Items[i].heading {
		return false
	}
	wasSelected = i == p.Cursor && p.env.SessionsFocused()
	p.env.Send(ui.Focus{Sessions: true})
	p.Move(i - p.Cursor)
	return wasSelected
}

func (p *Pane) toggleTree() {
	if it, ok := p.Selected(); ok {
		p.unfolded[it.Key] = it.hidden > 0
		p.flatten()
	}
}

func (p *Pane) askFilter() {
	p.env.AskLine("Filter sessions", "words of a title, folder, agent, host, state or id; nothing shows all", p.filter, p.setFilter)
}

func (p *Pane) setFilter(filter string) {
	p.filter, p.Cursor = strings.TrimSpace(filter), 0
	if p.filter != "" {
		p.loadAll()
	}
	p.flatten()
	if p.indexOfChosen() < 0 {
		p.Move(0)
	}
}
