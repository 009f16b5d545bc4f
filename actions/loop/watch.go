package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reins/internal/event"
	"reins/internal/lease"
	"reins/internal/price"
	"reins/store"
)

// watch follows the last step's agent to its end, whether this process started it or not.
func (d *Driver) watch(ctx context.Context) error {
	step := d.step()
	if err := d.link(ctx); err != nil {
		return err
	}
	for step.Cut == "" && d.run.agent().Running() {
		cut, err := d.look(ctx)
		if err != nil {
			return err
		}
		if cut == "" || !d.run.agent().Running() {
			if err := d.rest(ctx); err != nil {
				return err
			}
			continue
		}
		step.Cut = cut
		if err := d.record(ctx); err != nil {
			return err
		}
	}
	if err := d.haltAgent(ctx, d.run); err != nil {
		return err
	}
	if err := d.finish(ctx); err != nil {
		return err
	}
	_, err := d.budgeted(ctx) // a short step can end between two looks
	return err
}

// look returns why the running agent must end, if it must.
func (d *Driver) look(ctx context.Context) (Cut, error) {
	defer lease.Watchdog(ctx, hungAfter)()
	if err := d.listen(ctx); err != nil {
		return "", err
	}
	if d.countFeatures() {
		if err := d.record(ctx); err != nil {
			return "", err
		}
	}
	if cut, err := d.orderedCut(ctx); cut != "" || err != nil {
		return cut, err
	}
	if cut, err := d.pastLimit(ctx); cut != "" || err != nil {
		return cut, err
	}
	if err := d.warnOfBudget(ctx); err != nil {
		return "", err
	}
	const inARow = 10
	results, err := d.logged(ctx, inARow, event.KindToolResult)
	if len(results) == inARow && !slices.ContainsFunc(results, func(e store.Event) bool { return e.Tag != event.TagDenied }) {
		return CutDenials, err
	}
	return "", err
}

// pastLimit returns the limit that the running agent has passed, if any. It changes nothing.
func (d *Driver) pastLimit(ctx context.Context) (Cut, error) {
	if limit := d.run.Spec.IterationTimeout; limit > 0 && d.store.Clock().Since(d.step().StartedAt) > limit {
		return CutTimeout, nil
	}
	if d.run.Spec.Budget == 0 {
		return "", nil
	}
	spend, err := d.Spend(ctx, d.run)
	if d.run.affordable(spend) != nil {
		return CutBudget, err
	}
	return "", err
}

func (d *Driver) warnOfBudget(ctx context.Context) error {
	const warnAt = 0.8
	budget := d.run.Spec.Budget
	if budget == 0 {
		return nil
	}
	spend, err := d.budgeted(ctx)
	if err != nil || d.run.Warned == budget || spend.USD < warnAt*budget {
		return err
	}
	d.run.Warned = budget
	if err := d.record(ctx); err != nil {
		return err
	}
	return d.tell(ctx, fmt.Sprintf("%s of the budget of %s is spent", spend, price.Cost{USD: budget}), "")
}

// budgeted returns what counts against the budget, and tells once of each model that it has to estimate.
func (d *Driver) budgeted(ctx context.Context) (price.Cost, error) {
	if d.run.Spec.Budget == 0 {
		return price.Cost{}, nil
	}
	spend, err := d.Spend(ctx, d.run)
	for _, model := range spend.Unpriced {
		if !slices.Contains(d.run.Estimated, model) {
			d.run.Estimated = append(d.run.Estimated, model)
			err = errors.Join(err, d.record(ctx), d.tell(ctx, price.EstimateNotice(model), ""))
		}
	}
	return spend.ForBudget(), err
}

// logged returns the last events of some kinds in the step's part of its session; 0 is all.
func (d *Driver) logged(ctx context.Context, last int, kinds ...event.Kind) ([]store.Event, error) {
	step := d.step()
	if step.Session.IsZero() || d.run.Spec.Command != "" {
		return nil, nil
	}
	events, err := d.store.Events.List(ctx, step.Session, store.EventFilter{From: step.AfterSeq + 1, Kinds: kinds, Limit: last, Last: last > 0})
	return events, unlessNotFound(err)
}

// listen looks for proof that the step's prompt arrived, which also tells its session where only
// the agent knew that.
func (d *Driver) listen(ctx context.Context) (err error) {
	step := d.step()
	if !step.Heard {
		if d.run.Spec.Command != "" {
			step.Heard = d.run.agent().Began()
		} else {
			step.Heard, err = d.findPrompt(ctx)
		}
		if !step.Heard {
			return err
		}
		if err := d.record(ctx); err != nil {
			return err
		}
		if err := d.link(ctx); err != nil {
			return err
		}
	}
	return d.deliverOrders(ctx)
}

func (d *Driver) findPrompt(ctx context.Context) (bool, error) {
	const recent = 50
	step := d.step()
	candidates := []event.Session{{Key: step.Session}}
	if step.Session.IsZero() {
		sessions, err := d.store.Sessions.List(ctx, store.SessionFilter{Own: true, Agent: d.run.Spec.Agent, Limit: recent})
		if err != nil {
			return false, err
		}
		candidates = slices.DeleteFunc(sessions, func(s event.Session) bool {
			return !s.TopLevel() || s.StartedAt.Before(step.StartedAt.Add(-time.Minute))
		})
	}
	for _, session := range candidates {
		seq, err := d.actions.FindMark(ctx, session.Key, step.AfterSeq, step.Process.Token)
		err = unlessNotFound(err)
		if err != nil {
			return false, err
		}
		if seq > 0 {
			step.Session = session.Key
			return true, nil
		}
	}
	return false, nil
}

// link makes the step's session follow the last one that has a log, so that all read as one history.
func (d *Driver) link(ctx context.Context) error {
	step := d.step()
	for _, earlier := range slices.Backward(d.run.Steps) {
		if !step.Session.IsZero() && earlier.Heard && earlier.Session != step.Session {
			return d.store.Sessions.Link(ctx, step.Session, earlier.Session.ID, event.RelationContinuation)
		}
	}
	return nil
}
