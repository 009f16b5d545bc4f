package asks

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
	"reins/tui/ui"
)

// recentExit is how long the last turn of an agent that has exited still counts as news.
const recentExit = 12 * time.Hour

// Sources are what the page reads about finished turns.
type Sources struct {
	Marks interface {
		Seen(context.Context, event.SessionKey) (int, error)
		MarkSeen(ctx context.Context, key event.SessionKey, seq int) error
	}
	Events interface {
		List(context.Context, event.SessionKey, store.EventFilter) ([]store.Event, error)
		Body(context.Context, store.Event) (event.Body, error)
	}
	Verdict func(context.Context, []event.Session) (insight.Verdict, error)
}

// item is a session as it was when the list was made.
type item struct {
	event.Session
	status observe.Status
	// reply is the event that ended an unseen turn, with these words and this verdict.
	reply          int
	words, verdict string
	// closed says that the request ended while it was selected.
	closed bool
}

// identity tells one request of a session from the next.
type identity struct {
	session event.SessionKey
	request string
}

func (it item) identity() identity { return identity{it.Key, it.status.Ask.ID} }
func (it item) blocked() bool      { return it.status.State == event.StateBlocked }

func (p *page) Handle(message ui.Message) {
	switch message.(type) {
	case ui.StatesChanged, ui.SessionsChanged, ui.Forgotten:
		p.list()
		p.loadFinished()
	}
}

// list makes the list afresh. A selected request that closes by itself stays until the operator moves on,
// so that a key which was meant for it cannot answer another.
func (p *page) list() {
	selected := p.current()
	var items []item
	for _, s := range p.env.Catalog.Active {
		if s.NeedsOperator(p.env.Now) {
			items = append(items, item{Session: s.Session, status: s.Status})
		}
	}
	for _, it := range p.finished {
		if now := p.env.Catalog.Get(it.Key); now.LastSeq > 0 && !now.Busy() && !now.NeedsOperator(p.env.Now) {
			items = append(items, it)
		}
	}
	isSelected := func(it item) bool { return it.identity() == selected.identity() }
	if selected.blocked() && !p.answered[selected.identity()] && !slices.ContainsFunc(items, isSelected) && p.env.Catalog.All[selected.Key] != nil {
		selected.closed = true
		items = append(items, selected)
	}
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), a.status.Since.Compare(b.status.Since), cmp.Compare(a.Key.ID, b.Key.ID))
	})
	p.Items, p.Cursor = items, max(0, slices.IndexFunc(items, isSelected))
}

// rank puts requests first, then agents that cannot go on, then finished turns.
func (it item) rank() int {
	switch {
	case it.blocked():
		return 0
	case it.reply == 0:
		return 1
	}
	return 2
}

func (p *page) loadFinished() {
	if p.loading.Postpone(p.loadFinished) {
		return
	}
	var resting []item
	for _, s := range p.env.Catalog.All {
		exited := s.Status.State == event.StateExited && s.Successor == nil && p.env.Now.Sub(s.UpdatedAt) < recentExit
		if s.TopLevel() && s.LastSeq > 0 && (s.Status.State == event.StateIdle || exited) {
			resting = append(resting, item{Session: s.Session, status: s.Status})
		}
	}
	sources := p.sources
	ui.Load(p.env, &p.loading, func(ctx context.Context) (finished []item, _ error) {
		for _, it := range resting {
			if err := sources.readUnseenTurn(ctx, &it); err != nil {
				return nil, err
			}
			if it.reply > 0 {
				finished = append(finished, it)
			}
		}
		return finished, nil
	}, func(finished []item) {
		p.finished = finished
		p.list()
	})
}

// readUnseenTurn fills in how the last turn ended, if that was with a reply that the operator has not seen.
func (s Sources) readUnseenTurn(ctx context.Context, it *item) error {
	seen, err := s.Marks.Seen(ctx, it.Key)
	if err != nil {
		return err
	}
	last, err := s.Events.List(ctx, it.Key, store.EventFilter{Limit: 1, Last: true,
		Kinds: []event.Kind{event.KindReply, event.KindPrompt, event.KindInterrupt}})
	if err != nil || len(last) == 0 || last[0].Kind != event.KindReply || last[0].Seq <= seen {
		return err
	}
	body, err := s.Events.Body(ctx, last[0])
	if err != nil {
		return err
	}
	verdict, err := s.Verdict(ctx, []event.Session{it.Session})
	it.reply, it.words, it.verdict, it.status.Since = last[0].Seq, body.Text, verdict.String(), it.UpdatedAt
	return err
}

func (p *page) markSeen() {
	it, marks := p.current(), p.sources.Marks
	p.Move(1)
	p.env.Perform(func(ctx context.Context) error { return marks.MarkSeen(ctx, it.Key, it.LastSeq) }, p.loadFinished)
}
