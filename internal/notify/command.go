package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"reins/internal/safetext"
	"reins/internal/wire"
)

// grace is how long a command may go on once reins is asked to stop, or its children hold its output open.
const grace = 2 * time.Second

// runOnce runs the command, unless another process already has for this notice.
func (n *Notifier) runOnce(ctx context.Context, notice Notice) error {
	if len(n.config.Command) == 0 {
		return nil
	}
	if first, err := n.store.Journal.ClaimNotification(ctx, notice.Key(), notice.occasion); !first {
		return err
	}
	var input bytes.Buffer
	if err := wire.WriteLine(&input, notice); err != nil {
		return err
	}
	running, cancel := context.WithTimeout(context.WithoutCancel(ctx), n.config.Patience())
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()

	command := exec.CommandContext(running, n.Env.ExpandHome(n.config.Command[0]), n.config.Command[1:]...)
	var complaint head
	command.Stdin, command.Stderr, command.WaitDelay = &input, &complaint, grace
	// A session of its own keeps it off reins's terminal, and lets a time-out end its children too.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	switch err := command.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case running.Err() != nil:
		return fmt.Errorf("%s was stopped after %s", command.Args[0], n.config.Patience())
	case len(complaint) > 0:
		return fmt.Errorf("%w: %s", err, safetext.Line(string(complaint)))
	default:
		return err
	}
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const size = 300
	*h = append(*h, p[:min(len(p), size-len(*h))]...)
	return len(p), nil
}
