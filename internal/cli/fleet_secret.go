package cli

import (
	"os"

	"reins/internal/fleet"
)

// hideFleetAddress takes the address out of the environment, so that no agent, hook or check that reins starts inherits it.
// This process still reads it, and hands it to the one that stands by for it.
func (c *cli) hideFleetAddress() {
	address := os.Getenv(fleet.AddressVariable)
	if address == "" {
		return
	}
	_ = os.Unsetenv(fleet.AddressVariable) // it fails on no system that reins runs on
	c.options.Env.Getenv = func(name string) string {
		if name == fleet.AddressVariable {
			return address
		}
		return os.Getenv(name)
	}
	c.options.DetachStandBy = func(archive string) error { return detachStandByWith(archive, fleet.AddressVariable+"="+address) }
}
