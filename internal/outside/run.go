package outside

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"time"
)

// Output is what a program wrote.
type Output struct{ Stdout, Stderr string }

// Run runs a command that was made with ctx, and returns as soon as that ends. It does not wait for
// a daemon that the command started, or a hung server that it called, to close the pipes.
func Run(ctx context.Context, cmd *exec.Cmd) (Output, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	select {
	case <-ctx.Done():
		return Output{}, ctx.Err()
	case err := <-done:
		if errors.Is(err, exec.ErrWaitDelay) {
			err = nil
		}
		return Output{stdout.String(), stderr.String()}, err
	}
}

// Run is [Call.Do] for a program, which prepare may give an environment, a directory or an input.
func (c Call) Run(ctx context.Context, args []string, prepare func(*exec.Cmd)) (out Output, err error) {
	err = c.Do(ctx, func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		prepare(cmd)
		out, err = Run(ctx, cmd)
		return err
	})
	return out, err
}
