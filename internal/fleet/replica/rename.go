package replica

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"reins/internal/event"
)

// What a machine sent under an old name stays on the hub until the retention ends, where forgetting can still
// overwrite it. Only the lists and the card under that name are replaced.

// cardOf returns the zero value if the hub has no card under a name.
func (c *connection) cardOf(ctx context.Context, host event.Host) (card, error) {
	stored, err := c.Lists.GetLastMsgForSubject(ctx, subjectOf(listSubjects, host, cardName))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return card{}, nil
	} else if err != nil {
		return card{}, err
	}
	if m, _, _ := unpack(stored.Data); m.Card != nil {
		return *m.Card, nil
	}
	return card{}, nil
}

// retireOldNames takes this archive's earlier names off the list of machines, unless another archive has taken them since.
// A copy of the archive that still goes by one finds its count gone when it next connects, and sends everything again.
func (c *connection) retireOldNames(ctx context.Context, archive string) error {
	names, err := c.store.Fleet.OwnNames(ctx)
	if err != nil {
		return err
	}
	r := round{JetStream: c.JetStream}
	for _, old := range names {
		if old.Host == c.member.Host {
			continue
		}
		there, err := c.cardOf(ctx, old.Host)
		if err != nil {
			return err
		}
		if there.Archive == archive && !there.Retired && !c.answers(ctx, old.Host) {
			r.send(subjectOf(listSubjects, old.Host, cardName), message{Card: &card{Archive: archive, Retired: true}})
		}
	}
	_, err = r.wait(ctx)
	return err
}

// supersede has the other machines drop what they got under an old name. It is called once the hub has it all under the new one.
func (s *sender) supersede(ctx context.Context) error {
	for {
		unsent, err := s.store.Fleet.UnsentSuperseded(ctx, roundMessages)
		if err != nil || len(unsent) == 0 {
			return err
		}
		r, names := round{JetStream: s.JetStream}, map[event.Host]bool{}
		for _, old := range unsent {
			r.send(subjectOf(listSubjects, old.Host, old.Session), message{SupersededUpTo: &old.UpTo})
			names[old.Host] = true
		}
		if _, err := r.wait(ctx); err != nil {
			return err
		}
		for name := range names {
			if err := s.dropWants(ctx, name); err != nil {
				return err
			}
		}
		if err := s.store.Fleet.MarkSuperseded(ctx, unsent); err != nil {
			return err
		}
		s.progress.Add(1)
	}
}

// dropWants takes away the requests to an old name, which name sessions, and which nobody would read.
// If another machine has the name now, it is asked again.
func (s *sender) dropWants(ctx context.Context, old event.Host) error {
	return s.Lists.Purge(ctx, jetstream.WithPurgeSubject(subjectOf(wantSubjects, "*", old)))
}
