package asks

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/tui/ui"
)

type page struct {
	ui.List[item]
	env      *ui.Env
	sources  Sources
	finished []item
	loading  ui.Slot
	answered map[identity]bool

	// shown is the item that the rest belongs to.
	shown identity
	// choices answer the questions before the one on the screen, of which these labels are ticked.
	choices  []agent.Choice
	ticked   []string
	text     ui.Scroll
	drawnFor drawing
}

func (*page) Kind() ui.Kind { return ui.Page }
func (*page) ShowsNotices() {}
func (p *page) Closed()     { p.loading.Cancel() }

func (p *page) current() item {
	it, _ := p.Selected()
	return it
}

// open returns the selected request, or the zero value if there is none that can be answered.
func (p *page) open() agent.Ask {
	if it := p.current(); !it.closed {
		return it.status.Ask
	}
	return agent.Ask{}
}

// question returns the one that is on the screen.
func (p *page) question() (agent.Question, bool) {
	if questions := p.open().Questions(); len(p.choices) < len(questions) {
		return questions[len(p.choices)], true
	}
	return agent.Question{}, false
}

// mayAllowAlways leaves it to the channel to refuse, where the agent's own options cannot be seen.
func (p *page) mayAllowAlways() bool {
	ask := p.open()
	return ask.Kind == agent.AskPermission && (ask.Always != "" || ask.Options == "")
}

// Type takes the number of an option.
func (p *page) Type(key tea.KeyMsg) {
	question, _ := p.question()
	number := optionNumber(key.String())
	switch {
	case number < 1:
		p.env.SayNoSuchKey(key)
		return
	case p.env.ReadOnly:
		p.env.Say("reins is read-only, so it sends no answer")
		return
	case number > len(question.Options):
		p.env.Say("there is no option " + key.String())
		return
	}
	label := question.Options[number-1].Label
	if !question.Multiple {
		p.choose(agent.Choice{Labels: []string{label}})
		return
	}
	p.ticked = slices.DeleteFunc(question.Labels(), func(other string) bool { return slices.Contains(p.ticked, other) == (other == label) })
}

func (p *page) choose(choice agent.Choice) {
	p.choices, p.ticked = append(p.choices, choice), nil
	if _, more := p.question(); !more {
		p.submit(actions.Request{Verb: event.VerbAnswer, Choices: p.choices})
	}
}

func (p *page) back() { p.choices, p.ticked = p.choices[:len(p.choices)-1], nil }

func (p *page) askOwnWords() {
	question, _ := p.question()
	p.askLine("Your answer", question.Text, func(text string) { p.choose(agent.Choice{Text: text}) })
}

func (p *page) askReason() {
	p.askLine("Deny, because", "The agent is told this, and goes on.", func(text string) { p.submit(actions.Request{Verb: event.VerbDeny, Text: text}) })
}

// askLine drops a line that was typed for a request which has closed meanwhile.
func (p *page) askLine(title, hint string, done func(string)) {
	meant := p.current().identity()
	p.env.AskLine(title, hint, "", func(text string) {
		if it := p.current(); it.closed || it.identity() != meant {
			p.env.Say("that request is no longer open")
		} else if strings.TrimSpace(text) != "" {
			done(text)
		}
	})
}

// submit answers the selected request by its id, and goes to the next item that has had no answer.
func (p *page) submit(request actions.Request) {
	it := p.current()
	request.Session, request.Ask = it.Key, it.status.Ask.ID
	p.answered[it.identity()], p.choices = true, nil
	waits := func(other item) bool { return !p.answered[other.identity()] && !other.closed }
	if next := slices.IndexFunc(p.Items[p.Cursor:], func(other item) bool { return waits(other) && other.blocked() }); next >= 0 {
		p.Cursor += next
	} else if first := slices.IndexFunc(p.Items, waits); first >= 0 {
		p.Cursor = first
	}
	p.env.Send(ui.Submit{Request: request})
}

func (p *page) openSession() {
	key := p.current().Key
	p.env.Close(p)
	p.env.Send(ui.OpenSession{Session: key})
	p.env.Send(ui.Focus{})
}

func (p *page) scroll(pages int) { p.text.Move(pages * max(p.text.Room-1, 1)) }
