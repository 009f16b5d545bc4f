package fleet

import (
	"context"
	"sync"

	"github.com/nats-io/nats.go"
)

// Link is a connection that a process shares. It makes no network call until Conn is called.
type Link struct {
	Membership
	mu   sync.Mutex
	conn *nats.Conn
}

// Conn returns the connection, which the caller does not close. Once it is made it reconnects by
// itself, and while it is away, whatever is sent fails and is not kept for later.
func (l *Link) Conn(ctx context.Context) (_ *nats.Conn, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn == nil || l.conn.IsClosed() {
		l.conn, err = l.Connect(ctx)
	}
	return l.conn, err
}

// Close closes the connection, if there is one.
func (l *Link) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		l.conn.Close()
	}
}
