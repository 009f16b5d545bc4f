package relay

import (
	"context"
	"errors"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/internal/event"
)

// Diffs has a session's diff made on the machine that has its files.
type Diffs struct {
	*checkpoint.Service
	relay *Relay
}

// AllDiffs returns the diffs of every machine's sessions.
func (r *Relay) AllDiffs() Diffs { return Diffs{r.Checkpoints, r} }

type diffQuestion struct {
	Session event.SessionKey `json:"session"`
	Turn    int              `json:"turn,omitempty"`
}

// Diff is checkpoint.Service.Diff. Of a machine that is away, it shows the edits in the log, and says so.
func (d Diffs) Diff(ctx context.Context, session event.Session, turn int) (checkpoint.Diff, error) {
	if session.Host == "" || !d.relay.Link().Joined() {
		return d.Service.Diff(ctx, session, turn)
	}
	sent, away := diffCall.ask(ctx, d.relay, session.Host, diffQuestion{session.Key, turn})
	if away == nil {
		return d.Received(ctx, session, sent)
	}
	if !errors.Is(away, actions.ErrUnreachable) {
		return checkpoint.Diff{}, away
	}
	diff, err := d.Service.Diff(ctx, session, turn)
	diff.Notes = append([]string{away.Error()}, diff.Notes...)
	return diff, err
}

func (r *Relay) answerDiff(ctx context.Context, q diffQuestion) (checkpoint.Portable, error) {
	session, err := r.acceptor().Own(ctx, q.Session)
	if err != nil {
		return checkpoint.Portable{}, err
	}
	diff, err := r.Checkpoints.Diff(ctx, session, q.Turn)
	return diff.Portable(), err
}
