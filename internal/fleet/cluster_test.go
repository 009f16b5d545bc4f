package fleet_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"reins/internal/fleet"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

// withCertificate has the server show and demand one certificate, and returns a file with that and its key.
func withCertificate(t *testing.T, options *server.Options) string {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	options.TLSConfig = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	options.TLSConfig.ClientCAs.AppendCertsFromPEM(pair)
	return saved(t, pair)
}

func newKey(t *testing.T, create func() (nkeys.KeyPair, error)) (pair nkeys.KeyPair, public string, seed []byte) {
	pair, err := create()
	must(t, err)
	public, noPublic := pair.PublicKey()
	seed, noSeed := pair.Seed()
	must(t, errors.Join(noPublic, noSeed))
	return pair, public, seed
}

// withOperator gives the server an account that may store 1 GB, and returns the credentials file of its user.
func withOperator(t *testing.T, options *server.Options) string {
	operator, operatorID, _ := newKey(t, nkeys.CreateOperator)
	account, accountID, _ := newKey(t, nkeys.CreateAccount)
	_, systemID, _ := newKey(t, nkeys.CreateAccount)
	_, userID, seed := newKey(t, nkeys.CreateUser)
	limited := jwt.NewAccountClaims(accountID)
	limited.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: 1e9, MemoryStorage: 1e6, Streams: -1, Consumer: -1}
	options.TrustedOperators, options.SystemAccount = []*jwt.OperatorClaims{jwt.NewOperatorClaims(operatorID)}, systemID
	options.AccountResolver = &server.MemAccResolver{}
	for _, claims := range []*jwt.AccountClaims{limited, jwt.NewAccountClaims(systemID)} {
		signed, err := claims.Encode(operator)
		must(t, errors.Join(err, options.AccountResolver.Store(claims.Subject, signed)))
	}
	signed, err := jwt.NewUserClaims(userID).Encode(account)
	must(t, err)
	creds, err := jwt.FormatUserConfig(signed, seed)
	must(t, err)
	return saved(t, creds)
}

func TestSomeoneElsesServer(t *testing.T) {
	for name, test := range map[string]struct {
		// setUp returns the address, with PORT for the port.
		setUp   func(*testing.T, *server.Options) string
		refusal string
	}{
		"token": {setUp: func(_ *testing.T, o *server.Options) string {
			o.Authorization = "secret"
			return "nats://secret@127.0.0.1:PORT"
		}},
		"password": {setUp: func(_ *testing.T, o *server.Options) string {
			o.Username, o.Password = "me", "secret/?"
			return "nats://me:secret%2F%3F@localhost:PORT"
		}},
		"nkey": {setUp: func(t *testing.T, o *server.Options) string {
			_, public, seed := newKey(t, nkeys.CreateUser)
			o.Nkeys = []*server.NkeyUser{{Nkey: public}}
			return "nats://127.0.0.1:PORT?nkey=" + saved(t, seed)
		}},
		"credentials file of a small account": {setUp: func(t *testing.T, o *server.Options) string {
			return "nats://127.0.0.1:PORT?creds=" + withOperator(t, o)
		}},
		"certificates": {setUp: func(t *testing.T, o *server.Options) string {
			return fmt.Sprintf("tls://127.0.0.1:PORT?tlsca=%s&tlscert=%[1]s&tlskey=%[1]s", withCertificate(t, o))
		}},
		"unknown authority": {refusal: "certificate", setUp: func(t *testing.T, o *server.Options) string {
			withCertificate(t, o)
			return "tls://secret@127.0.0.1:PORT"
		}},
		// 0.0.0.0 leads to this test's server, and is no loopback address.
		"plain text off loopback": {refusal: "offers no TLS", setUp: func(*testing.T, *server.Options) string { return "nats://secret@0.0.0.0:PORT" }},
		"no JetStream": {refusal: "JetStream is not turned on", setUp: func(_ *testing.T, o *server.Options) string {
			o.JetStream = false
			return "nats://127.0.0.1:PORT"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			options := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(),
				AuthTimeout: 60, TLSTimeout: 60}
			text := test.setUp(t, options)
			nats, err := server.NewServer(options)
			must(t, err)
			nats.Start()
			defer nats.Shutdown()
			if !nats.ReadyForConnections(time.Minute) {
				t.Fatal("the server did not start")
			}
			address, err := fleet.ParseAddress(strings.Replace(text, "PORT", fmt.Sprint(nats.Addr().(*net.TCPAddr).Port), 1))
			must(t, err)
			member := fleet.Membership{Host: "a", Address: address}
			conn, err := member.Connect(t.Context())
			if err == nil {
				defer conn.Close()
				_, err = member.OpenStreams(t.Context(), conn)
			}
			if said := fmt.Sprint(err); (err == nil) != (test.refusal == "") || !strings.Contains(said, test.refusal) || strings.Contains(said, "secret") {
				t.Errorf("got %v, want %q", err, test.refusal)
			}
		})
	}
}
