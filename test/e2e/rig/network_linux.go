package rig

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Network joins machines through a router. The router and each machine have a network namespace of their own,
// so that no machine can reach another's loopback, and networks of several tests do not meet.
type Network struct {
	router   *Lab
	machines int
}

// Machine is a lab on a network. It shares the test's files and processes, but has its own home.
type Machine struct {
	*Lab
	// IP is where the other machines reach it.
	IP string
}

// NewNetwork makes a network with no machine on it.
func NewNetwork(t *testing.T) *Network {
	t.Helper()
	n := &Network{router: newIsolated(t)}
	n.router.script("echo 1 >/proc/sys/net/ipv4/ip_forward")
	return n
}

// Machine adds a machine.
func (n *Network) Machine() Machine {
	n.router.T.Helper()
	n.machines++
	subnet, link := fmt.Sprintf("10.77.%d.", n.machines), fmt.Sprint("machine", n.machines)
	m := Machine{Lab: newIsolated(n.router.T), IP: subnet + "2"}
	n.router.script("ip link add "+link+" type veth peer name eth0 netns "+m.namespace,
		"ip address add "+subnet+"1/24 dev "+link, "ip link set "+link+" up")
	m.script("ip address add "+m.IP+"/24 dev eth0", "ip link set eth0 up", "ip route add default via "+subnet+"1")
	return m
}

// Cut drops every packet to and from the other machines, in silence, until Mend. Either may be repeated.
func (m Machine) Cut() {
	m.T.Helper()
	m.script(`nft 'table ip cut {
		chain in { type filter hook input priority 0; iifname "eth0" drop; }
		chain out { type filter hook output priority 0; oifname "eth0" drop; }
	}'`)
}

// Mend ends a Cut.
func (m Machine) Mend() {
	m.T.Helper()
	m.script("nft flush ruleset")
}

// HTTP returns a client that connects from this machine.
func (m Machine) HTTP() *http.Client {
	return &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true,
		DialContext: func(_ context.Context, network, address string) (conn net.Conn, _ error) {
			err := m.inNamespace(func() (err error) {
				conn, err = net.Dial(network, address)
				return err
			})
			return conn, err
		}}}
}

// inNamespace is for work that opens a socket of the lab's network.
func (l *Lab) inNamespace(work func() error) error {
	return onOwnThread(func() error {
		namespace, err := os.Open(l.namespace)
		if err != nil {
			return err
		}
		defer namespace.Close()
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		return work()
	})
}

func newIsolated(t *testing.T) *Lab {
	t.Helper()
	var namespace *os.File
	t.Cleanup(func() { _ = namespace.Close() }) // after the lab has closed, which runs commands in it
	l := New(t)
	l.Must(onOwnThread(func() error {
		err := unix.Unshare(unix.CLONE_NEWNET)
		if err == nil {
			namespace, err = os.Open("/proc/thread-self/ns/net")
		}
		return err
	}))
	l.namespace = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), namespace.Fd())
	l.listen = func(network, address string) (listener net.Listener, _ error) {
		err := l.inNamespace(func() (err error) {
			listener, err = net.Listen(network, address)
			return err
		})
		return listener, err
	}
	l.script("ip link set lo up")
	return l
}

// onOwnThread is for work that changes its thread's namespace. Go uses a thread no more if it was left locked.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- work()
	}()
	return <-done
}

func (l *Lab) script(lines ...string) {
	l.T.Helper()
	if result := l.Run(l.Command("sh", "-ec", strings.Join(lines, "\n"))); result.Code != 0 {
		l.T.Fatalf("%q: %s", lines, result.Stderr)
	}
}
