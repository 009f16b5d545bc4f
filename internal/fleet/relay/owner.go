package relay

import (
	"context"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/actions/guard"
	"reins/internal/event"
	"reins/store"
)

// The calls that a machine answers.
const (
	checkCall  call[checkQuestion, actions.Checked]    = "check"
	fetchCall  call[entryName, ownEntry]               = "fetch"
	cancelCall call[entryName, ownEntry]               = "cancel"
	guardCall  call[guardQuestion, guardAnswer]        = "guard"
	diffCall   call[diffQuestion, checkpoint.Portable] = "diff"
)

func (r *Relay) responders() map[string]responder {
	all := map[string]responder{}
	checkCall.answeredBy(all, func(ctx context.Context, q checkQuestion) (actions.Checked, error) {
		return r.acceptor().Check(ctx, q.Action, q.Rehearse)
	})
	fetchCall.answeredBy(all, r.answerFetch)
	cancelCall.answeredBy(all, r.answerCancel)
	guardCall.answeredBy(all, r.answerGuard)
	diffCall.answeredBy(all, r.answerDiff)
	return all
}

func (r *Relay) acceptor() actions.Acceptor {
	acceptor := actions.Acceptor{Actions: r.Actions, Home: r.Home, Cwd: r.Cwd, CheckGuard: func(texts map[string]string) error {
		settings := guard.Settings{}
		for key, value := range texts {
			settings[guard.Key(key)] = value
		}
		return settings.Validate()
	}}
	if !r.Link().AcceptActions {
		acceptor.Refusal = actions.RefusalOf(r.Link().Host)
	}
	return acceptor
}

type checkQuestion struct {
	Action   actions.Forwarded `json:"action"`
	Rehearse bool              `json:"rehearse,omitempty"`
}

// Check implements actions.Fleet.
func (r *Relay) Check(ctx context.Context, host event.Host, f actions.Forwarded, rehearse bool) (actions.Checked, error) {
	return checkCall.ask(ctx, r, host, checkQuestion{f, rehearse})
}

// entryName names an entry of the owner's journal: by the id that it was forwarded with, or else by its own.
type entryName struct {
	Forward string `json:"forward,omitempty"`
	ID      int64  `json:"id,omitempty"`
}

// ownEntry is a row as it is replicated, with the places in the log that the asker may not have yet.
type ownEntry struct {
	Row      store.SharedEntry `json:"row"`
	AfterSeq int               `json:"after_seq"`
	ProofSeq int               `json:"proof_seq"`
}

// Fetch implements actions.Fleet.
func (r *Relay) Fetch(ctx context.Context, entry event.Entry) (event.Entry, error) {
	return r.refreshEntry(ctx, fetchCall, entry)
}

// Cancel implements actions.Fleet.
func (r *Relay) Cancel(ctx context.Context, entry event.Entry) (event.Entry, error) {
	return r.refreshEntry(ctx, cancelCall, entry)
}

func (r *Relay) refreshEntry(ctx context.Context, by call[entryName, ownEntry], entry event.Entry) (event.Entry, error) {
	own, err := by.ask(ctx, r, entry.Host, entryName{entry.Forward, entry.HostID})
	if err != nil {
		return entry, err
	}
	if err := r.Store.Journal.Receive(ctx, entry.Host, own.Row); err != nil {
		return entry, err
	}
	now, err := r.Store.Journal.Get(ctx, entry.ID)
	if err != nil {
		return entry, err
	}
	now.AfterSeq, now.ProofSeq = max(now.AfterSeq, own.AfterSeq), max(now.ProofSeq, own.ProofSeq)
	return now, nil
}

// findOwn does not give away an entry that would not be replicated, unless the asker has sent it.
func (r *Relay) findOwn(ctx context.Context, name entryName) (event.Entry, error) {
	if name.Forward != "" {
		return r.Store.Journal.OwnForwarded(ctx, name.Forward)
	}
	entry, err := r.Store.Journal.Get(ctx, name.ID)
	if err != nil {
		return entry, err
	}
	session, err := r.Store.Sessions.GetOrBlank(ctx, entry.Session)
	if err == nil && (entry.Host != "" || r.Store.Privacy.Excludes(session.Cwd)) {
		err = store.ErrNotFound
	}
	return entry, err
}

func (r *Relay) answerFetch(ctx context.Context, name entryName) (ownEntry, error) {
	entry, err := r.findOwn(ctx, name)
	if err != nil {
		return ownEntry{}, err
	}
	row, err := r.Store.Journal.Share(ctx, entry.ID)
	if err == nil { // the places must be no older than the row
		entry, err = r.Store.Journal.Get(ctx, entry.ID)
	}
	return ownEntry{row, entry.AfterSeq, entry.ProofSeq}, err
}

func (r *Relay) answerCancel(ctx context.Context, name entryName) (ownEntry, error) {
	if refusal := r.acceptor().Refusal; refusal != nil {
		return ownEntry{}, refusal
	}
	entry, err := r.findOwn(ctx, name)
	if err == nil {
		_, err = r.Actions.Cancel(ctx, entry.ID)
	}
	if err != nil {
		return ownEntry{}, err
	}
	return r.answerFetch(ctx, name)
}
