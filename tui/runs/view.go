package runs

import (
	"fmt"
	"slices"

	"reins/internal/human"
	"reins/internal/insight"
	"reins/internal/safetext"
	"reins/tui/look"
	"reins/tui/render"
)

func (p *page) Arrange(area look.Rect) {
	p.Items = nil
	if run := p.timeline.Run(); run != nil {
		for _, flag := range run.Flags() {
			p.Items = append(p.Items, item{flag: &flag})
		}
		for _, pin := range run.Pins {
			p.Items = append(p.Items, item{pin: &pin})
		}
		for _, step := range slices.Backward(run.Steps) {
			p.Items = append(p.Items, item{step: &step})
		}
	}
	p.FitBody(p.box(area.W), area)
}

func (p *page) box(width int) look.Box {
	t, run := p.env.Theme, p.timeline.Run()
	if run == nil {
		return look.Box{Title: t.Bold("Run")}
	}
	var passing []int
	for _, step := range run.Steps {
		if step.Review != nil && step.Review.Features.Total > 0 {
			passing = append(passing, step.Review.Features.Passing)
		}
	}
	cost, _ := p.timeline.Spend()
	box := look.Box{Title: t.Bold(fmt.Sprintf("Run %d", run.ID)) + t.Dim(" · until "+safetext.Line(run.Spec.Done)), Corner: cost,
		Head: []string{" " + p.timeline.RunLine(width-4), " " + safetext.Line(run.Reason)}}
	if len(passing) > 1 {
		box.Status = t.Dim("features ") + t.Accent(insight.Sparkline(passing[max(len(passing)-20, 0):]))
	}
	return box
}

func (p *page) View(area look.Rect) look.Box {
	box := p.box(area.W)
	box.Body = p.Rows(p.env.Theme, area.W-2, func(it item) []string { return []string{p.line(it, area.W-4)} })
	return box
}

func (p *page) line(it item, width int) string {
	const labelWidth = 14
	t := p.env.Theme
	switch {
	case it.pin != nil:
		return look.Fit(t.You("pinned"), labelWidth) + safetext.Line(it.pin.Text)
	case it.flag != nil:
		return look.Fit(t.Warn("▲ flagged"), labelWidth) + safetext.Line(it.flag.String())
	}
	step := it.step
	var outcome, features, took string
	switch {
	case step.EndedAt.IsZero():
		outcome = t.Good("● at work")
	case step.Verdict != nil:
		outcome = render.PassMark(t, step.Verdict.Pass) + " evaluator"
	case it.check() != nil:
		outcome = render.PassMark(t, it.check().Passed()) + " check " + it.check().Result()
	case step.Cut != "":
		outcome = t.Dim("cut short: " + string(step.Cut))
	}
	if step.Review != nil && step.Review.Features.Total > 0 {
		features = fmt.Sprintf("%d/%d", step.Review.Features.Passing, step.Review.Features.Total)
	}
	if !step.EndedAt.IsZero() {
		took = human.Duration(step.EndedAt.Sub(step.StartedAt))
	}
	cost := p.env.Prices.Cost(p.env.Catalog.Get(step.Session).Usage()).String()
	figures := t.Dim(look.Right(cost, 8) + look.Right(took, 7) + "  " + p.env.Moment(step.StartedAt))
	return look.Spread(look.Fit(render.StepName(*step), labelWidth)+outcome, features+figures, width)
}
