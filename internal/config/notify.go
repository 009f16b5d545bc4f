package config

import (
	"errors"
	"fmt"
	"time"
)

// Notify is the [notify] table: the command that is told when an agent needs attention.
type Notify struct {
	// Command is a program and its arguments. No shell reads it.
	Command []string `toml:"command"`
	Timeout string   `toml:"timeout"`
}

// Patience returns how long the command may run.
func (n Notify) Patience() time.Duration {
	if timeout, err := time.ParseDuration(n.Timeout); err == nil {
		return timeout
	}
	return 30 * time.Second
}

func (n Notify) validate() error {
	if len(n.Command) > 0 && n.Command[0] == "" {
		return errors.New("notify.command names no program")
	}
	if timeout, err := time.ParseDuration(n.Timeout); n.Timeout != "" && (err != nil || timeout <= 0) {
		return fmt.Errorf(`notify.timeout takes a duration such as "30s", not %q`, n.Timeout)
	}
	return nil
}
