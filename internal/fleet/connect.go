package fleet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// DialLimit is how long the hub may take to let a connection in.
	DialLimit = 4 * time.Second
	// A connection that leaves three pings unanswered is taken for dead.
	pingEvery = 5 * time.Second
)

// The reasons for which trying again will not help.
var (
	ErrRefused  = errors.New("it refused the credential; if that was replaced, join again with the new address")
	ErrWrongHub = errors.New("its certificate is not the one in the address; if the hub was set up anew, join again with its new address")
	errNoTLS    = errors.New("it offers no TLS, and reins sends no plain text off loopback: turn TLS on there, or go through an ssh tunnel")
)

// Hopeless reports whether an error of Connect will last for as long as the address is the same.
func Hopeless(err error) bool {
	_, badFile := errors.AsType[*fs.PathError](err)
	return badFile || errors.Is(err, ErrRefused) || errors.Is(err, ErrWrongHub) || errors.Is(err, errNoTLS)
}

// Connect opens a connection, which the caller closes. It reconnects by itself unless an option says otherwise.
func (m Membership) Connect(ctx context.Context, more ...nats.Option) (*nats.Conn, error) {
	if !m.Joined() {
		return nil, ErrNotJoined
	}
	dialing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)() // ctx ends only the first attempt, not those that reconnect
	options, err := m.Address.options(dialing)
	if err != nil {
		return nil, err
	}
	options = append(options, nats.Name("reins "+string(m.Host)), nats.Timeout(DialLimit), nats.PingInterval(pingEvery), nats.MaxPingsOutstanding(3),
		nats.MaxReconnects(-1), nats.ReconnectWait(time.Second), nats.ReconnectBufSize(-1), nats.IgnoreAuthErrorAbort(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Debug("the hub", "error", err) }))
	conn, err := nats.Connect(strings.Join(m.Address.Servers, ","), append(options, more...)...)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, nats.ErrAuthorization):
		err = ErrRefused
	case errors.Is(err, ErrWrongHub):
		err = ErrWrongHub
	case errors.Is(err, nats.ErrSecureConnWanted):
		err = errNoTLS
	case errors.Is(err, nats.ErrNoServers):
		err = errors.New("nothing answers there")
	case errors.Is(err, os.ErrDeadlineExceeded) && dialed(err) && !m.Address.TLSFirst:
		err = errors.New("it takes the connection, but does not greet; for a `reins hub`, give the whole line that it printed, " +
			"which begins with reins://, and for a cluster that shakes hands first, add --tlsfirst")
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = errors.New("it does not answer in time")
	}
	return nil, fmt.Errorf("cannot reach the hub at %s: %w", m.Address, err)
}

// dialed reports whether an error came after the connection was made.
func dialed(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op != "dial"
}

func (a Address) options(dialing context.Context) ([]nats.Option, error) {
	dial := dialer{ctx: dialing, onlyLoopback: a.mayBePlain()}
	options := []nats.Option{nats.SetCustomDialer(dial), nats.SkipHostLookup(), nats.Token(a.Token), nats.UserInfo(a.User, a.Password)}
	switch {
	case a.Fingerprint != "":
		// The fingerprint takes the place of a name and an authority, so the address also works through a tunnel.
		options = append(options, nats.Secure(&tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true, VerifyConnection: a.checkFingerprint}))
	case !dial.onlyLoopback:
		options = append(options, nats.Secure())
	}
	if a.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if a.CA != "" {
		options = append(options, nats.RootCAs(a.CA))
	}
	if a.Cert+a.Key != "" {
		options = append(options, nats.ClientCert(a.Cert, a.Key))
	}
	if a.Creds != "" {
		options = append(options, nats.UserCredentials(a.Creds))
	}
	if a.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(a.NKey)
		return append(options, option), err
	}
	return options, nil
}

func (a Address) checkFingerprint(state tls.ConnectionState) error {
	if Fingerprint(state.PeerCertificates[0].Raw) != a.Fingerprint {
		return ErrWrongHub
	}
	return nil
}

// dialer keeps a connection that may be plain on loopback, whichever other servers a cluster names.
type dialer struct {
	ctx          context.Context
	onlyLoopback bool
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: DialLimit, Control: func(_, resolved string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(resolved); d.onlyLoopback && (err != nil || !to.Addr().IsLoopback()) {
			return errors.New("reins sends no plain text off loopback")
		}
		return nil
	}}).DialContext(d.ctx, network, address)
}

// Replicas returns how many servers should hold a stream or a bucket that is made over this connection.
func (m Membership) Replicas(conn *nats.Conn) int {
	switch {
	case m.Address.Replicas > 0:
		return m.Address.Replicas
	case conn.ConnectedClusterName() != "" && len(conn.Servers()) >= 3:
		return 3
	}
	return 1
}
