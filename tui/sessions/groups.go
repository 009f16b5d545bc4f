package sessions

import (
	"cmp"
	"fmt"
	"slices"

	"reins/internal/event"
	"reins/internal/human"
	"reins/tui/catalog"
	"reins/tui/look"
)

// newestOfGroup is how many sessions a group shows at first, so that a busy repository does not bury the others.
const newestOfGroup = 8

// folder is a path on some machine.
type folder struct {
	host event.Host
	path string
}

// group is the sessions of one repository that have ended, the newest first.
type group struct {
	folder folder
	tops   []*catalog.Session
	// folds says that it may show only its newest, and shown how many it does show.
	folds bool
	shown int
}

// byRepository groups sessions, and orders the groups as their first sessions were.
func byRepository(tops []*catalog.Session) (groups []*group) {
	byFolder := map[folder]*group{}
	for _, top := range tops {
		folder := folder{top.Host, top.RepositoryOrCwd()}
		if byFolder[folder] == nil {
			byFolder[folder] = &group{folder: folder}
			groups = append(groups, byFolder[folder])
		}
		byFolder[folder].tops = append(byFolder[folder].tops, top)
	}
	return groups
}

// addGroups lists the sessions that have ended. A filter shows all that match, and the open session is never folded away.
func (p *Pane) addGroups(ended []*catalog.Session) {
	groups, chosen := byRepository(ended), p.sources.Chosen()
	isChosen := func(s *catalog.Session) bool { return s.Key == chosen }
	for _, g := range groups {
		g.folds = len(groups) > 1 && p.filter == "" && len(g.tops) > newestOfGroup
		start := len(p.Items)
		p.Items = append(p.Items, item{Session: g.tops[0], heading: true})
		for i, top := range g.tops {
			if i < newestOfGroup || !g.folds || p.wholeGroups[g.folder] || isChosen(top) || slices.ContainsFunc(top.Children, isChosen) {
				g.shown++
				p.add(top, "", "")
			}
		}
		for i := start; i < len(p.Items); i++ {
			p.Items[i].group = g
		}
	}
}

func (p *Pane) inLongGroup() bool {
	it, ok := p.Selected()
	return ok && it.group != nil && it.group.folds
}

func (p *Pane) toggleGroup() {
	it, _ := p.Selected()
	p.wholeGroups[it.group.folder] = !p.wholeGroups[it.group.folder]
	p.loadAll()
	p.flatten()
}

// jumpToGroup moves to the first session of the next group, or with -1 of the one before.
func (p *Pane) jumpToGroup(direction int) {
	for i := p.Cursor + direction; i > 0 && i < len(p.Items); i += direction {
		if p.Items[i-1].heading {
			p.Move(i - p.Cursor)
			return
		}
	}
	if direction < 0 {
		p.Move(-p.Cursor)
	}
}

// leaveHeading moves the cursor off a heading, which cannot be selected.
func (p *Pane) leaveHeading(upwards bool) {
	switch it, _ := p.Selected(); {
	case it.heading && upwards && p.Cursor > 0:
		p.Cursor--
	case it.heading:
		p.Cursor++
	}
}

// position is such as "3 of 12", without the headings.
func (p *Pane) position() string {
	var at, all int
	for i, it := range p.Items {
		if !it.heading {
			all++
		}
		if i == p.Cursor {
			at = all
		}
	}
	if all == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d%s", at, all, p.reach.sign())
}

func (p *Pane) headingLines(g *group, paneWidth int) []string {
	t, width := p.env.Theme, paneWidth-4
	count := human.Plural(len(g.tops), "session")
	if g.shown < len(g.tops) {
		count = fmt.Sprintf("%d of %d%s", g.shown, len(g.tops), p.reach.sign())
	}
	name := look.CutLeft(cmp.Or(p.env.Folder(g.folder.host, g.folder.path), "no folder"), width-look.Width(count)-3)
	line := t.Accent(name) + " " + t.Border(look.Repeat("─", width-look.Width(name)-look.Width(count)-2)) + " " + t.Dim(count)
	return append(make([]string, itemHeight(paneWidth)-1), line)
}
