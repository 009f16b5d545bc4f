package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reins/actions/loop"
	"reins/actions/loop/ratchet"
	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/safetext"
	"reins/tui/history"
	"reins/tui/look"
	"reins/tui/render"
)

// runPage lists the pins, flagged changes and steps of the run that the open session belongs to.
type runPage struct {
	items  []runItem
	scroll scroller
}

// runItem has one of its fields set.
type runItem struct {
	pin  *loop.Pin
	flag *ratchet.Flag
	step *loop.Step
}

func (m *model) inRun() bool { return m.timeline.summary.run != nil }

func (m *model) runGoesOn() bool { return m.inRun() && !m.timeline.summary.run.State.Ended() }

func (m *model) openRun() { m.push(&runPage{}) }

func (*runPage) scope() scope            { return inRun }
func (p *runPage) pageSize() int         { return p.scroll.room }
func (p *runPage) move(_ *model, by int) { p.scroll.move(by, len(p.items)) }

func (p *runPage) click(m *model, _, y int) {
	clickItem(m, p, &p.scroll, y-p.box(m, m.width).BodyTop(), len(p.items))
}

func (p *runPage) arrange(m *model, area look.Rect) {
	p.items = nil
	if run := m.timeline.summary.run; run != nil {
		for _, flag := range run.Flags() {
			p.items = append(p.items, runItem{flag: &flag})
		}
		for _, pin := range run.Pins {
			p.items = append(p.items, runItem{pin: &pin})
		}
		for _, step := range slices.Backward(run.Steps) {
			p.items = append(p.items, runItem{step: &step})
		}
	}
	p.scroll.fit(len(p.items), p.box(m, area.W).Room(area.H))
}

func (m *model) selectedRunItem() runItem {
	if p, ok := m.topPage().(*runPage); ok && len(p.items) > 0 {
		return p.items[p.scroll.cursor]
	}
	return runItem{}
}

func (p *runPage) open(m *model) {
	if step := m.selectedRunItem().step; step != nil && !step.Session.IsZero() {
		m.visit(history.At(step.Session, step.AfterSeq), false)
	}
}

func (m *model) onCheck() bool {
	step := m.selectedRunItem().step
	return step != nil && step.Review != nil && step.Review.Check != nil
}

func (m *model) readCheck() {
	check := *m.selectedRunItem().step.Review.Check
	m.push(&pager{in: inText, title: fmt.Sprintf("Check %d %s", check.Iteration, check.Result()),
		build: func(_ context.Context, page render.Page) (document, error) {
			return document{lines: look.Verbatim(check.Output, page.Width)}, nil
		}})
}

// tellRun does something to the open run, and then reads it again.
func (m *model) tellRun(said string, tell func(ctx context.Context, id int64) error) {
	id := m.timeline.summary.run.ID
	m.perform(func(ctx context.Context) error { return tell(ctx, id) }, func() {
		m.say(said)
		m.loadSummary()
	})
}

func (m *model) askPin() {
	m.askLine("Pin a steer", "every later iteration is given it", "", func(text string) {
		if strings.TrimSpace(text) != "" && m.inRun() {
			m.tellRun("pinned", func(ctx context.Context, id int64) error {
				_, err := m.app.Runs.Pin(ctx, id, text)
				return err
			})
		}
	})
}

func (m *model) unpin() {
	pin := m.selectedRunItem().pin.ID
	m.tellRun("unpinned", func(ctx context.Context, id int64) error { return m.app.Runs.Unpin(ctx, id, pin) })
}

func (m *model) acceptFlag() {
	flag := m.selectedRunItem().flag.ID
	m.tellRun("accepted", func(ctx context.Context, id int64) error {
		_, err := m.app.Runs.Accept(ctx, id, flag)
		return err
	})
}

func (m *model) moveRun(said string, move func(context.Context, int64) (loop.Run, error)) {
	m.tellRun(said, func(ctx context.Context, id int64) error {
		_, err := move(ctx, id)
		return err
	})
}

func (m *model) pauseRun() {
	if m.timeline.summary.run.State == loop.Running {
		m.moveRun("the run is paused", m.app.Runs.Pause)
	} else {
		m.moveRun("the run carries on", m.app.Runs.Continue)
	}
}

func (m *model) stopRun() {
	m.dialog = &menu{title: "Stop the run?", text: "Its agent is ended. `reins run --resume` takes it up again.",
		choices: []choice{{"y", "stop", func() { m.moveRun("the run has stopped", m.app.Runs.Stop) }}}}
}

