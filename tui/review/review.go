// Package review is the page on which the operator reads what a session changed, comments on its
// lines, and undoes it.
package review

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/tui/ui"
)

// Diffs tells what a session changed.
type Diffs interface {
	Diff(ctx context.Context, session event.Session, turn int) (checkpoint.Diff, error)
	Origin(ctx context.Context, diff checkpoint.Diff, file checkpoint.File, lines []string) (checkpoint.Origin, error)
}

// Checker says what an action would do.
type Checker interface {
	Check(context.Context, actions.Request) (actions.Plan, error)
}

type feature struct {
	env     *ui.Env
	diffs   Diffs
	checker Checker
	// comments outlive the page, until they are sent.
	comments map[event.SessionKey][]comment
}

type page struct {
	feature
	ui.List[row]
	session event.SessionKey
	// turn is 0 for the whole session.
	turn    int
	diff    checkpoint.Diff
	lines   []line
	problem error
	loading ui.Slot
	// width is what the rows were made for, and 0 when they must be made again.
	width int
}

// New returns the page and its keys.
func New(env *ui.Env, diffs Diffs, checker Checker) ui.Feature {
	f := feature{env, diffs, checker, map[event.SessionKey][]comment{}}
	hasLines := func(p *page) bool { return !p.Empty() }
	hasComments := func(p *page) bool { return len(p.comments[p.session]) > 0 }
	jump := func(by int, kinds ...lineKind) func(*page) { return func(p *page) { p.jump(by, kinds) } }
	return ui.Feature{Unsent: f.unsent, Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "review", "D", "review the diff of what it changed; comment, undo", f.open).Hint(7, "diff"),
	), ui.Group("In a review",
		ui.Bind("send_comments", "S", "send all comments as one steer", (*page).send).When(hasComments).Else("there is no comment to send yet").Hint(1, "send").Acting(),
		ui.Bind("comment", "c", "comment on the line, or change the comment", (*page).comment).When(hasLines).Hint(2, "comment").Acting(),
		ui.Bind("open", "enter", "go to the event that made the hunk", (*page).goToOrigin).When(hasLines).Hint(6, "event"),
		ui.Bind("next_file", "tab", "the next file", jump(1, heading)).Hint(3, "file"),
		ui.Bind("previous_file", "shift+tab", "the file before", jump(-1, heading)),
		ui.Bind("next_hunk", "]", "the next hunk", jump(1, hunk)),
		ui.Bind("previous_hunk", "[", "the hunk before", jump(-1, hunk)),
		ui.Bind("next_turn", "> .", "the next turn; after the last, the whole session", func(p *page) { p.stepTurn(1) }).Hint(4, "turn"),
		ui.Bind("previous_turn", "< ,", "the turn before", func(p *page) { p.stepTurn(-1) }),
		ui.Bind("undo", "u", "undo: put the files back to before this turn, or the last change", (*page).undo).Hint(5, "undo").Acting(),
	)...)}
}

func (f feature) open() {
	if f.env.RequireLog() {
		p := &page{feature: f, session: f.env.Open.Key()}
		f.env.Show(p)
		p.load()
	}
}

func (*page) Kind() ui.Kind { return ui.Page | ui.Steerable }
func (p *page) Closed()     { p.loading.Cancel() }

// Handle reads the diff again after a change, but not while the agent works: the lines would move under the cursor.
func (p *page) Handle(message ui.Message) {
	_, due := message.(ui.FiguresDue)
	states, _ := message.(ui.StatesChanged)
	if (due || states.Open) && !p.loading.Busy() && p.env.Catalog.Get(p.session).Status.State != event.StateWorking {
		p.load()
	}
}

func (p *page) load() {
	session, turn := p.env.Catalog.Get(p.session).Session, p.turn
	var lines []line
	ui.Try(p.env, &p.loading, func(ctx context.Context) (checkpoint.Diff, error) {
		diff, err := p.diffs.Diff(ctx, session, turn)
		lines = linesOf(diff)
		return diff, err
	}, func(diff checkpoint.Diff, err error) { p.diff, p.lines, p.problem, p.width = diff, lines, err, 0 })
}

func (p *page) stepTurn(by int) {
	stops := len(p.diff.Turns) + 1
	p.turn = (p.turn + by + stops) % stops
	p.diff.Files, p.diff.Notes, p.lines, p.Items, p.Cursor = nil, nil, nil, nil, 0
	p.load()
}

// jump goes to the next line of some kinds, and puts it at the top.
func (p *page) jump(by int, kinds []lineKind) {
	for i := p.Cursor + by; i >= 0 && i < len(p.Items); i += by {
		if r := p.Items[i]; r.starts && slices.Contains(kinds, p.lines[r.line].kind) {
			p.Cursor, p.Top = i, i
			return
		}
	}
}

func (p *page) goToOrigin() {
	selected, _ := p.Selected()
	diff, changed := p.diff, changedAround(p.lines, selected.line)
	file := diff.Files[p.lines[selected.line].file]
	ui.Load(p.env, &p.env.Preparing, func(ctx context.Context) (checkpoint.Origin, error) { return p.diffs.Origin(ctx, diff, file, changed) },
		func(origin checkpoint.Origin) {
			if origin.Seq == 0 {
				p.env.Say("no edit or command in the log can have made this change")
				return
			}
			p.env.Send(ui.VisitEvent{Session: origin.Session, Seq: origin.Seq})
			if !origin.Sure {
				p.env.Say("no call names this file; this is the last command that could have changed it")
			}
		})
}

func (p *page) undo() {
	request := p.env.Request(p.session, event.VerbUndo)
	if p.turn > 0 {
		request.To = strconv.Itoa(p.turn)
	}
	ui.Load(p.env, &p.env.Preparing, func(ctx context.Context) (actions.Plan, error) { return p.checker.Check(ctx, request) },
		func(plan actions.Plan) {
			var listed []string
			for _, detail := range plan.Details {
				listed = append(listed, safetext.Line(detail))
			}
			request.Shown = plan.Fingerprint
			p.env.Offer(p.env.Menu("Undo in "+p.env.Title(p.session)+"?", ui.Paragraphs(strings.Join(listed, "\n"), plan.Why),
				ui.Choice{Key: "y", Label: "undo, and tell the agent", Run: func() { p.env.Send(ui.Submit{Request: request}) }}))
		})
}
