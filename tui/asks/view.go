package asks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/store/query"
	"reins/tui/look"
	"reins/tui/render"
)

// drawing is all that the text depends on.
type drawing struct {
	ask             agent.Ask
	words, ticked   string
	question, width int
	closed          bool
}

func (p *page) Arrange(area look.Rect) {
	const mostRows = 5
	if p.current().identity() != p.shown {
		p.list() // drops a closed request that the cursor has left
		p.shown, p.choices, p.ticked, p.drawnFor = p.current().identity(), nil, nil, drawing{}
	}
	p.Fit(1, min(len(p.Items), max(area.H/4, 1), mostRows+area.H/16), 1)
	it := p.current()
	wanted := drawing{it.status.Ask, it.words, strings.Join(p.ticked, "\n"), len(p.choices), area.W - 4, it.closed}
	if wanted != p.drawnFor {
		if p.drawnFor.width == 0 || wanted.question != p.drawnFor.question {
			p.text.Top = 0
		}
		p.drawnFor, p.text.Lines = wanted, p.describe(it, wanted.width)
	}
	p.text.Room = look.Box{Head: make([]string, p.End()-p.Top)}.Room(area.H)
	p.text.Move(0)
}

func (p *page) View(area look.Rect) look.Box {
	t := p.env.Theme
	box := look.Box{Title: t.Bold("Needs you"), Corner: t.Dim(p.position()), Body: p.text.Shown(t, query.Query{})}
	box.Head = p.Rows(t, area.W-2, func(it item) []string { return []string{p.row(it, area.W-4)} })
	switch {
	case p.Empty() && !p.loading.Busy():
		box.Body = p.env.Notice(area.W, "No agent waits for you, and you have seen every finished turn.")
	case len(p.text.Lines) > p.text.Room:
		box.Status = t.Dim(fmt.Sprintf("lines %d–%d of %d", p.text.Top+1, p.text.End(), len(p.text.Lines)))
	}
	if it := p.current(); it.Cwd != "" {
		box.Hint = t.Dim(look.Join(":", string(it.Host), look.CutLeft(p.env.Path(it.Cwd), area.W/2)))
	}
	return box
}

// position counts the finished turns apart, since the top line does not count them as needing the operator.
func (p *page) position() string {
	waiting := slices.IndexFunc(p.Items, func(it item) bool { return it.reply > 0 })
	if waiting < 0 {
		return p.Position()
	}
	finished := len(p.Items) - waiting
	if p.Cursor >= waiting {
		return fmt.Sprintf("finished turn %d of %d", p.Cursor-waiting+1, finished)
	}
	return fmt.Sprintf("%d of %d, then %s", p.Cursor+1, waiting, human.Plural(finished, "finished turn"))
}

func (p *page) row(it item, width int) string {
	t, ask := p.env.Theme, it.status.Ask
	sign, what := t.Warn("▲"), string(ask.Kind)
	switch {
	case it.closed:
		sign, what = t.Dim("·"), "no longer open"
	case it.blocked() && p.answered[it.identity()]:
		sign, what = t.Dim("·"), "answer sent"
	case it.reply > 0:
		sign, what = t.Dim("○"), look.Join(" · ", "finished", it.verdict)
	case !it.blocked():
		sign, what = t.Warn("!"), string(it.status.State)
	case ask.Kind == agent.AskPermission || ask.Kind == agent.AskQuestion:
		what = safetext.Line(ask.Text)
	}
	// Where it runs matters more than which agent it is.
	aside := t.Dim(" · ") + cmp.Or(render.Host(t, it.Session), t.Dim(safetext.Line(string(it.Key.Agent))))
	name := look.Cut(render.Title(it.Session), min(width/3, width/3+10-look.Width(aside))) + aside
	return look.Fit(sign+" "+look.Fit(name, width/3+10)+" "+what, width-5) + t.Dim(look.Right(human.Age(p.env.Now.Sub(it.status.Since)), 5))
}

// describe lays out all of an item.
func (p *page) describe(it item, width int) []string {
	t, ask := p.env.Theme, it.status.Ask
	note := func(text string) []string { return look.Paint(t.Dim, look.Prose(text, width)) }
	if question, asked := p.question(); asked {
		return p.describeQuestion(question, width)
	}
	switch {
	case p.Empty():
		return nil
	case it.closed:
		return note("This request was answered elsewhere, or withdrawn. Move on with ↓ or ↑.")
	case it.reply > 0:
		return render.Markdown(t, it.words, width)
	case it.status.State == event.StateCrashed, it.status.State == event.StateLimited:
		return note(fmt.Sprintf("It is %s: %s. Press %s to open the session.", it.status.State, it.status.Why, p.env.KeyFor("open")))
	case ask.Kind == agent.AskPlan:
		return append([]string{t.Bold("Asks to carry out this plan"), ""}, render.Markdown(t, ask.Text, width)...)
	case !ask.Kind.Approvable():
		return slices.Concat(note(fmt.Sprintf("reins does not know this dialog, and sends it no key. Press %s and then %s to go to the agent's pane.",
			p.env.KeyFor("open"), p.env.KeyFor("attach"))), look.Verbatim(ask.Text, width))
	case ask.Kind == agent.AskTrust:
		return look.Prose(ask.Text, width)
	}
	lines := slices.Concat([]string{t.Bold(look.Join(" · ", "Asks for permission", safetext.Line(ask.Tool))), ""}, look.Verbatim(ask.Text, width))
	if ask.Always != "" {
		lines = slices.Concat(lines, []string{""}, note("A chooses: "+ask.Always))
	}
	return lines
}

func (p *page) describeQuestion(question agent.Question, width int) (lines []string) {
	t := p.env.Theme
	if count := len(p.open().Questions()); count > 1 {
		lines = append(lines, t.Dim(fmt.Sprintf("Question %d of %d", len(p.choices)+1, count)))
	}
	lines = append(append(lines, look.Paint(t.Bold, look.Prose(question.Text, width))...), "")
	for i, option := range question.Options {
		lead := "  " + t.Title(strconv.Itoa(i+1)) + "  "
		if slices.Contains(p.ticked, option.Label) {
			lead += "[x] "
		} else if question.Multiple {
			lead += "[ ] "
		}
		room := width - look.Width(lead)
		text := look.Prose(option.Label, room)
		if option.Description != "" {
			text = append(text, look.Paint(t.Dim, look.Prose(option.Description, room))...)
		}
		lines = append(lines, look.Hang(lead, look.Spaces(look.Width(lead)), text)...)
	}
	return lines
}
