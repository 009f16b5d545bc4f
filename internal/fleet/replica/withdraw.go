package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"reins/internal/event"
	"reins/store"
)

// overwriteBudget bounds how long forgetting holds up the live logs.
const overwriteBudget = 5 * time.Second

// withdraw takes forgotten sessions off the hub.
func (s *sender) withdraw(ctx context.Context) error {
	sessions, err := s.store.Fleet.UnsentWithdrawals(ctx)
	for _, session := range sessions {
		if err := s.underEachName(ctx, session, func(name event.Host) error { return s.withdrawAs(ctx, name, session) }); err != nil {
			return err
		}
		if err := s.store.Fleet.MarkWithdrawn(ctx, session); err != nil {
			return err
		}
	}
	return err
}

// underEachName calls do with every name under which this archive may have sent something of a session.
func (s *sender) underEachName(ctx context.Context, session store.SessionDigest, do func(event.Host) error) error {
	former, err := s.store.Fleet.FormerNames(ctx, session)
	for _, name := range append(former, s.member.Host) {
		if err == nil {
			err = do(name)
		}
	}
	return err
}

// withdrawAs puts the word of it in place of the session's list, so that it is kept for good.
func (s *sender) withdrawAs(ctx context.Context, name event.Host, session store.SessionDigest) error {
	r := round{JetStream: s.JetStream}
	r.send(subjectOf(listSubjects, name, session), message{Forgotten: true})
	_, err := r.wait(ctx)
	if err == nil && name != s.member.Host {
		err = s.dropWants(ctx, name)
	}
	if err != nil {
		return err
	}
	return s.erase(ctx, logSubject(name, session, "*"))
}

// eraseRow takes a row's earlier revisions off the hub.
func (s *sender) eraseRow(ctx context.Context, row store.SharedRow) error {
	return s.underEachName(ctx, store.DigestOf(row.Session), func(name event.Host) error { return s.erase(ctx, rowSubject(name, row)) })
}

// erase overwrites messages for as long as the round's budget lasts, and purges the rest. A purge leaves their
// bytes in the hub's files for a time, but the server rewrites a whole file for each message that it overwrites.
func (s *sender) erase(ctx context.Context, subjects string) error {
	defer s.progress.Add(1)
	for from := uint64(1); s.overwriting < overwriteBudget; {
		began := time.Now()
		next, err := s.Log.GetMsg(ctx, from, jetstream.WithGetMsgSubject(subjects))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil || s.Log.SecureDeleteMsg(ctx, next.Sequence) != nil {
			break // a cluster may allow only the purge
		}
		from, s.overwriting = next.Sequence+1, s.overwriting+time.Since(began)
	}
	if err := s.Log.Purge(ctx, jetstream.WithPurgeSubject(subjects)); err != nil {
		return fmt.Errorf("erasing a forgotten session on the hub: %w", err)
	}
	return nil
}
