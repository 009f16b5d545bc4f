package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/internal/tmux"
)

// maxTakeBacks ends an action whose text or keys keep going nowhere.
const maxTakeBacks = 5

// sending is journalled from just before something is sent until it has left. A process that finds
// one knows that the sender was killed or had to break off, and finishes the step or takes it back.
type sending struct {
	// Session gets the text or the keys. It is the successor for a reset's first prompt.
	Session  string        `json:"session"`
	AfterSeq int           `json:"after_seq,omitempty"`
	Channel  event.Channel `json:"channel"`
	At       time.Time     `json:"at"`
	// Text is empty for an interrupt or an answer.
	Text   string      `json:"text,omitempty"`
	Ticket tmux.Ticket `json:"ticket,omitzero"`
	// Before is the progress to go back to.
	Before json.RawMessage `json:"before"`
}

// inBox reports whether the text may be in the agent's input box.
func (s *sending) inBox() bool { return s != nil && s.Text != "" && s.Channel == ChannelTmux }

// sendText sends text, with the action's mark at its end.
func (j *job) sendText(ctx context.Context, to *view, route agent.Route, text string) error {
	text = j.wording(text, route.AsUser)
	return j.transmit(ctx, to, route, text, func(ctx context.Context) error { return route.Steer(ctx, text, j.mark()) })
}

// transmit journals the step that the caller has entered, and then sends. It leaves Sending set if
// typing was broken off.
func (j *job) transmit(ctx context.Context, to *view, route agent.Route, text string, send func(context.Context) error) (err error) {
	j.Sending = &sending{Session: to.session.Key.ID, AfterSeq: to.session.LastSeq, Channel: route.Channel, At: time.Now(),
		Text: text, Before: j.entry.Progress}
	if route.Channel == ChannelTmux {
		if j.Sending.Ticket, err = to.seen.pane.Server.NewTicket(ctx); err != nil {
			return failed(err)
		}
		ctx = j.Sending.Ticket.Attach(ctx)
	}
	if err := errors.Join(j.save(ctx), lease.Check(ctx)); err != nil {
		return err
	}
	err = send(ctx)
	slog.Debug("sent", "action", j.entry.ID, "step", j.Step, "channel", route.Channel, "failed", err != nil)
	switch {
	case err != nil && j.Sending.inBox():
		if errors.Is(err, tmux.ErrTyping) {
			j.TakenBack = 0 // it gives way for as long as it takes
		}
		j.entry.Reason = "typing was broken off: " + err.Error()
		return j.save(ctx)
	case err != nil && !errors.Is(err, agent.ErrMayHaveArrived): // a failure would invite a second one
		return failed(err)
	}
	j.Sending = nil
	if err == nil && route.Receipt && j.Step == stepSent {
		return j.finish(ctx, event.StatusDelivered, "the channel confirmed it")
	}
	return j.save(ctx)
}

// recoverSending finishes or takes back what was left half sent. Sending stays set while it cannot
// yet tell which is right.
func (j *job) recoverSending(ctx context.Context) error {
	to, err := j.viewIn(ctx, j.now.snapshot, event.SessionKey{Agent: j.entry.Session.Agent, ID: j.Sending.Session})
	if err != nil {
		return err
	}
	if j.Sending.Channel != ChannelTmux {
		return j.recoverRequest(ctx, to)
	}
	stage, err := j.Sending.Ticket.Halt(ctx)
	slog.Debug("found a step half sent", "action", j.entry.ID, "step", j.Step, "stage", stage, "error", err)
	switch {
	case err != nil && !to.ended():
		return j.wait(ctx, "it cannot tell how much was typed: "+err.Error())
	case err != nil || stage == tmux.Finished:
		return j.hasLeft(ctx)
	case stage == tmux.NotStarted || j.Sending.Text == "": // keys are chosen afresh from the screen
		return j.takeBack(ctx)
	}
	return j.recoverPaste(ctx, to)
}

