package spawn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"reins/internal/safetext"
	"reins/internal/tmux"
)

// NewTmuxSession runs a command in a new session on the server, or on the default one if that is gone.
// The pane outlives the command, so that the last words of an agent that cannot start stay on the screen.
func NewTmuxSession(ctx context.Context, server tmux.Server, name, dir string, args []string) (tmux.Pane, error) {
	if _, err := server.Run(ctx, "list-sessions"); err != nil {
		server = ""
	}
	pane, err := server.NewSession(ctx, name, dir, args)
	if err != nil {
		return pane, err
	}
	return pane, pane.SetRemainOnExit(ctx, "on")
}

// NewTmuxWindow is NewTmuxSession, except that from inside tmux it opens a window in the caller's own session.
func NewTmuxWindow(ctx context.Context, name, dir string, args []string) (tmux.Pane, error) {
	if os.Getenv("TMUX") != "" {
		// If that fails, the variable has outlived its server.
		if pane, err := tmux.Server("").NewWindow(ctx, name, dir, args); err == nil {
			return pane, pane.SetRemainOnExit(ctx, "on")
		}
	}
	return NewTmuxSession(ctx, "", name, dir, args)
}

// InBackground runs a command that gives a session to the agent's own daemon. It calls started, and
// then waits for the command to exit.
func InBackground(ctx context.Context, args []string, started func() error) error {
	// Unlike a pipe, a file lets the command finish if reins is killed.
	output, err := os.CreateTemp("", "reins")
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(os.Remove(output.Name()), cmd.Start()); err != nil {
		return err
	}
	if err := started(); err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait() // the error says enough
		return err
	}
	if err := cmd.Wait(); err != nil {
		said, _ := io.ReadAll(io.NewSectionReader(output, 0, 400))
		return fmt.Errorf("it did not start in the background (%w): %s", err, safetext.Line(string(said)))
	}
	return nil
}
