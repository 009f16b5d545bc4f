package app

import "reins/internal/fleet"

// Membership reads this machine's place in a fleet as it is now.
func (a *App) Membership() (fleet.Membership, error) {
	return fleet.Load(a.Store.Path(), a.Env.Getenv)
}

// newLink takes a membership that cannot be read for none, so that local work goes on. Whatever syncs reports it.
func (a *App) newLink() *fleet.Link {
	member, _ := a.Membership()
	return &fleet.Link{Membership: member}
}
