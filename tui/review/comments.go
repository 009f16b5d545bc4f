package review

import (
	"fmt"
	"slices"
	"strings"

	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/ui"
)

// comment is the operator's remark on a line.
type comment struct {
	place
	remark string
}

// place names a line in any diff that has it.
type place struct {
	path   string
	kind   lineKind
	number int
	text   string
}

func (p *page) placeOf(l line) place {
	return place{p.diff.Files[l.file].Path, l.kind, l.number, l.text}
}

func (at place) String() string {
	switch path := safetext.Line(at.path); {
	case at.number == 0:
		return path
	case at.kind == removed:
		return fmt.Sprintf("%s:%d (removed)", path, at.number)
	default:
		return fmt.Sprintf("%s:%d", path, at.number)
	}
}

// quote returns the code at the place as a line of its own, or nothing.
func (at place) quote() string {
	if code := safetext.Line(at.text); code != "" && at.kind != hunk {
		return fmt.Sprintf("> %.200s\n", code)
	}
	return ""
}

func (p *page) remarkAt(at place) string {
	if i := slices.IndexFunc(p.comments[p.session], func(c comment) bool { return c.place == at }); i >= 0 {
		return p.comments[p.session][i].remark
	}
	return ""
}

func (p *page) comment() {
	selected, _ := p.Selected()
	at := p.placeOf(p.lines[selected.line])
	// The dialog may cover the line, so it quotes it.
	p.env.AskLine("Comment on "+at.String(), at.quote()+p.env.KeyFor("send_comments")+" sends all comments as one steer. An empty one is removed.", p.remarkAt(at), func(remark string) {
		comments := slices.DeleteFunc(p.comments[p.session], func(c comment) bool { return c.place == at })
		if strings.TrimSpace(remark) != "" {
			comments = append(comments, comment{at, strings.TrimSpace(remark)})
		}
		p.comments[p.session], p.width = comments, 0
	})
}

// send hands the comments to the composer, which keeps them as a draft until they have gone.
func (p *page) send() {
	text := "My comments on your changes:\n"
	for _, c := range p.comments[p.session] {
		text += "\n" + c.String() + ": " + c.remark + "\n" + c.quote()
	}
	text += "\nPlease see to each." // or the steer's mark would stand in the last quote, as if it were code
	delete(p.comments, p.session)
	p.width = 0
	p.env.Send(ui.Steer{Session: p.session, Text: text})
}

func (f feature) unsent() (what []string) {
	for session, comments := range f.comments {
		if len(comments) > 0 {
			what = append(what, human.Plural(len(comments), "comment")+" on "+f.env.Title(session))
		}
	}
	return what
}
