package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/lease"
	"reins/internal/poll"
)

// The one process that syncs an archive answers to its machine's name. Whoever else answers is another machine.

const (
	// answerLimit is only ever waited out for a connection that is dead, and that the hub has yet to drop.
	answerLimit    = time.Second
	checkNameEvery = time.Minute
)

// ErrNameTaken says that two machines have one name.
var ErrNameTaken = errors.New("another machine in the fleet has that name now; choose another with `reins join --name` or " + fleet.HostVariable)

func nameSubject(host event.Host) string { return "reins.name." + string(host) }

// answers reports whether a machine is connected, other than through this connection.
func (c *connection) answers(ctx context.Context, host event.Host) bool {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	_, err := c.conn.RequestWithContext(ctx, nameSubject(host), nil)
	return err == nil
}

func (c *connection) checkName(ctx context.Context) error {
	if c.answers(ctx, c.member.Host) {
		return fmt.Errorf("%s: %w", c.member.Host, ErrNameTaken)
	}
	return nil
}

// claimName asks before it answers, so that a newcomer never turns out the machine that is there.
// It asks again afterwards, for one that came at the same moment.
func (c *connection) claimName(ctx context.Context) error {
	if err := c.checkName(ctx); err != nil {
		return err
	}
	_, err := c.conn.Subscribe(nameSubject(c.member.Host), func(asking *nats.Msg) {
		if ctx.Err() == nil && lease.Check(ctx) == nil {
			_ = asking.Respond(nil) // the connection's end is noticed elsewhere
		}
	})
	if err != nil {
		return err
	}
	return c.checkName(ctx)
}

// keepName finds a namesake that was too slow to answer before.
func (c *connection) keepName(ctx context.Context) error {
	for poll.Sleep(ctx, jittered(checkNameEvery)) == nil {
		if err := c.checkName(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}
