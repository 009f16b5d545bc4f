package session

import (
	"context"
	"errors"

	"reins/internal/event"
	"reins/store"
)

type getter interface {
	Get(context.Context, event.SessionKey) (event.Session, error)
}

// Hosts names the machines of the sessions in one list, and reads each session once.
type Hosts struct {
	sessions getter
	here     event.Host
	known    map[event.SessionKey]event.Host
}

// HostsIn returns the Hosts of an archive on the machine with this name.
func HostsIn(sessions getter, here event.Host) Hosts {
	return Hosts{sessions, here, map[event.SessionKey]event.Host{}}
}

// Of returns the name that is shown for a session's machine.
func (h Hosts) Of(ctx context.Context, key event.SessionKey) (event.Host, error) {
	if _, known := h.known[key]; !known {
		session, err := h.sessions.Get(ctx, key)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return "", err
		}
		h.known[key] = session.Host.Or(h.here)
	}
	return h.known[key], nil
}
