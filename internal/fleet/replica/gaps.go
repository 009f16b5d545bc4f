package replica

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"reins/internal/event"
	"reins/internal/poll"
	"reins/store"
)

// What the hub no longer has is asked of its owner. The request waits on the hub, so the two need not be there together.

const (
	gapsEvery = time.Second
	// A request that brings nothing is repeated ever more rarely.
	firstAskAgain = 10 * time.Second
	lastAskAgain  = time.Hour
	mostWanted    = 2000
)

// missing returns, by owner, what to ask for.
func (c *connection) missing(ctx context.Context) (map[event.Host][]store.Gap, error) {
	gaps, err := c.store.Fleet.Gaps(ctx)
	byOwner := map[event.Host][]store.Gap{}
	for _, gap := range gaps {
		if gap.Missing && c.store.Fleet.Decodes(gap.Session.Agent) && len(byOwner[gap.Host]) < mostWanted {
			byOwner[gap.Host] = append(byOwner[gap.Host], gap)
		}
	}
	return byOwner, errors.Join(err, c.store.Fleet.DropFilledGaps(ctx))
}

func (c *connection) ask(ctx context.Context, owner event.Host, gaps []store.Gap) error {
	slog.Debug("asking for what is missing", "owner", owner, "gaps", len(gaps))
	r := round{JetStream: c.JetStream}
	r.send(subjectOf(wantSubjects, c.member.Host, owner), message{Want: gaps})
	_, err := r.wait(ctx)
	return err
}

// sameGaps leaves out their ends, which move on while their agents work.
func sameGaps(a, b []store.Gap) bool {
	return slices.EqualFunc(a, b, func(x, y store.Gap) bool { return x.Session == y.Session && x.Stream == y.Stream && x.From == y.From })
}

// asking is the state of the requests to one owner.
type asking struct {
	gaps []store.Gap
	// changedAt is when gaps last changed or were asked for.
	changedAt time.Time
	patience  time.Duration
}

// due reports whether to ask now. While gaps change, an earlier request is being answered.
func (a *asking) due(gaps []store.Gap) bool {
	switch {
	case a.patience == 0:
		*a = asking{gaps, time.Now(), firstAskAgain}
	case !sameGaps(gaps, a.gaps):
		*a = asking{gaps, time.Now(), firstAskAgain / 2}
		return false
	case time.Since(a.changedAt) < a.patience:
		return false
	default:
		a.changedAt, a.patience = time.Now(), min(2*a.patience, lastAskAgain)
	}
	return true
}

func (c *connection) keepAsking(ctx context.Context) error {
	var owners map[event.Host]asking
	return poll.Loop{}.Run(ctx, func(time.Duration) (time.Duration, error) {
		missing, err := c.missing(ctx)
		before := owners
		owners = map[event.Host]asking{}
		for owner, gaps := range missing {
			state := before[owner]
			if state.due(gaps) {
				err = errors.Join(err, c.ask(ctx, owner, gaps))
			}
			owners[owner] = state
		}
		return gapsEvery, err
	})
}

func (c *connection) wantsOfThisMachine() string { return subjectOf(wantSubjects, "*", c.member.Host) }

// readWants takes a request off the hub only once the archive has what it asks for as unsent.
func (c *connection) readWants(ctx context.Context) error {
	return c.follow(ctx, c.Lists, c.wantsOfThisMachine(), 0, func(batch []delivery, _ store.HubPosition) error {
		var gaps []store.Gap
		err := c.sortOut(ctx, "request", batch, func(d delivery) error {
			if len(d.Want) == 0 || len(d.Want) > mostWanted {
				return errors.New("it asks for nothing, or for too much")
			}
			gaps = append(gaps, d.Want...)
			return nil
		})
		if err == nil && len(gaps) > 0 {
			err = c.store.Fleet.SendAgain(ctx, gaps)
		}
		for _, d := range batch {
			if err == nil {
				err = c.Lists.DeleteMsg(ctx, uint64(d.position))
			}
			if errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) { // a later one has replaced it
				err = nil
			}
		}
		return err
	})
}
