package actions

import (
	"context"
	"errors"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
	"reins/store"
)

func (j *job) interrupt(ctx context.Context) error {
	if j.Step == stepNone {
		route, err := j.now.interruptRoute()
		if err != nil {
			return failed(err)
		}
		return j.send(ctx, route, route.Interrupt)
	}
	marks, err := j.store.Events.List(ctx, j.entry.Session, store.EventFilter{From: j.StepSeq + 1, Limit: 1, Kinds: []event.Kind{event.KindInterrupt}})
	switch {
	case err != nil:
		return err
	case len(marks) > 0:
		return j.proved(ctx, marks[0].Seq)
	case !j.now.seen.busy() && j.now.status.State != event.StateUnknown && j.settled(j.now, j.patience.logLag):
		// A turn that is cut before any output leaves nothing in the log.
		return j.finish(ctx, event.StatusDelivered, "the turn ended: "+j.now.status.Why)
	case time.Since(j.StepAt) > j.patience.reaction && (j.entry.Channel == ChannelTmux || time.Since(j.StepAt) > 20*j.patience.reaction):
		return j.finish(ctx, event.StatusUnconfirmed, "the log shows no interrupt, and the agent is "+string(j.now.status.State))
	}
	return nil
}

// send journals the action as sent, and then sends it.
func (j *job) send(ctx context.Context, route agent.Route, deliver func(context.Context) error) error {
	j.enter(stepSent, route.Channel, "it waits for the log to show it")
	return j.transmit(ctx, j.now, route, "", deliver)
}

func (j *job) answer(ctx context.Context) error {
	if j.Step == stepNone {
		return j.sendAnswer(ctx)
	}
	if j.Call > 0 {
		call, err := j.store.Events.Get(ctx, j.entry.Session, j.Call)
		if err != nil {
			return err
		}
		if call.Outcome != nil {
			if call.Outcome.Tag == event.TagDenied && j.entry.Verb == event.VerbApprove {
				return failed(errors.New("the log shows that the call was refused"))
			}
			if call.Outcome.Tag == event.TagApproved && j.entry.Verb == event.VerbDeny {
				return failed(errors.New("the log shows that the call was approved"))
			}
			return j.proved(ctx, call.Pair)
		}
	}
	stillOpen := j.now.status.State == event.StateBlocked && j.now.status.Ask.ID == j.Request.Ask
	switch {
	case !stillOpen && j.now.status.State.Live() && time.Since(j.StepAt) > j.patience.logLag:
		// An approved tool logs nothing until it ends, which may be hours away.
		return j.finish(ctx, event.StatusDelivered, "the request closed: "+j.now.status.Why)
	case time.Since(j.StepAt) > j.patience.reaction:
		return j.finish(ctx, event.StatusUnconfirmed, "the log shows no answer, and the agent is "+string(j.now.status.State))
	}
	return nil
}

func (j *job) sendAnswer(ctx context.Context) error {
	calls, err := j.observer.openCalls(ctx, j.entry.Session)
	if err != nil {
		return err
	}
	if len(calls) == 1 && calls[0].Session == j.entry.Session {
		j.Call = calls[0].Seq
	}
	if twice, err := j.answeredBefore(ctx); err != nil {
		return err
	} else if twice {
		return failed(errors.New("that request has just been answered"))
	}
	route, err := j.now.answerRoute(j.Request.Ask)
	if err != nil {
		return failed(err)
	}
	return j.send(ctx, route, func(ctx context.Context) error {
		if route.Channel == ChannelTmux {
			if err := j.awaitDialog(ctx); err != nil {
				return err
			}
		}
		// Time has passed since the last look.
		v, err := j.view(ctx, j.entry.Session)
		if err != nil {
			return err
		}
		if route, err = v.answerRoute(j.Request.Ask); err != nil {
			return err
		}
		return route.Answer(ctx, j.entry.Verb == event.VerbApprove)
	})
}

// awaitDialog waits until a dialog that has only just opened is drawn and takes keys.
func (j *job) awaitDialog(ctx context.Context) error {
	keyboard, err := j.now.keyboard()
	if since := j.now.seen.Since; err != nil || !since.IsZero() && time.Since(since) > 10*keyboard.Profile.DialogDelay {
		return err
	}
	if _, err := keyboard.Await(ctx, tmux.ViewPermission); err != nil {
		return err
	}
	return pause(ctx, keyboard.Profile.DialogDelay)
}

// answeredBefore guards the moment in which the next dialog is on screen but the state still names the last.
func (j *job) answeredBefore(ctx context.Context) (bool, error) {
	open, err := j.store.Journal.List(ctx, store.EntryFilter{Session: j.entry.Session, Open: true})
	for _, entry := range open {
		other, err := j.newJob(entry, nil)
		if err != nil {
			return false, err
		}
		if isAnswer(entry.Verb) && entry.Status == event.StatusSent && other.Request.Ask == j.Request.Ask {
			return true, nil
		}
	}
	return false, err
}
