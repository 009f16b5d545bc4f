package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/tui/look"
)

// sessionList is the pane that lists sessions as trees: the latest of a chain on top, and under it
// its subagents and the sessions that it succeeded.
type sessionList struct {
	focused bool
	// selected is followed through every change of order.
	selected event.SessionKey
	scroll   scroller
	filter   string
	// unfolded holds the trees that the operator opened or closed.
	unfolded map[event.SessionKey]bool
	trueCwd  string

	stale   bool
	tops    []*listed
	items   []listItem
	loading slot
}

type listItem struct {
	*listed
	// branch is the lines of the tree before it.
	branch string
	// hidden is how many sessions are folded away under it.
	hidden int
}

func newSessionList() sessionList { return sessionList{unfolded: map[event.SessionKey]bool{}} }

func (s *listed) ownUrgency(now time.Time) int {
	if s.status.State == event.StateCrashed && !s.needsOperator(now) {
		return 0
	}
	return slices.Index([]event.State{event.StateIdle, event.StateWorking, event.StateLimited, event.StateCrashed, event.StateBlocked}, s.status.State) + 1
}

// roots returns the top of each tree, those that need the operator first.
func (l *sessionList) roots(m *model) []*listed {
	if l.stale {
		l.stale = false
		l.tops = growTrees(m.catalog.sessions, m.now)
		l.flatten()
	}
	return l.tops
}

func growTrees(sessions map[event.SessionKey]*listed, now time.Time) (tops []*listed) {
	for _, s := range sessions {
		s.children, s.successor, s.urgency, s.latest = nil, nil, s.ownUrgency(now), s.UpdatedAt
	}
	for _, s := range sessions {
		if !s.Relation.Succeeds() {
			continue
		}
		if before := sessions[s.ParentKey()]; before != nil && !before.status.State.Live() &&
			(before.successor == nil || before.successor.UpdatedAt.Before(s.UpdatedAt)) {
			before.successor = s
		}
	}
	for _, s := range sessions {
		if above := s.above(sessions); above != nil {
			above.children = append(above.children, s)
		} else {
			tops = append(tops, s)
		}
	}
	for _, top := range tops {
		for _, child := range top.children {
			if child.UpdatedAt.After(top.latest) {
				top.latest = child.UpdatedAt
			}
		}
	}
	slices.SortFunc(tops, byUrgency)
	return tops
}

// above returns the session that s is listed under. Lineage that runs in a circle has none.
func (s *listed) above(sessions map[event.SessionKey]*listed) *listed {
	step := func(s *listed) *listed {
		if !s.TopLevel() {
			return sessions[s.ParentKey()]
		}
		return s.successor
	}
	top := step(s)
	for hops, next := 0, top; next != nil; hops, next = hops+1, step(next) {
		if hops > len(sessions) {
			return nil
		}
		if s.TopLevel() { // all of a chain stands directly under its latest
			top = next
		}
	}
	return top
}

// byUrgency keeps running sessions in the order of their start, so that they do not jump about.
func byUrgency(a, b *listed) int {
	switch {
	case a.urgency != b.urgency:
		return b.urgency - a.urgency
	case a.urgency > 0 && !a.StartedAt.Equal(b.StartedAt):
		return b.StartedAt.Compare(a.StartedAt)
	case !a.latest.Equal(b.latest):
		return b.latest.Compare(a.latest)
	}
	return cmp.Or(cmp.Compare(a.Key.ID, b.Key.ID), cmp.Compare(a.Key.Agent, b.Key.Agent))
}

func (l *sessionList) flatten() {
	l.items = l.items[:0]
	words := strings.Fields(strings.ToLower(l.filter))
	for _, top := range l.tops {
		if top.matches(words) {
			l.add(top, "", "")
		}
	}
}

