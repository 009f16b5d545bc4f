package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

// maxTakeBacks ends an action whose text or keys keep going nowhere.
const maxTakeBacks = 5

// recoverSending finishes or takes back what was left half sent. Sending stays set while it cannot
// yet tell which is right.
func recoverSending(ctx context.Context, j *job) error {
	to, err := j.viewIn(ctx, j.now.snapshot, event.SessionKey{Agent: j.entry.Session.Agent, ID: j.Sending.Session})
	if err != nil {
		return err
	}
	if j.Sending.Channel != ChannelTmux {
		return recoverRequest(ctx, j, to)
	}
	stage, err := j.Sending.Ticket.Halt(ctx)
	slog.Debug("found a step half sent", "action", j.entry.ID, "step", j.Step, "stage", stage, "error", err)
	switch {
	case err != nil && !to.ended():
		return j.wait(ctx, "it cannot tell how much was typed: "+err.Error())
	case err != nil || stage == tmux.Finished:
		return hasLeft(ctx, j)
	case stage == tmux.Started && j.verb.Answers && j.Sending.Text == "":
		return resumeAnswer(ctx, j)
	case stage == tmux.NotStarted || j.Sending.Text == "": // keys are chosen afresh from the screen
		return takeBack(ctx, j)
	}
	return recoverPaste(ctx, j, to)
}

// recoverPaste deals with text that was pasted and got no Enter.
func recoverPaste(ctx context.Context, j *job, to *view) error {
	box := tmux.BoxLacks
	keyboard, err := to.keyboard()
	if err == nil {
		box, err = keyboard.FindText(ctx, j.Sending.Text)
	}
	slog.Debug("looked for a pasted text", "action", j.entry.ID, "box", box, "error", err)
	switch {
	case box == tmux.BoxHolds && to.resting():
		if err := keyboard.Submit(j.Sending.Ticket.Attach(ctx)); err != nil {
			return j.wait(ctx, err.Error())
		}
		return hasLeft(ctx, j)
	case box == tmux.BoxHolds && keyboard.Profile.Erase != "": // a dialog could open at any moment, and take the Enter
		if err := keyboard.Erase(ctx); err != nil {
			return j.wait(ctx, "its text could not be taken out of the input box: "+err.Error())
		}
		return takeBack(ctx, j)
	case j.clock.Since(j.Sending.At) < 2*j.patience.logLag: // the screen and the log may be behind
		return nil
	}
	switch logged, logErr := logMentions(ctx, j, to); {
	case logErr != nil:
		return logErr
	case logged: // the operator pressed Enter
		return hasLeft(ctx, j)
	case box == tmux.BoxLacks && (to.resting() || to.ended()):
		return takeBack(ctx, j)
	case j.expired():
		return failed(errors.New("it expired with its text pasted and not submitted"))
	case box == tmux.BoxMixed:
		return j.wait(ctx, "its text is in the agent's input box with words typed after it; submit or clear them there")
	}
	return j.wait(ctx, "its text was pasted, and waits for the agent to be idle at its input box")
}

// recoverRequest deals with a channel that keeps no trace. It takes a step back only if the agent
// shows that it never came.
func recoverRequest(ctx context.Context, j *job, to *view) error {
	if j.clock.Since(j.Sending.At) < 2*j.patience.logLag {
		return nil
	}
	route, open := to.route(func(r agent.Route) bool { return r.Channel == j.Sending.Channel })
	if j.Sending.Text == "" {
		if open && to.seen.Busy() && to.status.Since.Before(j.Sending.At) && !j.verb.ReplacesProcess {
			return takeBack(ctx, j)
		}
		return hasLeft(ctx, j)
	}
	switch logged, err := logMentions(ctx, j, to); {
	case err != nil:
		return err
	case logged || route.Receipt || !to.status.State.Live():
		return hasLeft(ctx, j)
	case route.LogsAtOnce || to.resting() && j.settled(to, j.patience.reaction):
		return takeBack(ctx, j)
	}
	return nil
}

// logMentions reports whether the text's mark is anywhere in the log, as in a record that queues it.
func logMentions(ctx context.Context, j *job, to *view) (bool, error) {
	if !strings.HasSuffix(j.Sending.Text, j.mark()) {
		return false, nil
	}
	if err := j.catchUp(ctx); err != nil {
		return false, err
	}
	return j.store.Events.LogContains(ctx, to.session.Key, j.Sending.AfterSeq, j.mark())
}

// hasLeft lets the action go on to its proof.
func hasLeft(ctx context.Context, j *job) error {
	j.StepAt, j.entry.Reason = j.clock.Now(), "it waits for the log to show it"
	return j.endSending(ctx)
}

// takeBack returns the action to where it was, so that it chooses its moment and its channel again.
func takeBack(ctx context.Context, j *job) error {
	if j.TakenBack == maxTakeBacks {
		return failed(fmt.Errorf("it could not be sent in %d tries; %s", maxTakeBacks+1, j.entry.Reason))
	}
	before := progress{}
	if err := json.Unmarshal(j.Sending.Before, &before); err != nil {
		return err
	}
	before.Sending, before.TakenBack, before.StepAt = j.Sending, j.TakenBack+1, j.clock.Now()
	j.progress, j.entry.Reason = before, "it had not left, and is tried again"
	if j.Step == stepNone || j.Step == stepInterrupted {
		j.entry.Status, j.entry.Channel = event.StatusQueued, ""
	}
	return j.endSending(ctx)
}
