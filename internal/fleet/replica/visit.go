package replica

import (
	"cmp"
	"context"
	"errors"

	"reins/internal/fleet"
	"reins/store"
)

// A command that does not sync pays the hub a short visit.

// Admit checks a membership before it is saved: that the hub lets it in, and that no machine there has its name.
// It reports whether the name is that of another archive, which is not there now.
func (s *Service) Admit(ctx context.Context, member fleet.Membership) (nameWasUsed bool, _ error) {
	err := s.connect(ctx, member, func(c *connection) error {
		hub, err := s.Store.Fleet.Hub(ctx)
		if err != nil || hub.Identity == c.identity() && s.Role().Held() {
			return err // this machine itself would answer
		}
		there, err := c.cardOf(ctx, member.Host)
		nameWasUsed = there.Count > 0 && there.Archive != hub.Archive
		return cmp.Or(err, c.checkName(ctx))
	})
	return nameWasUsed, err
}

// visit does nothing if a running reins syncs the archive.
func (s *Service) visit(ctx context.Context, member fleet.Membership, do func(context.Context, *connection, store.Hub) error) error {
	return s.Role().DoIfFree(ctx, func(ctx context.Context) error {
		return s.connect(ctx, member, func(c *connection) error {
			hub, err := c.resume(ctx)
			if err != nil {
				return err
			}
			return do(ctx, c, hub)
		})
	})
}

// Announce has the other machines list this one, unless a running reins does that. It sends no log.
func (s *Service) Announce(ctx context.Context, member fleet.Membership) error {
	return s.visit(ctx, member, func(ctx context.Context, c *connection, hub store.Hub) error {
		return (&sender{connection: c, archive: hub.Archive, cards: hub.Cards}).sendLists(ctx, nil)
	})
}

// ReadLists learns who is in the fleet and what they have sent, unless a running reins keeps that current. It fetches no log.
func (s *Service) ReadLists(ctx context.Context) error { return s.read(ctx, false) }

// Fetch takes in what the hub has now, and sends no log. If a running reins syncs the archive, it only returns that one's problem.
func (s *Service) Fetch(ctx context.Context) error {
	if !s.Role().Held() {
		return s.read(ctx, true)
	}
	hub, err := s.Store.Fleet.Hub(ctx)
	if err == nil && hub.Problem != "" {
		return errors.New(hub.Problem)
	}
	return err
}

func (s *Service) read(ctx context.Context, withLogs bool) error {
	member, err := s.Membership()
	if err != nil || member.SendOnly {
		return err
	}
	return s.visit(ctx, member, func(ctx context.Context, c *connection, hub store.Hub) error {
		r := &receiver{connection: c}
		log, lists, err := c.ends(ctx)
		if err == nil && hub.Problem != "" { // the reins that had it has ended
			err = s.Store.Fleet.SetProblem(ctx, "")
		}
		if err == nil && hub.Lists < lists {
			err = r.readLists(ctx, hub.Lists, lists)
		}
		if err == nil && withLogs && hub.Log < log {
			err = r.readLog(ctx, hub.Log, log)
		}
		return err
	})
}
