package actions

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/internal/tmux"
)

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
	j.Sending = &sending{Session: to.session.Key.ID, AfterSeq: to.session.LastSeq, Channel: route.Channel, At: j.clock.Now(),
		Text: text, Before: j.entry.Progress}
	if route.Channel == ChannelTmux {
		j.Sending.Ticket, err = to.seen.Pane.Server.NewTicket(ctx)
		if err != nil {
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

// send journals the action as sent, and then sends it.
func (j *job) send(ctx context.Context, route agent.Route, deliver func(context.Context) error) error {
	j.enter(stepSent, route.Channel, "it waits for the log to show it")
	return j.transmit(ctx, j.now, route, "", deliver)
}
