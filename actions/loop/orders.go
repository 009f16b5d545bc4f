package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reins/actions"
	"reins/internal/event"
	"reins/store"
)

func (d *Driver) readOrders(ctx context.Context) error {
	orders, err := d.actions.Orders(ctx)
	if err != nil {
		return err
	}
	sessions := append(d.run.Sessions(), d.run.key())
	d.orders = slices.DeleteFunc(orders, func(o actions.Order) bool { return !slices.Contains(sessions, o.Session) })
	return d.loadAmendments(ctx, &d.run)
}

// halting returns CutStop or CutPause if the run's processes are asked to end.
func (d *Driver) halting() Cut {
	asked := func(verb event.Verb) bool {
		return slices.ContainsFunc(d.orders, func(o actions.Order) bool { return o.Verb == verb })
	}
	switch {
	case d.quit.Err() != nil || asked(event.VerbStop):
		return CutStop
	case asked(event.VerbInterrupt):
		return CutPause
	}
	return ""
}

// orderedCut returns why the operator or a guard needs the running agent ended, if they do.
func (d *Driver) orderedCut(ctx context.Context) (Cut, error) {
	if err := d.readOrders(ctx); err != nil || d.halting() != "" {
		return d.halting(), err
	}
	if err := d.deliverResumes(ctx); err != nil {
		return "", err
	}
	step, gentle := *d.step(), Cut("")
	if step.Role == RoleEvaluate {
		return "", nil // the other orders are for an agent that works
	}
	for _, order := range d.orders {
		switch timing := order.Request.Timing; {
		case slices.Contains(step.Orders, order.ID) || timing == actions.AfterTurn:
		case d.wantsAfresh(order):
			return CutAfresh, nil
		case order.Verb == event.VerbSteer && timing == actions.Now:
			return CutSteer, nil
		case !step.Heard || !d.resumable(step) || step.HandsOff:
		case d.wantsHandoff(order):
			gentle = CutHandoff
		case order.Verb == event.VerbSteer && gentle == "":
			gentle = CutSteer
		}
	}
	if gentle == "" {
		return "", nil
	}
	// These wait for the tools that are running.
	const atOnce = 16
	calls, err := d.logged(ctx, atOnce, event.KindToolCall)
	for _, call := range calls {
		if call.Outcome == nil {
			return "", err
		}
	}
	return gentle, err
}

// wantsHandoff reports whether an order is a reset for which the latest agent should write its progress down.
func (d *Driver) wantsHandoff(o actions.Order) bool {
	return o.Verb == event.VerbReset && o.Session == d.run.last().Session && !d.wantsAfresh(o)
}

// wantsAfresh reports whether an order drops the latest agent's context without asking it.
func (d *Driver) wantsAfresh(o actions.Order) bool {
	unasked := o.Request.Handoff != "" || o.Request.Source == actions.FromLog || d.run.Spec.Command != ""
	return o.Verb == event.VerbRestart || o.Verb == event.VerbReset && o.Session == d.run.last().Session && unasked
}

// steered reports whether words of the operator still wait for an agent that works.
func (d *Driver) steered() bool {
	return slices.ContainsFunc(d.orders, func(o actions.Order) bool {
		return o.Origin == event.OriginOperator && (o.Text != "" || o.Verb == event.VerbRestart)
	})
}

// heed stops, pauses or continues the run as it is asked to, in the order of asking. No process of it is running.
func (d *Driver) heed(ctx context.Context) error {
	if err := d.readOrders(ctx); err != nil {
		return err
	}
	if d.halting() == CutStop {
		return end(Stopped, "it was stopped%s; %s", d.askedBy(event.VerbStop), resumeRemedy)
	}
	if d.halting() == CutPause {
		return d.pause(ctx)
	}
	carryOn := false
	for _, order := range d.orders {
		// Only what the operator asks after a pause ends it, and a steer does not cut a usage limit short.
		carryOn = carryOn || order.Origin == event.OriginOperator && order.ID > d.run.PausedAfter &&
			(d.run.State == Paused || order.Verb == event.VerbResume)
	}
	if carryOn && d.run.State != Running {
		d.stale = true
		if err := d.become(ctx, Running, "the operator has it carry on"); err != nil {
			return err
		}
	}
	if d.run.State != Running {
		return nil
	}
	return d.deliverResumes(ctx)
}