func (s *listed) matches(words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join([]string{s.Title, s.Cwd, s.Key.ID, string(s.Key.Agent), string(s.status.State)}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// add lists a tree. Unless the operator says, only a small one of a running session is unfolded,
// and of the others only what is at work.
func (l *sessionList) add(s *listed, branch, trunk string) {
	const small = 3
	shown := s.children
	open, said := l.unfolded[s.Key]
	if !open && len(shown) > 0 && (said || s.urgency == 0 || len(shown) > small) {
		shown = slices.DeleteFunc(slices.Clone(shown), func(child *listed) bool { return said || !child.status.State.Live() })
	}
	l.items = append(l.items, listItem{s, branch, len(s.children) - len(shown)})
	slices.SortFunc(shown, byUrgency)
	for i, child := range shown {
		if i < len(shown)-1 {
			l.add(child, trunk+"├ ", trunk+"│ ")
		} else {
			l.add(child, trunk+"└ ", trunk+"  ")
		}
	}
}

func (l *sessionList) index(key event.SessionKey) int {
	return slices.IndexFunc(l.items, func(item listItem) bool { return item.Key == key })
}

func (l *sessionList) arrange(m *model, area look.Rect) {
	l.roots(m)
	if i := l.scroll.cursor; i >= len(l.items) || l.items[i].Key != l.selected {
		if i = l.index(l.selected); i >= 0 {
			l.scroll.cursor = i
		}
	}
	l.scroll.fit(len(l.items), l.box(m, area.W).Room(area.H)/itemHeight(area.W))
}

func (l *sessionList) move(m *model, by int) {
	l.roots(m)
	if l.scroll.move(by, len(l.items)); len(l.items) > 0 && l.items[l.scroll.cursor].Key != l.selected {
		m.openSession(l.items[l.scroll.cursor].Key)
	}
}

func (l *sessionList) pageSize() int { return l.scroll.room }

func (m *model) unfoldSession(open func(listItem) bool) {
	if l := &m.list; len(l.items) > 0 {
		item := l.items[l.scroll.cursor]
		l.unfolded[item.Key] = open(item)
		l.flatten()
	}
}

func (m *model) filterSessions() {
	m.askLine("Filter sessions", "words of a title, folder, agent, state or id; nothing shows all", m.list.filter, m.setSessionFilter)
}

func (m *model) setSessionFilter(filter string) {
	m.list.filter, m.list.scroll.cursor = strings.TrimSpace(filter), 0
	m.list.flatten()
	if m.list.index(m.list.selected) < 0 {
		m.list.move(m, 0)
	}
}

// nextNeedy opens the next session that needs the operator.
func (m *model) nextNeedy() {
	needy := slices.DeleteFunc(slices.Clone(m.list.roots(m)), func(s *listed) bool { return !s.needsOperator(m.now) })
	if len(needy) == 0 {
		m.say("no agent needs you")
		return
	}
	next := slices.IndexFunc(needy, func(s *listed) bool { return s.Key == m.timeline.key }) + 1
	m.openSession(needy[next%len(needy)].Key)
	m.list.focused = false
}

// The activity sparkline covers the last half hour.
const activityBars, activitySpan = 10, 3 * time.Minute

// loadActivity reads the sparklines of the sessions that have any activity to show.
func (m *model) loadActivity() {
	const most = 100
	var keys []event.SessionKey
	for key, s := range m.catalog.sessions {
		if m.now.Sub(s.UpdatedAt) > activityBars*activitySpan {
			s.activity = nil
		} else if len(keys) < most {
			keys = append(keys, key)
		}
	}
	if now := m.now; len(keys) > 0 && !m.list.loading.busy() {
		loadInto(m, &m.list.loading, func(ctx context.Context) (counts [][]int, err error) {
			counts = make([][]int, len(keys))
			for i := 0; err == nil && i < len(keys); i++ {
				counts[i], err = m.app.Store.Events.Activity(ctx, keys[i], now, activitySpan, activityBars)
			}
			return counts, err
		}, func(counts [][]int) {
			for i, key := range keys {
				m.catalog.get(key).activity = counts[i]
			}
		})
	}
}

// scroller is a cursor in a list, and the part of the list that is shown.
type scroller struct{ cursor, top, room int }

func (s *scroller) move(by, count int) { s.cursor = look.Clamp(s.cursor+by, 0, count-1) }

// fit scrolls just enough to show the cursor.
func (s *scroller) fit(count, room int) {
	s.room = max(room, 1)
	s.move(0, count)
	s.top = look.Clamp(look.Clamp(s.top, s.cursor-s.room+1, s.cursor), 0, count-s.room)
}

// end returns the index after the last item shown.
func (s *scroller) end(count int) int { return min(s.top+s.room, count) }
