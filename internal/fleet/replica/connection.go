package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"reins/internal/fleet"
	"reins/internal/poll"
	"reins/store"
)

// ackLimit is how long the hub may take over a round of messages, which on a slow line is long.
const ackLimit = time.Minute

// connection is one connection to the hub. Whatever goes wrong ends it, and the next begins from what the archive says.
type connection struct {
	fleet.Streams
	member fleet.Membership
	store  *store.Store
	conn   *nats.Conn
	// closed ends when the connection does, with the reason.
	closed context.Context
	// resumed says that the archive's positions are known to be those of this hub.
	resumed atomic.Bool
	// progress counts the work on the hub that moves none of the archive's positions, such as erasing.
	progress atomic.Int64

	// listGap is the least time between two rounds of lists, and asks says that it asks for what is missing.
	listGap   time.Duration
	asks      bool
	alongside func(context.Context, fleet.Membership)
	// steady, if set, is called once the connection has worked for steadyAfter.
	steady func()
}

// connect lends a connection to use.
func (s *Service) connect(ctx context.Context, member fleet.Membership, use func(*connection) error) (err error) {
	closed, lost := context.WithCancelCause(context.WithoutCancel(ctx))
	defer lost(nil)
	c := &connection{member: member, store: s.Store, closed: closed}
	options := []nats.Option{nats.NoReconnect(), nats.NoEcho(), nats.ClosedHandler(func(*nats.Conn) {
		lost(fmt.Errorf("the connection to the hub at %s was lost", member.Address))
	})}
	if deadline, has := ctx.Deadline(); has { // the handshake does not heed ctx
		options = append(options, nats.Timeout(min(time.Until(deadline), fleet.DialLimit)))
	}
	c.conn, err = member.Connect(ctx, options...)
	if err != nil {
		return err
	}
	defer c.conn.Close()
	c.Streams, err = member.OpenStreams(ctx, c.conn, jetstream.WithPublishAsyncTimeout(ackLimit))
	if err == nil {
		err = use(c)
	}
	if err != nil && c.conn.IsClosed() {
		<-closed.Done()
		return context.Cause(closed)
	}
	if ctx.Err() == nil && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout)) {
		return fmt.Errorf("the hub at %s does not answer in time", member.Address)
	}
	return err
}

// run sends and receives until ctx ends or something fails. It always returns an error.
func (c *connection) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.closed, stop)()
	if err := c.claimName(ctx); err != nil {
		return err
	}
	hub, err := c.resume(ctx)
	if err == nil {
		err = c.store.Fleet.SetProblem(ctx, "")
	}
	if err != nil {
		return err
	}
	slog.Debug("syncing", "hub", c.member.Address.String(), "host", c.member.Host, "log", hub.Log, "lists", hub.Lists)
	c.resumed.Store(true)
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return (&sender{connection: c, archive: hub.Archive, cards: hub.Cards}).run(ctx) })
	tasks.Go(func() error { return c.readWants(ctx) })
	tasks.Go(func() error { return c.keepName(ctx) })
	if !c.member.SendOnly {
		r := &receiver{connection: c}
		tasks.Go(func() error { return r.readLog(ctx, hub.Log, math.MaxUint64) })
		tasks.Go(func() error { return r.readLists(ctx, hub.Lists, math.MaxUint64) })
		if c.asks {
			tasks.Go(func() error { return c.keepAsking(ctx) })
		}
	}
	if c.alongside != nil {
		tasks.Go(func() error {
			c.alongside(ctx, c.member)
			return nil
		})
	}
	if c.steady != nil && poll.Sleep(ctx, steadyAfter) == nil {
		c.steady()
	}
	return tasks.Wait()
}

// identity changes when either stream is made anew.
func (c *connection) identity() string {
	return fmt.Sprintf("%s %d %d", c.member.Host, c.Log.CachedInfo().Created.UnixNano(), c.Lists.CachedInfo().Created.UnixNano())
}

// cardsOnHub returns the count on this machine's card, or zero if the hub has none.
func (c *connection) cardsOnHub(ctx context.Context) (int64, error) {
	own, err := c.cardOf(ctx, c.member.Host)
	return own.Count, err
}

// inStep reports whether the hub has all that it ever acknowledged. Its count is one ahead if the acknowledgement of a card was lost.
func (c *connection) inStep(hub store.Hub, cards int64) bool {
	return hub.Identity == c.identity() && (cards == hub.Cards || cards == hub.Cards+1)
}

// resume returns where to carry on, which is the start if the name is new, or the hub or the archive has lost data.
func (c *connection) resume(ctx context.Context) (store.Hub, error) {
	name := store.OwnName{Host: c.member.Host, AcceptsActions: c.member.AcceptActions, SendOnly: c.member.SendOnly}
	if err := c.store.Fleet.TakeName(ctx, name); err != nil {
		return store.Hub{}, err
	}
	hub, err := c.store.Fleet.Hub(ctx)
	if err != nil {
		return hub, err
	}
	cards, err := c.cardsOnHub(ctx)
	if err != nil {
		return hub, err
	}
	log, lists, err := c.ends(ctx)
	if err == nil && (!c.inStep(hub, cards) || hub.Log > log || hub.Lists > lists) {
		slog.Debug("sending and reading everything again", "cards", hub.Cards, "on the hub", cards)
		err = c.store.Fleet.StartOver(ctx, c.identity(), cards, log)
	}
	if err == nil {
		err = c.retireOldNames(ctx, hub.Archive)
	}
	if err == nil { // a cluster loses nothing when one of its servers restarts
		err = c.store.Fleet.MeetServer(ctx, cmp.Or(c.conn.ConnectedClusterName(), c.conn.ConnectedServerId()))
	}
	if err != nil {
		return hub, err
	}
	return c.store.Fleet.Hub(ctx)
}

// ends returns how far the hub's streams have come.
func (c *connection) ends(ctx context.Context) (log, lists store.HubPosition, _ error) {
	log, err := c.end(ctx, fleet.LogStream)
	if err == nil {
		lists, err = c.end(ctx, fleet.ListStream)
	}
	return log, lists, err
}

// end asks through a handle of its own, since a shared one is not safe for that.
func (c *connection) end(ctx context.Context, name string) (store.HubPosition, error) {
	stream, err := c.Stream(ctx, name)
	if err != nil {
		return 0, err
	}
	return store.HubPosition(stream.CachedInfo().State.LastSeq), nil
}

// jittered keeps the machines that lost their hub together from coming back together.
func jittered(d time.Duration) time.Duration { return d/2 + rand.N(d) }
