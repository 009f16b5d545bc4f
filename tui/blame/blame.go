// Package blame is the page that lists the changes to a file, each with the prompt behind it.
package blame

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"reins/internal/blame"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/ui"
)

// Reader finds a file's changes, and the file that a session last edited up to an event.
type Reader interface {
	Changes(ctx context.Context, target string, limit int) ([]blame.Change, error)
	Edits(context.Context, store.FileEdit) ([]event.Edit, error)
	LastEdited(ctx context.Context, key event.SessionKey, upTo int) (string, error)
}

// Timeline is where an event is selected.
type Timeline interface{ Row() (history.Row, bool) }

const mostChanges = 500

type page struct {
	ui.List[blame.Change]
	env     *ui.Env
	reader  Reader
	input   ui.Input
	problem error
	// edits are those of the selected change.
	edits            []event.Edit
	finding, reading ui.Slot
}

// New returns the page and its keys.
func New(env *ui.Env, reader Reader, timeline Timeline) ui.Feature {
	hasChanges := func(p *page) bool { return !p.Empty() }
	return ui.Feature{Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "blame", "B", "blame: who changed a file, and why", func() { open(env, reader, timeline) }),
	), ui.Group(ui.GroupInView,
		ui.Bind("blame_change", "enter", "blame: go to the change", (*page).toChange).When(hasChanges).Hint(1, "change"),
		ui.Bind("blame_prompt", "tab", "blame: go to the prompt", (*page).toPrompt).When(hasChanges).Hint(2, "prompt"),
		ui.Bind("blame_close", "esc", "blame: close", func(p *page) { env.Close(p) }).Hint(0, "back"),
	)...)}
}

// open starts with the file of the selected edit, or of the last one before the selection.
func open(env *ui.Env, reader Reader, timeline Timeline) {
	p := &page{env: env, reader: reader, input: env.NewInput("")}
	env.Show(p)
	place := history.End(env.Open.Key())
	if row, ok := timeline.Row(); ok {
		place = row.Place
	}
	ui.Load(env, &p.finding, func(ctx context.Context) (string, error) { return reader.LastEdited(ctx, place.Session, place.Seq) },
		func(path string) {
			p.input.Set(env.Path(path))
			p.find()
		})
}

func (*page) Kind() ui.Kind { return ui.TypingPage }

func (p *page) Closed() {
	p.finding.Cancel()
	p.reading.Cancel()
}

func (p *page) Type(key tea.KeyMsg) {
	before := p.input.Value()
	p.input.Type(key)
	if p.input.Value() != before {
		p.find()
	}
}

func (p *page) find() {
	target := strings.TrimSpace(p.input.Value())
	ui.Try(p.env, &p.finding, func(ctx context.Context) ([]blame.Change, error) { return p.reader.Changes(ctx, target, mostChanges) },
		func(changes []blame.Change, err error) {
			p.Items, p.Cursor, p.problem = changes, 0, err
			p.read()
		})
}

func (p *page) read() {
	p.edits = nil
	if change, ok := p.Selected(); ok {
		ui.Load(p.env, &p.reading, func(ctx context.Context) ([]event.Edit, error) { return p.reader.Edits(ctx, change.Edit) },
			func(edits []event.Edit) { p.edits = edits })
	}
}

func (p *page) Move(by int) {
	p.List.Move(by)
	p.read()
}

func (p *page) Click(x, y int) (wasSelected bool) {
	defer p.read()
	return p.List.Click(x, y)
}

func (p *page) toChange() {
	change, _ := p.Selected()
	p.env.Send(ui.VisitEvent{Session: change.Edit.Session, Seq: change.Seq})
}

func (p *page) toPrompt() {
	if change, _ := p.Selected(); change.PromptSeq > 0 {
		p.env.Send(ui.VisitEvent{Session: event.SessionKey{Agent: change.Agent, ID: change.PromptSession}, Seq: change.PromptSeq})
	} else {
		p.env.Say("the archive has no prompt for this change")
	}
}

func (p *page) Arrange(area look.Rect) {
	p.input.Fit(area.W - 10)
	p.Fit(2, min(len(p.Items), area.H/3), 1)
}

func (p *page) View(area look.Rect) look.Box {
	t := p.env.Theme
	box := look.Box{Title: t.Bold("Blame"), Corner: t.Dim(p.Position()), Head: []string{" " + t.Accent("file ") + p.input.View()}}
	change, found := p.Selected()
	switch {
	case found:
		drawing := p.env.Page(change.Edit.Session, area.W-4)
		box.Head = append(box.Head, p.Rows(t, area.W-2, func(c blame.Change) []string {
			facts := t.Dim(look.Fit(p.env.Moment(c.Time), 13)) + look.Fit(drawing.LineCounts(c.Added, c.Removed), 10)
			return []string{look.Cut(facts+safetext.Line(c.Prompt[:min(len(c.Prompt), 4*area.W)]), area.W-4)}
		})...)
		box.Body = p.preview(change, area.W-4)
	case strings.TrimSpace(p.input.Value()) == "":
		box.Body = p.env.Notice(area.W, "Type a file's path, or the end of it. Add :LINE to follow one line.")
	case p.problem != nil:
		box.Body = p.env.Notice(area.W, "✗ "+p.problem.Error())
	case !p.finding.Busy():
		box.Body = p.env.Notice(area.W, "No agent's edit tool has changed it.")
	}
	return box
}

// preview shows a change's session, the start of its prompt, and the start of its diff.
func (p *page) preview(change blame.Change, width int) []string {
	const promptBytes, promptLines, diffBytes = 1000, 3, 6000
	drawing := p.env.Page(change.Edit.Session, width)
	drawing.Inline = true
	prompt := look.Prose(safetext.Line(change.Prompt[:min(len(change.Prompt), promptBytes)]), width-2)
	where := p.env.Title(change.Edit.Session) + " · " + string(change.Agent) + " · "
	return look.Indent(" ", slices.Concat(
		[]string{drawing.Dim(where + look.CutLeft(p.env.Path(change.Path), max(width-look.Width(where), 10)))},
		look.Hang(drawing.Accent("› "), "  ", prompt[:min(len(prompt), promptLines)]),
		drawing.Edits(history.Content{Body: event.Body{Edits: p.edits}}.Head(diffBytes).Edits)))
}
