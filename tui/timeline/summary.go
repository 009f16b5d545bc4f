package timeline

import (
	"context"
	"slices"
	"time"

	"reins/actions/guard"
	"reins/actions/loop"
	"reins/internal/event"
	"reins/internal/price"
	"reins/tui/history"
	"reins/tui/render"
	"reins/tui/ui"
)

// summary is what is known of the open chain as a whole.
type summary struct {
	history.Totals
	meters []guard.Meter
	// run is set if a run started the chain's latest session.
	run      *loop.Run
	runState loop.State
	runCost  price.Cost
}

// Run returns the run that started the open session, or nil.
func (p *Pane) Run() *loop.Run { return p.summary.run }

func (p *Pane) loadSummary() {
	if !p.loaded || p.summarising.Postpone(p.loadSummary) {
		return
	}
	key, chain, old, sources := p.key, p.window.Chain, p.summary.Totals, p.sources
	ui.Load(p.env, &p.summarising, func(ctx context.Context) (s summary, err error) {
		s.Totals, err = sources.History.Summarise(ctx, chain, old)
		if head := chain[len(chain)-1]; err == nil && head.LastSeq > 0 && head.Host == "" { // drawing a session never waits for its machine
			err = s.readOversight(ctx, sources, head.Key)
		}
		return s, err
	}, func(s summary) {
		if key == p.key {
			p.summary = s
		}
	})
}

// readOversight reads the guard and the run that a session is under.
func (s *summary) readOversight(ctx context.Context, sources Sources, key event.SessionKey) error {
	rules, err := sources.Guards.Get(ctx, key)
	if err != nil {
		return err
	}
	s.meters = rules.Meters
	run, found, err := sources.Runs.Of(ctx, key)
	if err != nil || !found {
		return err
	}
	s.run, s.runState = &run, run.Standing()
	s.runCost, err = sources.Runs.Spend(ctx, run)
	return err
}

// stepAt names the run's step that begins at a row, if one does.
func (s summary) stepAt(row history.Row) string {
	if s.run != nil && row.Start != nil {
		if i := slices.IndexFunc(s.run.Steps, func(step loop.Step) bool { return step.Session == row.Session }); i >= 0 {
			return render.StepName(s.run.Steps[i])
		}
	}
	return ""
}

// Span returns how long the open chain has gone on, or zero if that is not known yet.
func (p *Pane) Span() time.Duration {
	began := p.summary.Began
	if chain := p.window.Chain; began.IsZero() && len(chain) > 0 && chain[0].LastSeq > 0 {
		began = chain[0].StartedAt
	}
	if began.IsZero() {
		return 0
	}
	return p.env.Session().UpdatedAt.Sub(began)
}
