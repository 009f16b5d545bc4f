package fleet

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	hubScheme    = "reins"
	mostReplicas = 5
)

// Address says where the hub is and how to be let in. It is a secret: String leaves the credential out.
type Address struct {
	// Servers are nats:// or tls:// URLs without credentials.
	Servers []string `json:"servers"`
	// Fingerprint, if set, names the only certificate that is trusted.
	Fingerprint string `json:"fingerprint,omitempty"`
	Token       string `json:"token,omitempty"`
	User        string `json:"user,omitempty"`
	Password    string `json:"password,omitempty"`
	// These are the paths of a cluster's usual files.
	Creds string `json:"creds,omitempty"`
	NKey  string `json:"nkey,omitempty"`
	CA    string `json:"tlsca,omitempty"`
	Cert  string `json:"tlscert,omitempty"`
	Key   string `json:"tlskey,omitempty"`
	// TLSFirst is for a server that shakes hands before it greets.
	TLSFirst bool `json:"tlsfirst,omitempty"`
	// Replicas is how many servers hold what reins makes. Zero means three in a cluster, and otherwise one.
	Replicas int `json:"replicas,omitempty"`
}

func (a Address) String() string {
	if a.Fingerprint != "" {
		return strings.TrimPrefix(strings.Join(a.Servers, ","), "tls://")
	}
	return strings.Join(a.Servers, ",")
}

// Fingerprint names a certificate, given in DER.
func Fingerprint(certificate []byte) string {
	sum := sha256.Sum256(certificate)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// HubAddress is what `reins hub` prints. It has no character that a shell would take for its own, except an IPv6 address's brackets.
func HubAddress(hostAndPort, token, fingerprint string) string {
	return (&url.URL{Scheme: hubScheme, User: url.User(token), Host: hostAndPort, Path: fingerprint}).String()
}

// errNoAddress never quotes the text, which may hold a credential.
var errNoAddress = errors.New("that is not an address: give the line that `reins hub` printed, or a NATS server as nats://HOST:PORT or tls://HOST:PORT")

// ParseAddress reads a hub's address, or NATS URLs with commas between them. After a "?" come the
// options of Set, as in tls://nats.example.com?creds=/run/secrets/reins.creds.
func ParseAddress(text string) (Address, error) {
	var a Address
	servers, query, _ := strings.Cut(strings.TrimSpace(text), "?")
	for server := range strings.SplitSeq(servers, ",") {
		if err := a.addServer(strings.TrimSpace(server)); err != nil {
			return a, err
		}
	}
	options, err := url.ParseQuery(query)
	if err != nil {
		return a, errNoAddress
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if err := a.Set(name, options.Get(name)); err != nil {
			return a, err
		}
	}
	return a, nil
}

func (a *Address) addServer(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{hubScheme, "nats", "tls"}, u.Scheme) {
		return errNoAddress
	}
	if _, err := strconv.ParseUint(u.Port(), 10, 16); err != nil && u.Port() != "" {
		return errNoAddress
	}
	if password, has := u.User.Password(); has {
		a.User, a.Password = u.User.Username(), password
	} else if u.User != nil {
		a.Token = u.User.Username()
	}
	if u.Scheme == hubScheme {
		a.Fingerprint, a.TLSFirst, u.Scheme = strings.TrimPrefix(u.Path, "/"), true, "tls"
		if sum, err := base64.RawURLEncoding.DecodeString(a.Fingerprint); err != nil || len(sum) != sha256.Size || a.Token == "" {
			return errors.New("the address is not whole: copy all of the line that `reins hub` printed")
		}
	}
	a.Servers = append(a.Servers, u.Scheme+"://"+u.Host)
	return nil
}

// Set gives an option by the name of its flag in the nats command.
func (a *Address) Set(name, value string) (err error) {
	files := map[string]*string{"creds": &a.Creds, "nkey": &a.NKey, "tlsca": &a.CA, "tlscert": &a.Cert, "tlskey": &a.Key}
	switch file := files[name]; {
	case file != nil:
		*file, err = filepath.Abs(value)
	case name == "tlsfirst":
		a.TLSFirst = value != "false"
	case name == "replicas":
		a.Replicas, err = strconv.Atoi(value)
		if err != nil || a.Replicas < 1 || a.Replicas > mostReplicas {
			return fmt.Errorf("replicas must be a number from 1 to %d", mostReplicas)
		}
	default:
		return errors.New("the address has an unknown option; the options are creds, nkey, tlsca, tlscert, tlskey, tlsfirst and replicas")
	}
	return err
}

// mayBePlain reports whether every server is on this machine, and none asks for TLS.
func (a Address) mayBePlain() bool {
	return a.CA+a.Cert == "" && !a.TLSFirst && !slices.ContainsFunc(a.Servers, func(server string) bool {
		u, err := url.Parse(server)
		return err != nil || u.Scheme != "nats" || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()
	})
}
