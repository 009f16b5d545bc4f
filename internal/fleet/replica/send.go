package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"reins/internal/fleet"
	"reins/internal/poll"
	"reins/store"
)

const (
	// A round is sent without waiting, and then acknowledged. What agents write meanwhile goes first in the next.
	roundBytes    = 4 << 20
	roundMessages = 500
	// listEvery keeps the lists of a busy machine to a small share of its messages.
	listEvery = 2 * time.Second
	// sendGap bounds how often a busy archive is looked at.
	sendGap = 5 * time.Millisecond
	// lookEvery finds a commit whose process was killed before it could announce it.
	lookEvery = 10 * time.Second
)

type sender struct {
	*connection
	archive string
	cards   int64
	// listedAt is zero until this connection has sent a card.
	listedAt time.Time
	// overwriting is how much of the overwriteBudget this round has used.
	overwriting time.Duration
}

func (s *sender) run(ctx context.Context) error {
	return poll.Loop{Changes: s.store.Changes(ctx), Gap: sendGap}.Run(ctx, func(time.Duration) (time.Duration, error) {
		for {
			s.overwriting = 0
			if err := s.withdraw(ctx); err != nil {
				return 0, err
			}
			full, err := s.sendRound(ctx)
			if err != nil {
				return 0, err
			}
			wait, err := s.list(ctx)
			if err != nil {
				return 0, err
			} else if !full {
				return wait, s.supersede(ctx)
			}
		}
	})
}

// round is messages that await their acknowledgement.
type round struct {
	jetstream.JetStream
	pending []jetstream.PubAckFuture
	err     error
}

func (r *round) add(subject string, packed []byte, err error) {
	if r.err == nil && err == nil {
		var pending jetstream.PubAckFuture
		pending, err = r.PublishAsync(subject, packed)
		if err == nil {
			r.pending = append(r.pending, pending)
		}
	}
	if r.err == nil {
		r.err = err
	}
}

func (r *round) send(subject string, m message) {
	packed, err := m.pack()
	r.add(subject, packed, err)
}

// wait returns how many messages were acknowledged before the first that was not.
func (r *round) wait(ctx context.Context) (int, error) {
	for i, pending := range r.pending {
		select {
		case <-pending.Ok():
		case err := <-pending.Err():
			return i, fmt.Errorf("the hub did not take a message: %w", err)
		case <-ctx.Done():
			return i, ctx.Err()
		}
	}
	return len(r.pending), r.err
}

// sendRound reports whether there may be more to send.
func (s *sender) sendRound(ctx context.Context) (full bool, _ error) {
	// Read first and sent last, so that the events which a row names arrive before it.
	rows, err := s.store.Fleet.UnsentRows(ctx, roundMessages)
	if err != nil {
		return false, err
	}
	r := round{JetStream: s.JetStream}
	var pieces []store.Piece
	size := 0
	for piece, err := range s.store.Fleet.UnsentPieces(ctx) {
		if err != nil {
			r.err = err
			break
		}
		r.send(logSubject(s.member.Host, store.DigestOf(piece.Session), piecePart), message{Piece: &piece})
		pieces, size = append(pieces, piece), size+len(piece.Data)
		full = size >= roundBytes || len(pieces) == roundMessages
		if full {
			break
		}
	}
	for _, row := range rows {
		if row.Entry != nil && row.Entry.Successor != "" && row.Entry.Text == "" { // forgetting the successor took its first prompt out
			r.err = errors.Join(r.err, s.eraseRow(ctx, row))
		}
		packed, err := packRow(row)
		r.add(rowSubject(s.member.Host, row), packed, err)
	}
	acknowledged, err := r.wait(ctx)
	if acknowledged > 0 { // also after a failure, or a slow line would never get through a round
		pieces = pieces[:min(acknowledged, len(pieces))]
		err = errors.Join(err, s.store.Fleet.MarkSent(context.WithoutCancel(ctx), pieces, rows[:acknowledged-len(pieces)]))
	}
	return full || len(rows) == roundMessages, err
}

// list sends the lists that are out of date, with this machine's card, and returns when to look again.
func (s *sender) list(ctx context.Context) (wait time.Duration, _ error) {
	if wait := s.listGap - time.Since(s.listedAt); wait > 0 {
		return wait, nil
	}
	for {
		lists, err := s.store.Fleet.UnsentLists(ctx, roundMessages)
		if err != nil || len(lists) == 0 && !s.listedAt.IsZero() {
			return lookEvery, err
		}
		if err := s.sendLists(ctx, lists); err != nil {
			return 0, err
		}
	}
}

func (s *sender) sendLists(ctx context.Context, lists []store.List) error {
	position, err := s.end(ctx, fleet.LogStream)
	if err != nil {
		return err
	}
	unsent, err := s.store.Fleet.UnsentBytes(ctx)
	if err != nil {
		return err
	}
	r := round{JetStream: s.JetStream}
	for _, list := range lists {
		list.Position = position
		r.send(subjectOf(listSubjects, s.member.Host, store.DigestOf(list.Session)), message{List: &list})
	}
	r.send(subjectOf(listSubjects, s.member.Host, cardName), message{Card: &card{Archive: s.archive, Count: s.cards + 1,
		AcceptsActions: s.member.AcceptActions, SendOnly: s.member.SendOnly, UnsentBytes: unsent}})
	if _, err := r.wait(ctx); err != nil {
		return err
	}
	s.cards, s.listedAt = s.cards+1, time.Now()
	return errors.Join(s.store.Fleet.SetCards(ctx, s.cards), s.store.Fleet.MarkListed(ctx, lists))
}