// runLine says how the open run stands: its state, iteration, features and checks.
func (m *model) runLine(width int) string {
	const mostChecks = 12
	t, s := m.theme, m.timeline.summary
	ink := map[loop.State]look.Ink{loop.Running: t.Good, loop.Done: t.Good}[s.runState]
	if ink == nil {
		ink = t.Warn
	}
	state := string(s.runState)
	if s.runState == loop.OutOfBudget || s.runState == loop.OutOfIterations {
		state = "out of " + state
	}
	iteration := fmt.Sprintf("%s %d", t.Dim("iteration"), s.run.Iteration())
	if s.run.Spec.MaxIterations > 0 {
		iteration += fmt.Sprintf("/%d", s.run.Spec.MaxIterations)
	}
	var features, checks, flagged, pinned string
	if count := s.run.Features; count.Total > 0 {
		features = fmt.Sprintf("%s %d/%d", t.Dim("features"), count.Passing, count.Total)
	}
	all := s.run.Checks()
	for _, check := range all[max(len(all)-mostChecks, 0):] {
		checks += passMark(t, check.Passed())
	}
	if checks != "" {
		checks = t.Dim("checks ") + checks
	}
	if n := len(s.run.Flags()); n > 0 {
		flagged = t.Warn(fmt.Sprintf("%d flagged", n))
	}
	if n := len(s.run.Pins); n > 0 {
		pinned = t.Dim(fmt.Sprintf("%d pinned", n))
	}
	return look.JoinWithin(width, "   ", t.Dim("run ")+ink(state), iteration, features, flagged, checks, pinned)
}

func passMark(t *look.Theme, passed bool) string {
	if passed {
		return t.Good("✓")
	}
	return t.Bad("✗")
}

func (p *runPage) box(m *model, width int) look.Box {
	t, run := m.theme, m.timeline.summary.run
	if run == nil {
		return look.Box{Title: t.Bold("Run")}
	}
	var passing []int
	for _, step := range run.Steps {
		if step.Review != nil && step.Review.Features.Total > 0 {
			passing = append(passing, step.Review.Features.Passing)
		}
	}
	cost, _ := m.spend()
	box := look.Box{Title: t.Bold(fmt.Sprintf("Run %d", run.ID)) + t.Dim(" · until "+safetext.Line(run.Spec.Done)), Corner: cost,
		Head: []string{" " + m.runLine(width-4), " " + safetext.Line(run.Reason)}}
	if len(passing) > 1 {
		box.Status = t.Dim("features ") + t.Accent(insight.Sparkline(passing[max(len(passing)-20, 0):]))
	}
	return box
}

func (p *runPage) view(m *model, area look.Rect) []string {
	box := p.box(m, area.W)
	for i := p.scroll.top; i < p.scroll.end(len(p.items)); i++ {
		box.Body = append(box.Body, m.theme.Row(p.items[i].text(m, area.W-4), area.W-2, i == p.scroll.cursor))
	}
	return m.theme.Draw(box, area.W, area.H)
}

func (item runItem) text(m *model, width int) string {
	const labelWidth = 14
	t := m.theme
	switch {
	case item.pin != nil:
		return look.Fit(t.You("pinned"), labelWidth) + safetext.Line(item.pin.Text)
	case item.flag != nil:
		return look.Fit(t.Warn("▲ flagged"), labelWidth) + safetext.Line(item.flag.String())
	}
	step := item.step
	var outcome, features, took string
	switch {
	case step.EndedAt.IsZero():
		outcome = t.Good("● at work")
	case step.Verdict != nil:
		outcome = passMark(t, step.Verdict.Pass) + " evaluator"
	case step.Review != nil && step.Review.Check != nil:
		outcome = passMark(t, step.Review.Check.Passed()) + " check " + step.Review.Check.Result()
	case step.Cut != "":
		outcome = t.Dim("cut short: " + string(step.Cut))
	}
	if step.Review != nil && step.Review.Features.Total > 0 {
		features = fmt.Sprintf("%d/%d", step.Review.Features.Passing, step.Review.Features.Total)
	}
	if !step.EndedAt.IsZero() {
		took = human.Duration(step.EndedAt.Sub(step.StartedAt))
	}
	cost := m.app.Prices.Cost(m.catalog.get(step.Session).Usage).String()
	return look.Spread(look.Fit(stepName(*step), labelWidth)+outcome, features+t.Dim(look.Right(cost, 8)+look.Right(took, 7)+"  "+m.moment(step.StartedAt)), width)
}

func stepName(step loop.Step) string {
	switch step.Role {
	case loop.RoleInit:
		return "set-up"
	case loop.RoleEvaluate:
		return fmt.Sprintf("evaluation %d", step.Iteration)
	}
	return fmt.Sprintf("iteration %d", step.Iteration)
}

// stepAt names the run's step that begins at a row, if one does.
func (s summary) stepAt(row history.Row) string {
	if s.run != nil && row.Start != nil {
		if i := slices.IndexFunc(s.run.Steps, func(step loop.Step) bool { return step.Session == row.Session }); i >= 0 {
			return stepName(s.run.Steps[i])
		}
	}
	return ""
}