// recoverPaste deals with text that was pasted and got no Enter.
func (j *job) recoverPaste(ctx context.Context, to *view) error {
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
		return j.hasLeft(ctx)
	case box == tmux.BoxHolds && keyboard.Profile.Erase != "": // a dialog could open at any moment, and take the Enter
		if err := keyboard.Erase(ctx); err != nil {
			return j.wait(ctx, "its text could not be taken out of the input box: "+err.Error())
		}
		return j.takeBack(ctx)
	case time.Since(j.Sending.At) < 2*j.patience.logLag: // the screen and the log may be behind
		return nil
	}
	switch logged, logErr := j.logMentions(ctx, to); {
	case logErr != nil:
		return logErr
	case logged: // the operator pressed Enter
		return j.hasLeft(ctx)
	case box == tmux.BoxLacks && (to.resting() || to.ended()):
		return j.takeBack(ctx)
	case time.Now().After(j.Expires):
		return failed(errors.New("it expired with its text pasted and not submitted"))
	case box == tmux.BoxMixed:
		return j.wait(ctx, "its text is in the agent's input box with words typed after it; submit or clear them there")
	}
	return j.wait(ctx, "its text was pasted, and waits for the agent to be idle at its input box")
}

// recoverRequest deals with a channel that keeps no trace. It takes a step back only if the agent
// shows that it never came.
func (j *job) recoverRequest(ctx context.Context, to *view) error {
	if time.Since(j.Sending.At) < 2*j.patience.logLag {
		return nil
	}
	route, open := to.route(func(r agent.Route) bool { return r.Channel == j.Sending.Channel })
	if j.Sending.Text == "" {
		if open && to.seen.busy() && to.status.Since.Before(j.Sending.At) && !replacesProcess(j.entry.Verb) {
			return j.takeBack(ctx)
		}
		return j.hasLeft(ctx)
	}
	switch logged, err := j.logMentions(ctx, to); {
	case err != nil:
		return err
	case logged || route.Receipt || !to.status.State.Live():
		return j.hasLeft(ctx)
	case route.LogsAtOnce || to.resting() && j.settled(to, j.patience.reaction):
		return j.takeBack(ctx)
	}
	return nil
}

// logMentions reports whether the text's mark is anywhere in the log, as in a record that queues it.
func (j *job) logMentions(ctx context.Context, to *view) (bool, error) {
	if !strings.HasSuffix(j.Sending.Text, j.mark()) {
		return false, nil
	}
	if err := j.catchUp(ctx); err != nil {
		return false, err
	}
	return j.store.Events.LogContains(ctx, to.session.Key, j.Sending.AfterSeq, j.mark())
}

// hasLeft lets the action go on to its proof.
func (j *job) hasLeft(ctx context.Context) error {
	j.StepAt, j.entry.Reason = time.Now(), "it waits for the log to show it"
	return j.endSending(ctx)
}

// takeBack returns the action to where it was, so that it chooses its moment and its channel again.
func (j *job) takeBack(ctx context.Context) error {
	if j.TakenBack == maxTakeBacks {
		return failed(fmt.Errorf("it could not be sent in %d tries; %s", maxTakeBacks+1, j.entry.Reason))
	}
	before := progress{}
	if err := json.Unmarshal(j.Sending.Before, &before); err != nil {
		return err
	}
	before.Sending, before.TakenBack, before.StepAt = j.Sending, j.TakenBack+1, time.Now()
	j.progress, j.entry.Reason = before, "it had not left, and is tried again"
	if j.Step == stepNone || j.Step == stepInterrupted {
		j.entry.Status, j.entry.Channel = event.StatusQueued, ""
	}
	return j.endSending(ctx)
}

// endSending saves the action before it discards the ticket, without which a step reads as finished.
func (j *job) endSending(ctx context.Context) error {
	sent := j.Sending
	j.Sending = nil
	if err := j.save(ctx); err != nil {
		return err
	}
	if sent != nil && sent.Channel == ChannelTmux {
		sent.Ticket.Discard(ctx)
	}
	return nil
}
