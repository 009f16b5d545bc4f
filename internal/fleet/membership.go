// Package fleet joins this machine to others through NATS JetStream: it says who this machine is, and
// connects it. Package replica sends and receives logs, relay forwards actions, and hub is the server.
package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"reins/internal/event"
)

// The variables that make a sandbox a member without `reins join`.
const (
	AddressVariable = "REINS_FLEET"
	HostVariable    = "REINS_HOST"
	// AcceptVariable and SendOnlyVariable stand for the flags of `reins join`.
	AcceptVariable   = "REINS_ACCEPT_ACTIONS"
	SendOnlyVariable = "REINS_SEND_ONLY"
)

// ErrNotJoined says that this machine is in no fleet.
var ErrNotJoined = errors.New("this machine is in no fleet: start one with `reins hub`, then `reins join` it")

// Membership is this machine's place in a fleet. The zero value is that of a machine in none.
type Membership struct {
	Host          event.Host `json:"host"`
	Address       Address    `json:"address"`
	AcceptActions bool       `json:"accept_actions"`
	// SendOnly keeps other machines' sessions out of this archive.
	SendOnly bool `json:"send_only"`
	// FromVariables says that the environment gave it, and not a file.
	FromVariables bool `json:"-"`
}

// Joined reports whether the machine is in a fleet.
func (m Membership) Joined() bool { return m.Host != "" }

// File returns where an archive's membership is kept. It belongs to the archive, so that one named with --db stays apart.
func File(archive string) string { return archive + ".fleet" }

// Load reads the membership from the variables or, if they name no fleet, from the archive's file.
func Load(archive string, getenv func(string) string) (Membership, error) {
	if getenv(AddressVariable) != "" {
		return fromVariables(getenv)
	}
	var m Membership
	text, err := os.ReadFile(File(archive))
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return m, err
	}
	if json.Unmarshal(text, &m) != nil || m.Host.Validate() != nil || len(m.Address.Servers) == 0 {
		return Membership{}, fmt.Errorf("%s is damaged: run `reins join` again, or `reins leave`", File(archive))
	}
	return m, nil
}

func fromVariables(getenv func(string) string) (Membership, error) {
	address, err := ParseAddress(getenv(AddressVariable))
	if err != nil {
		return Membership{}, fmt.Errorf("%s: %w", AddressVariable, err)
	}
	m := Membership{Host: cmp.Or(event.Host(getenv(HostVariable)), DefaultHost()), Address: address, FromVariables: true}
	if err := m.Host.Validate(); err != nil {
		return Membership{}, fmt.Errorf("%s: %w", HostVariable, err)
	}
	for name, flag := range map[string]*bool{AcceptVariable: &m.AcceptActions, SendOnlyVariable: &m.SendOnly} {
		*flag, err = strconv.ParseBool(cmp.Or(getenv(name), "0"))
		if err != nil {
			return Membership{}, fmt.Errorf("%s must be 1 or 0", name)
		}
	}
	return m, nil
}

// DefaultHost is the first part of the system's own name for this machine.
func DefaultHost() event.Host {
	name, _ := os.Hostname() // without one, the operator is asked for a name
	name, _, _ = strings.Cut(name, ".")
	return event.Host(name)
}

// Save makes the archive a member.
func (m Membership) Save(archive string) error {
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return WriteSecret(File(archive), append(text, '\n'))
}

// WriteSecret replaces a file, in one step, with one that only its owner can read.
func WriteSecret(path string, text []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".reins-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
