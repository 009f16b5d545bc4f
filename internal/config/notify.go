package config

import (
	"errors"
	"fmt"
	"os"
	"time"

	"reins/internal/notify/ntfy"
)

// Notify is the [notify] table: who is told when an agent needs attention.
type Notify struct {
	Command []string      `toml:"command" help:"a program and its arguments, which no shell reads; it gets the event as JSON on stdin"`
	Timeout string        `toml:"timeout" default:"30s" help:"after this long, the command and its children are killed"`
	Ntfy    ntfy.Settings `toml:"ntfy" help:"notifications on your phone, and replies from it"`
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
		return errors.New("notify.command names no program; write it as [\"program\", \"argument\"]")
	}
	if timeout, err := time.ParseDuration(n.Timeout); n.Timeout != "" && (err != nil || timeout <= 0) {
		return fmt.Errorf(`notify.timeout takes a duration such as "30s", not %q`, n.Timeout)
	}
	if err := n.Ntfy.Validate(); err != nil {
		return fmt.Errorf("notify.ntfy.%w", err)
	}
	return nil
}

// checkPrivate refuses a file from which another user could take the means to answer an agent.
func (n Notify) checkPrivate(path string) error {
	if !n.Ntfy.Secret() {
		return nil
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode().Perm()&0o044 != 0 {
		return errors.New("other users can read this file, and notify.ntfy has a token or a reply_topic; run `chmod 600` on it")
	}
	return err
}
