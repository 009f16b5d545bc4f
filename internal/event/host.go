package event

import (
	"cmp"
	"fmt"
	"strings"
)

// Host is the name of a machine in a fleet. In the archive, the empty name means this machine.
type Host string

// Or gives the name that is shown: its own, or for this machine's empty one the name here, which is empty too before it has joined.
func (h Host) Or(here Host) Host { return cmp.Or(h, here) }

// Is compares names as the operator types them, in either case.
func (h Host) Is(other Host) bool { return strings.EqualFold(string(h), string(other)) }

const longestHost = 63

// Validate refuses a name that could not be one part of a subject, a key or a file's name.
func (h Host) Validate() error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if h == "" || len(h) > longestHost || h[0] == '-' || strings.Trim(string(h), allowed) != "" {
		return fmt.Errorf("%.70q cannot name a machine: use up to %d letters, digits, - and _, as in build-1", string(h), longestHost)
	}
	return nil
}
