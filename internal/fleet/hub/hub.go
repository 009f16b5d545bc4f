// Package hub runs a one-node NATS server with JetStream, which only those who have its address can use.
package hub

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"reins/internal/fleet"
)

// Options say where a hub listens and what it keeps.
type Options struct {
	// Folder holds the data, the certificate and the credential.
	Folder string
	// Listen is HOST:PORT. Port 0 takes a free one.
	Listen string
	// Advertise, if set, is the HOST or HOST:PORT by which the others reach it.
	Advertise string
	// Keep changes the retention. A zero field stays as it was, which at first is the default.
	Keep fleet.Retention
	// NewCredential shuts out everyone who has the old address.
	NewCredential bool
	// Warn, if set, gets the server's warnings.
	Warn func(string)
}

// Hub is a running server.
type Hub struct {
	// Address is what `reins join` takes. It is a secret.
	Address string
	// Listening is the HOST:PORT that it listens on.
	Listening string
	Keep      fleet.Retention
	server    *server.Server
	lock      *flock.Flock
}

// Start returns once the hub takes connections.
func Start(ctx context.Context, o Options) (_ *Hub, err error) {
	listen, err := net.ResolveTCPAddr("tcp", o.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q, which should be like 127.0.0.1:4222 or :4222: %w", o.Listen, err)
	}
	if err := os.MkdirAll(o.Folder, 0o700); err != nil {
		return nil, err
	}
	// Not a lease: a hub that is only suspended still has its files open.
	lock := flock.New(filepath.Join(o.Folder, "lock"), flock.SetPermissions(0o600))
	if free, err := lock.TryLock(); !free {
		return nil, cmp.Or(err, fmt.Errorf("another hub is using %s: stop that one first", o.Folder))
	}
	defer func() {
		if err != nil {
			_ = lock.Unlock()
		}
	}()
	keys, err := loadKeys(o.Folder, o.NewCredential)
	if err != nil {
		return nil, err
	}
	options := &server.Options{ServerName: "reins-hub", Port: cmp.Or(listen.Port, server.RANDOM_PORT), NoSigs: true,
		JetStream: true, StoreDir: o.Folder, Authorization: keys.token, AuthTimeout: 10, TLSTimeout: 10, TLSHandshakeFirst: true,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{keys.certificate}},
		// The server would refuse a retention that is larger than the free disk, even one that it holds already.
		JetStreamMaxStore: 1 << 60, JetStreamMaxMemory: 1 << 30, PingInterval: 10 * time.Second}
	if listen.IP != nil {
		options.Host = listen.IP.String()
	}
	h := &Hub{lock: lock}
	h.server, err = server.NewServer(options)
	if err != nil {
		return nil, err
	}
	log := &serverLog{warn: o.Warn}
	h.server.SetLogger(log, false, false)
	h.server.Start()
	if failure := log.fatal.Load(); failure != nil || !h.server.ReadyForConnections(time.Minute) {
		h.Stop()
		return nil, fmt.Errorf("the hub did not start: %s", *cmp.Or(log.fatal.Load(), new("it took too long")))
	}
	port := strconv.Itoa(h.server.Addr().(*net.TCPAddr).Port)
	h.Listening = net.JoinHostPort(options.Host, port)
	h.Address = fleet.HubAddress(advertised(o.Advertise, listen.IP, port), keys.token, fleet.Fingerprint(keys.certificate.Certificate[0]))
	if err := h.setRetention(ctx, o.Keep); err != nil {
		h.Stop()
		return nil, err
	}
	return h, nil
}

func advertised(given string, listening net.IP, port string) string {
	if _, _, err := net.SplitHostPort(given); err == nil {
		return given
	}
	host := listening.String()
	if listening == nil || listening.IsUnspecified() {
		host, _ = os.Hostname()
	}
	return net.JoinHostPort(cmp.Or(given, host, "localhost"), port)
}

func (h *Hub) setRetention(ctx context.Context, keep fleet.Retention) error {
	address, err := fleet.ParseAddress(h.Address)
	if err != nil {
		return err
	}
	// Within the process nobody can stand in between.
	conn, err := nats.Connect("", nats.InProcessServer(h.server), nats.Token(address.Token), nats.TLSHandshakeFirst(),
		nats.Secure(&tls.Config{InsecureSkipVerify: true}))
	if err != nil {
		return err
	}
	defer conn.Close()
	streams, err := fleet.Membership{Address: address}.OpenStreams(ctx, conn, jetstream.WithDefaultTimeout(time.Minute))
	if err != nil {
		return err
	}
	had := streams.Log.CachedInfo().Config
	h.Keep = fleet.Retention{Age: cmp.Or(keep.Age, had.MaxAge), Bytes: cmp.Or(keep.Bytes, had.MaxBytes)}
	_, err = streams.UpdateStream(ctx, fleet.LogConfig(h.Keep, 1))
	return err
}

// Stop ends the server, with all its data on disk.
func (h *Hub) Stop() {
	h.server.Shutdown()
	h.server.WaitForShutdown()
	_ = h.lock.Unlock() // the process's end does the same
}

// serverLog is a server.Logger. Its debug and trace lines are dropped, since they can quote a credential.
type serverLog struct {
	warn  func(string)
	fatal atomic.Pointer[string]
}

func (l *serverLog) Noticef(format string, v ...any) {
	slog.Debug("hub", "notice", fmt.Sprintf(format, v...))
}
func (l *serverLog) Errorf(format string, v ...any) { l.Warnf(format, v...) }
func (l *serverLog) Debugf(string, ...any)          {}
func (l *serverLog) Tracef(string, ...any)          {}

func (l *serverLog) Fatalf(format string, v ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, v...)))
}

func (l *serverLog) Warnf(format string, v ...any) {
	if l.warn != nil && !strings.Contains(format, "TLS Handshake First") { // that one is about a setting of ours
		l.warn(fmt.Sprintf(format, v...))
	}
}
