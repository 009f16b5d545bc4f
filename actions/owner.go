package actions

import (
	"context"
	"errors"

	"reins/internal/event"
	"reins/store"
)

// ChannelRun carries the actions that a session's Owner takes on.
const ChannelRun event.Channel = "run"

// Owner starts and ends the processes of some sessions, as a run does. An action that would do
// either is left to it, as an Order.
type Owner interface {
	// Plan returns a plan with ChannelRun for a request that it takes on, the zero plan for one
	// that goes the usual way, or an *Impossible. For a steer, direct says that a channel is open now.
	Plan(ctx context.Context, request Request, direct bool) (Plan, error)
	// Attend is called for each open order by whichever process works, under the session's lock.
	// It returns the zero report unless it has ended the order there and then.
	Attend(ctx context.Context, order Order) (Report, error)
}

// Order is an open action that is left to the Owner.
type Order struct {
	event.Entry
	Request Request
}

// Report is how far the Owner has come with an order.
type Report struct {
	Status    event.Status
	Reason    string
	Successor string
}

// SetOwner must be called before the service is used.
func (s *Service) SetOwner(owner Owner) { s.owner = owner }

func (s *Service) planOwned(ctx context.Context, v *view, request Request) (Plan, error) {
	if s.owner == nil {
		return Plan{}, nil
	}
	direct := false
	if request.Verb == event.VerbSteer && v.seen.Running() {
		route, _, _ := v.steerRoute(ctx, NextStep)
		direct = route.Steer != nil
	}
	return s.owner.Plan(ctx, request, direct)
}

// Orders returns all open orders, oldest first.
func (s *Service) Orders(ctx context.Context) ([]Order, error) {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Open: true})
	var orders []Order
	for _, entry := range open {
		if entry.Channel != ChannelRun {
			continue
		}
		orders = append(orders, Order{entry, RequestOf(entry)})
	}
	return orders, err
}

// Fulfil journals a report on an order. It returns false if the order had ended, as by Cancel.
func (s *Service) Fulfil(ctx context.Context, order Order, report Report) (open bool, err error) {
	err = s.lease(order.Session).Do(ctx, func(ctx context.Context) error {
		entry, err := s.store.Journal.Get(ctx, order.ID)
		open = entry.Status.Open()
		if err != nil || !open {
			return err
		}
		entry.Status, entry.Reason, entry.Successor = report.Status, report.Reason, report.Successor
		return s.store.Journal.Update(ctx, &entry)
	})
	return open, err
}

func attend(ctx context.Context, j *job) error {
	if j.entry.Status == event.StatusQueued && j.expired() {
		return failed(errors.New("it expired before the run came to it"))
	}
	if j.owner == nil {
		return nil
	}
	report, err := j.owner.Attend(ctx, Order{j.entry, j.Request})
	if err != nil || report.Status == "" {
		return err
	}
	return j.finish(ctx, report.Status, report.Reason)
}