// deliverResumes closes the resumes that have no prompt to wait for.
func (d *Driver) deliverResumes(ctx context.Context) error {
	return d.deliver(ctx, event.VerbResume, "the run carries on")
}

// deliver closes the orders of a verb that carry no text.
func (d *Driver) deliver(ctx context.Context, verb event.Verb, reason string) error {
	for _, order := range d.orders {
		if order.Verb == verb && order.Text == "" {
			if _, err := d.actions.Fulfil(ctx, order, actions.Report{Status: event.StatusDelivered, Reason: reason}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Driver) pause(ctx context.Context) error {
	for _, order := range d.orders {
		if order.Verb == event.VerbInterrupt {
			d.run.PausedAfter = order.ID
		}
	}
	reason := fmt.Sprintf("it was interrupted%s; a steer or `reins run --resume` carries it on", d.askedBy(event.VerbInterrupt))
	if err := d.become(ctx, Paused, reason); err != nil {
		return err
	}
	return d.deliver(ctx, event.VerbInterrupt, "the agent has ended, and the run is paused")
}

func (d *Driver) askedBy(verb event.Verb) string {
	for _, order := range d.orders {
		if order.Verb == verb && order.Origin != event.OriginOperator {
			return strings.TrimSuffix(fmt.Sprintf(" by a %s (%s)", order.Origin, order.Evidence), " ()")
		}
	}
	return ""
}

// takeOrders returns the orders that a step about to start carries out, once none of them can be withdrawn.
func (d *Driver) takeOrders(ctx context.Context, step *Step) ([]actions.Order, error) {
	var taken []actions.Order
	for _, order := range d.orders {
		if step.Role == RoleEvaluate || order.Session == d.run.key() || step.Resumed && order.Verb == event.VerbReset {
			continue
		}
		open, err := d.actions.Fulfil(ctx, order, actions.Report{Status: event.StatusSent, Reason: "it is in the prompt of " + step.title()})
		if err != nil {
			return nil, err
		}
		if !open {
			continue
		}
		if order.Verb == event.VerbRestart && strings.TrimSpace(order.Text) != "" {
			d.run.Spec.Task = order.Text
		}
		taken, step.Orders = append(taken, order), append(step.Orders, order.ID)
	}
	return taken, nil
}

// deliverOrders closes the orders of a step whose prompt has arrived.
func (d *Driver) deliverOrders(ctx context.Context) error {
	step := d.step()
	for _, order := range d.orders {
		if !slices.Contains(step.Orders, order.ID) {
			continue
		}
		report := actions.Report{Status: event.StatusDelivered, Reason: fmt.Sprintf("the agent of iteration %d has it in its prompt", step.Iteration)}
		sessions := d.run.Sessions()
		follows := len(sessions) > 1 && sessions[len(sessions)-2] == order.Session
		if follows && (order.Verb == event.VerbReset || order.Verb == event.VerbRestart) {
			report.Successor = step.Session.ID
		}
		if _, err := d.actions.Fulfil(ctx, order, report); err != nil {
			return err
		}
	}
	return nil
}

// withdrawStale cancels the pauses and stops that were left for an earlier driver, which would end the run again.
func (d *Driver) withdrawStale(ctx context.Context) error {
	stale, err := d.store.Journal.List(ctx, store.EntryFilter{Session: d.run.key(), Open: true})
	for _, entry := range stale {
		_, _ = d.actions.Cancel(ctx, entry.ID) // one that has ended meanwhile cannot be withdrawn
	}
	return err
}

func (d *Driver) closeOrders(ctx context.Context) error {
	if err := d.readOrders(ctx); err != nil {
		return err
	}
	for _, order := range d.orders {
		if _, err := d.actions.Fulfil(ctx, order, d.run.closing(order)); err != nil {
			return err
		}
	}
	return nil
}

// closing is the report on an order that is still open when the run ends.
func (r Run) closing(order actions.Order) actions.Report {
	if order.Verb == event.VerbStop || order.Verb == event.VerbInterrupt {
		return actions.Report{Status: event.StatusDelivered, Reason: "the agent and the run have ended"}
	}
	return actions.Report{Status: event.StatusFailed, Reason: fmt.Sprintf("the run ended first (%s)", r.State)}
}
