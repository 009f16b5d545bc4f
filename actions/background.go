package actions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"reins/actions/handover"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/safetext"
)

// ChannelBackground starts a successor under the agent's own daemon, with no terminal.
const ChannelBackground event.Channel = "background"

func canStop(r agent.Route) bool { return r.Stop != nil }

// startInBackground runs a command that gives the session to the agent's daemon, and waits for it to exit.
func (j *job) startInBackground(ctx context.Context, offer *handover.Offer, next launch) error {
	// Unlike a pipe, a file lets the command finish if reins is killed.
	output, err := os.CreateTemp("", "reins")
	if err != nil {
		return failed(err)
	}
	defer output.Close()
	limited, cancel := context.WithTimeout(ctx, j.patience.startUp)
	defer cancel()
	cmd := exec.CommandContext(limited, offer.Args()[0], offer.Args()[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(os.Remove(output.Name()), cmd.Start()); err != nil {
		return failed(err)
	}
	if err := j.handOver(ctx, offer, next); err != nil {
		cancel()
		_ = cmd.Wait() // it was never told what to run
		return err
	}
	if err := cmd.Wait(); err != nil {
		said, _ := io.ReadAll(io.NewSectionReader(output, 0, 400))
		return failed(fmt.Errorf("it did not start in the background (%w): %s", err, safetext.Line(string(said))))
	}
	return nil
}

func (v *view) stopChannel() event.Channel {
	if route, ok := v.route(canStop); ok {
		return route.Channel
	}
	return ChannelSignal
}

// inBackground reports whether the session runs under the agent's own daemon, or last did.
func (v *view) inBackground() bool {
	return v.seen.Job != "" || !v.seen.running() && v.record.Invocation.Background
}
