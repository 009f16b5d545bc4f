// Package runs is the page that lists the flagged changes, pins and steps of the run that the open
// session belongs to, and gives that run its orders.
package runs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"reins/actions/loop"
	"reins/actions/loop/ratchet"
	"reins/internal/event"
	"reins/store"
	"reins/tui/history"
	"reins/tui/ui"
)

// Timeline knows the open session's run.
type Timeline interface {
	Run() *loop.Run
	RunLine(width int) string
	Spend() (cost string, others []string)
}

// Service finds a folder's run, and changes a run.
type Service interface {
	In(ctx context.Context, dir string) (loop.Run, error)
	Pin(ctx context.Context, id int64, text string) (loop.Pin, error)
	Unpin(ctx context.Context, id, pin int64) error
	Accept(ctx context.Context, id int64, flagIDs ...string) ([]ratchet.Flag, error)
	Pause(ctx context.Context, id int64) (loop.Run, error)
	Continue(ctx context.Context, id int64) (loop.Run, error)
	Stop(ctx context.Context, id int64) (loop.Run, error)
}

type page struct {
	ui.List[item]
	env      *ui.Env
	timeline Timeline
	service  Service
}

// item has one of its fields set.
type item struct {
	pin  *loop.Pin
	flag *ratchet.Flag
	step *loop.Step
}

// New returns the page and its keys.
func New(env *ui.Env, timeline Timeline, service Service) ui.Feature {
	open := func() { (&page{env: env, timeline: timeline, service: service}).show() }
	const ended = "the run has ended; `reins run --resume` takes it up again"
	inRun := func(ui.Screen) bool { return timeline.Run() != nil }
	hasRun := func(p *page) bool { return inRun(p) }
	goesOn := func(p *page) bool { return inRun(p) && !timeline.Run().State.Ended() }
	onPin := func(p *page) bool { return p.item().pin != nil }
	onFlag := func(p *page) bool { return p.item().flag != nil }
	onCheck := func(p *page) bool { return p.item().check() != nil }
	return ui.Feature{Keys: append(ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane, "run", "L", "its run, or its folder's latest: iterations, checks and pins", open).HintWhen(inRun, 3, "run"),
	), ui.Group("In a run",
		ui.Bind("check_output", "c", "read the check's output", (*page).readCheck).When(onCheck).Else("select an iteration that was checked first").Hint(2, "output"),
		ui.Bind("pin", "p", "pin a steer for every later iteration", (*page).askPin).When(hasRun).Hint(3, "pin").Acting(),
		ui.Bind("remove", "X delete", "unpin it", (*page).unpin).When(onPin).Else("select a pinned steer first").Hint(2, "unpin").Acting(),
		ui.Bind("accept_change", "A", "accept a flagged change", (*page).accept).When(onFlag).Else("select a flagged change first").Hint(2, "accept").Acting(),
		ui.Bind("pause_run", "P", "pause the run, or have it carry on", (*page).togglePause).When(goesOn).Else(ended).Hint(4, "pause/go").Acting(),
		ui.Bind("stop_run", "S", "stop the run", (*page).stop).When(goesOn).Else(ended).Hint(5, "stop").Acting(),
	)...)}
}

// show opens the page. For a session outside any run, it first goes to the latest run of that session's folder.
func (p *page) show() {
	if p.timeline.Run() != nil {
		p.env.Show(p)
		return
	}
	from := p.env.Session().Session
	if from.Host != "" {
		p.env.Say("this session is on " + string(from.Host) + ", and a run is shown only on its own machine")
		return
	}
	ui.Try(p.env, &p.env.Preparing, func(ctx context.Context) (loop.Run, error) { return p.service.In(ctx, from.Cwd) },
		func(run loop.Run, err error) {
			switch latest := latestSession(run); {
			case from.Cwd == "", errors.Is(err, store.ErrNotFound), errors.Is(err, fs.ErrNotExist):
				p.env.Say("this session's folder has had no run; `reins run` starts one")
			case err != nil:
				p.env.Send(ui.Fail{Err: err})
			case latest.IsZero():
				p.env.Say(fmt.Sprintf("run %d of this folder has no session yet; `reins runs` shows it", run.ID))
			default:
				p.env.Send(ui.OpenSession{Session: latest})
				p.env.Show(p)
			}
		})
}

func latestSession(run loop.Run) event.SessionKey {
	for _, step := range slices.Backward(run.Steps) {
		if !step.Session.IsZero() {
			return step.Session
		}
	}
	return event.SessionKey{}
}

func (*page) Kind() ui.Kind { return ui.Page }

func (p *page) item() item {
	selected, _ := p.Selected()
	return selected
}

func (it item) check() *loop.Check {
	if it.step == nil || it.step.Review == nil {
		return nil
	}
	return it.step.Review.Check
}

func (p *page) Open() {
	if step := p.item().step; step != nil && !step.Session.IsZero() {
		p.env.Send(ui.Visit{Place: history.At(step.Session, step.AfterSeq)})
	}
}

func (p *page) readCheck() {
	check := p.item().check()
	p.env.Show(&ui.Pager{Env: p.env, Title: fmt.Sprintf("Check %d %s", check.Iteration, check.Result()), Build: ui.Verbatim(check.Output)})
}

// order does something to the open run, says so, and has the run read again.
func order[T any](p *page, said string, give func(ctx context.Context, id int64) (T, error)) {
	run := p.timeline.Run()
	if run == nil {
		return
	}
	ui.Load(p.env, nil, func(ctx context.Context) (T, error) { return give(ctx, run.ID) }, func(T) {
		p.env.Say(said)
		p.env.Send(ui.OversightChanged{})
	})
}

func (p *page) askPin() {
	p.env.AskLine("Pin a steer", "every later iteration is given it", "", func(text string) {
		if strings.TrimSpace(text) != "" {
			order(p, "pinned", func(ctx context.Context, id int64) (loop.Pin, error) { return p.service.Pin(ctx, id, text) })
		}
	})
}

func (p *page) unpin() {
	pin := p.item().pin.ID
	order(p, "unpinned", func(ctx context.Context, id int64) (struct{}, error) {
		return struct{}{}, p.service.Unpin(ctx, id, pin)
	})
}

func (p *page) accept() {
	flag := p.item().flag.ID
	order(p, "accepted", func(ctx context.Context, id int64) ([]ratchet.Flag, error) { return p.service.Accept(ctx, id, flag) })
}

func (p *page) togglePause() {
	if p.timeline.Run().State == loop.Running {
		order(p, "the run is paused", p.service.Pause)
	} else {
		order(p, "the run carries on", p.service.Continue)
	}
}

func (p *page) stop() {
	p.env.Show(p.env.Menu("Stop the run?", "Its agent is ended. `reins run --resume` takes it up again.",
		ui.Choice{Key: "y", Label: "stop", Run: func() { order(p, "the run has stopped", p.service.Stop) }}))
}
