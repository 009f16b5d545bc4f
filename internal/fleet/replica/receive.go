package replica

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"reins/internal/poll"
	"reins/store"
)

// errUnknown is also what a later release's new kind of message gets.
var errUnknown = errors.New("it is of a kind that this reins does not know")

// receiver takes in what the other machines send. What bears this machine's own name is passed over.
type receiver struct {
	*connection
	// writing keeps a session from being withdrawn while its bytes are on their way into the archive.
	writing sync.Mutex
}

func received[T any](d delivery, value T) store.Received[T] {
	return store.Received[T]{Host: d.host, Position: d.position, Value: value}
}

// sortOut hands accept each message that is another machine's and can be read, and counts those that it refuses.
func (c *connection) sortOut(ctx context.Context, kind string, batch []delivery, accept func(delivery) error) error {
	for _, d := range batch {
		refusal := d.malformed
		if refusal == nil && d.host != c.member.Host {
			refusal = accept(d)
		}
		if refusal == nil {
			continue
		}
		if err := c.store.Fleet.Refuse(ctx, kind, fmt.Errorf("from %.63s: %w", d.host, refusal)); err != nil {
			return err
		}
	}
	return nil
}

// underItsSession refuses a message that forgetting its session would not find.
func underItsSession(d delivery, session store.SessionDigest, invalid error) error {
	if invalid == nil && d.name != string(session) {
		return errors.New("it is of another session than its subject says")
	}
	return invalid
}

// readLog returns nil once it has come as far as until.
func (r *receiver) readLog(ctx context.Context, after, until store.HubPosition) error {
	return r.follow(ctx, r.Log, "", after, func(batch []delivery, reached store.HubPosition) error {
		r.writing.Lock()
		defer r.writing.Unlock()
		var pieces []store.Received[store.Piece]
		var rows []store.Received[store.SharedRow]
		err := r.sortOut(ctx, "log", batch, func(d delivery) (refusal error) {
			switch {
			case d.Piece != nil:
				refusal = underItsSession(d, store.DigestOf(d.Piece.Session), r.store.Fleet.ValidatePiece(*d.Piece))
				if refusal == nil {
					pieces = append(pieces, received(d, *d.Piece))
				}
			case d.Row != nil:
				refusal = underItsSession(d, store.DigestOf(d.Row.Session), d.Row.Validate())
				if refusal == nil {
					rows = append(rows, received(d, *d.Row))
				}
			default:
				refusal = errUnknown
			}
			return refusal
		})
		if err == nil {
			err = r.store.Fleet.ReceivePieces(ctx, pieces)
		}
		if err == nil && len(rows) > 0 {
			err = r.store.Fleet.ReceiveRows(ctx, rows)
		}
		if err != nil {
			return err
		}
		if err := r.store.Fleet.SetLogPosition(ctx, reached); err != nil || reached < until {
			return err
		}
		return poll.ErrDone
	})
}

// readLists returns nil once it has come as far as until.
func (r *receiver) readLists(ctx context.Context, after, until store.HubPosition) error {
	return r.follow(ctx, r.Lists, "", after, func(batch []delivery, reached store.HubPosition) error {
		r.writing.Lock()
		defer r.writing.Unlock()
		var lists []store.Received[store.List]
		var withdrawals []store.Received[store.SessionDigest]
		var superseded []store.Superseded
		var members []store.Member
		err := r.sortOut(ctx, "list", batch, func(d delivery) (refusal error) {
			switch {
			case strings.HasPrefix(d.subject, wantSubjects): // its owner reads it
			case d.Card != nil:
				members = append(members, store.Member{Host: d.host, HeardAt: d.storedAt, AcceptsActions: d.Card.AcceptsActions,
					SendOnly: d.Card.SendOnly, UnsentBytes: max(d.Card.UnsentBytes, 0), Retired: d.Card.Retired})
			case d.Forgotten:
				withdrawals = append(withdrawals, received(d, store.SessionDigest(d.name)))
			case d.SupersededUpTo != nil:
				superseded = append(superseded, store.Superseded{Host: d.host, Session: store.SessionDigest(d.name), UpTo: *d.SupersededUpTo})
			case d.List != nil:
				refusal = underItsSession(d, store.DigestOf(d.List.Session), d.List.Validate())
				if refusal == nil {
					lists = append(lists, received(d, *d.List))
				}
			default:
				refusal = errUnknown
			}
			return refusal
		})
		if err == nil && len(members) > 0 {
			err = r.store.Fleet.SaveMembers(ctx, members)
		}
		err = errors.Join(err, r.store.Fleet.ReceiveSuperseded(ctx, superseded), r.store.Fleet.Expect(ctx, lists), r.store.Fleet.ReceiveWithdrawals(ctx, withdrawals))
		if err != nil {
			return err
		}
		if err := r.store.Fleet.SetListPosition(ctx, reached); err != nil || reached < until {
			return err
		}
		return poll.ErrDone
	})
}
