package actions

import (
	"context"
	"strings"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// mark ends every text that reins sends. It proves delivery, and keeps a final backslash or @name
// from catching the Enter.
func (j *job) mark() string { return event.Mark(j.Token) }

// wording makes text safe to give an agent: it can begin no command, and says whose it is where
// the channel does not.
func (j *job) wording(text string, asUser bool) string {
	text = strings.TrimSpace(text)
	if !asUser || strings.IndexAny(text, `/!#&$@?>:\`) == 0 {
		text = "Operator: " + text
	}
	return text + " " + j.mark()
}

// listen looks in a session's log for the action's text. Without it, lost says why it will not come.
func (j *job) listen(ctx context.Context, v *view, afterSeq int) (seq int, lost string, err error) {
	seq, err = j.findMark(ctx, v.session.Key, afterSeq)
	if seq > 0 || err != nil {
		return seq, "", err
	}
	switch {
	case v.ended() && j.sinceStep() > j.patience.logLag:
		lost = "the session ended before its log showed the text"
	case v.resting() && j.settled(v, j.patience.reaction):
		lost = "the agent is idle, and its log does not show the text"
	case j.sinceStep() > DefaultExpiry, !v.status.State.Live() && j.sinceStep() > 20*j.patience.reaction:
		lost = "the log does not show the text"
	default:
		return 0, "", nil
	}
	if err := j.catchUp(ctx); err != nil {
		return 0, "", err
	}
	seq, err = j.findMark(ctx, v.session.Key, afterSeq)
	return seq, lost, err
}

// findMark returns the event in which the action's text reached the model, or 0.
func (j *job) findMark(ctx context.Context, key event.SessionKey, afterSeq int) (int, error) {
	return j.searchMark(ctx, key, store.EventFilter{From: afterSeq + 1}, j.Token, j.entry.Channel)
}

// FindMark returns the event in which text with the token's Mark reached the model, or 0.
func (s *Service) FindMark(ctx context.Context, key event.SessionKey, afterSeq int, token string) (int, error) {
	return s.searchMark(ctx, key, store.EventFilter{From: afterSeq + 1}, token, ChannelRun)
}

func (s *Service) searchMark(ctx context.Context, key event.SessionKey, filter store.EventFilter, token string, channel event.Channel) (int, error) {
	filter.Kinds = []event.Kind{event.KindPrompt, event.KindSystem}
	events, err := s.store.Events.List(ctx, key, filter)
	if err != nil {
		return 0, err
	}
	for _, e := range events {
		// A notice that a message was held or dropped may quote it too. A plain line of text has no tag.
		plain := e.Tag == "" && channel == agent.ChannelCommand
		if e.Kind == event.KindSystem && e.Tag != event.TagPeer && e.Tag != event.TagHook && !plain {
			continue
		}
		body, err := s.store.Events.Body(ctx, e)
		if err != nil {
			return 0, err
		}
		if strings.Contains(body.Text, event.Mark(token)) {
			return e.Seq, nil
		}
	}
	return 0, nil
}
