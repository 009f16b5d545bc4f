package app

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/fleet/relay"
	"reins/store"
)

func (a *App) newRelay(link func() *fleet.Link) *relay.Relay {
	return relay.New(relay.Options{Link: link, Store: a.Store, Actions: a.Actions, Guards: a.Guards, Checkpoints: a.Checkpoints,
		Home: a.Env.Home, Cwd: a.Cwd})
}

// relay shares live states and takes other machines' actions until ctx ends.
func (a *App) relay(ctx context.Context, member fleet.Membership, report func(error)) {
	link := &fleet.Link{Membership: member}
	defer link.Close()
	a.newRelay(func() *fleet.Link { return link }).Run(ctx, report)
}

// currentLink follows a join or a leave, since a reins may stay open through either.
func (a *App) currentLink() func() *fleet.Link {
	var mu sync.Mutex
	return func() *fleet.Link {
		mu.Lock()
		defer mu.Unlock()
		if now := a.newLink(); a.sending == nil {
			a.sending = now
		} else if !reflect.DeepEqual(now.Membership, a.sending.Membership) {
			a.sending.Close()
			a.sending = now
		}
		return a.sending
	}
}

// HearOthers learns the states of other machines' sessions, unless a running reins keeps them current.
// If the hub does not answer soon, they stay unknown.
func (a *App) HearOthers(ctx context.Context) {
	const longest = 2 * time.Second
	a.heard.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, longest)
		defer cancel()
		if err := a.Relay.Refresh(ctx); err != nil {
			slog.Debug("the other machines were not heard", "error", err)
		}
	})
}

// ResolveLive is the Resolver's. It asks the hub only if the name means no session of this machine's,
// so that an action here never waits for the network.
func (a *App) ResolveLive(ctx context.Context, name string) (event.Session, error) {
	session, err := a.Resolver.ResolveLive(ctx, name)
	if err == nil && session.Host == "" || !a.Fleet.Joined() {
		return session, err
	}
	var hearing sync.WaitGroup
	hearing.Go(func() { a.HearOthers(ctx) })
	if errors.Is(err, store.ErrNotFound) {
		a.fetched.Do(func() { slog.Debug("looked for a session on the hub", "error", a.FetchOthers(ctx)) })
	}
	hearing.Wait()
	return a.Resolver.ResolveLive(ctx, name)
}
