// Package tmux is the terminal channel: it finds the pane of a process on whichever server holds
// it, reads its screen, and types into it. What a screen means comes from a Profile.
package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"reins/internal/outside"
)

// commandTimeout keeps a server that is stopped or hung from holding up its caller.
const commandTimeout = 10 * time.Second

// Server is a tmux server, by the path of its socket. The zero value is the one that a plain
// `tmux` reaches.
type Server string

// Pane is one pane of one server.
type Pane struct {
	Server Server `json:"server,omitempty"`
	// ID is tmux's own, such as "%3".
	ID string `json:"id,omitempty"`
}

// IsZero reports whether p names no pane.
func (p Pane) IsZero() bool { return p.ID == "" }

// Installed reports whether there is a tmux program to run.
func Installed() bool {
	_, err := exec.LookPath("tmux")
	return err == nil
}

// Run runs one tmux command and returns its output without the final newline.
func (s Server) Run(ctx context.Context, args ...string) (string, error) {
	return s.run(ctx, "", args)
}

// run runs several commands in one call, so that nothing comes between them.
func (s Server) run(ctx context.Context, stdin string, commands ...[]string) (out string, err error) {
	err = s.call(commands).Do(ctx, func(ctx context.Context) error {
		out, err = s.exec(ctx, stdin, commands)
		return err
	})
	return out, err
}

// read is run for commands that change nothing.
func (s Server) read(ctx context.Context, commands ...[]string) (string, error) {
	return outside.Read(ctx, s.call(commands), func(ctx context.Context) (string, error) { return s.exec(ctx, "", commands) })
}

func (s Server) call(commands [][]string) outside.Call {
	return outside.Call{Peer: "tmux " + string(s), Name: commands[len(commands)-1][0], Limit: commandTimeout}
}

func (s Server) exec(ctx context.Context, stdin string, commands [][]string) (string, error) {
	args := s.flags("-u")
	for i, command := range commands {
		if i > 0 {
			args = append(args, ";")
		}
		for _, arg := range command {
			// tmux takes a semicolon at the end of an argument for the end of the command.
			if rest, ok := strings.CutSuffix(arg, ";"); ok {
				arg = rest + `\;`
			}
			args = append(args, arg)
		}
	}
	cmd := exec.CommandContext(ctx, "tmux", args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := outside.Run(ctx, cmd)
	if err != nil {
		if message := strings.TrimSpace(out.Stderr); message != "" {
			err = errors.New(message)
		}
		return "", fmt.Errorf("tmux %s: %w", commands[0][0], err)
	}
	return strings.TrimSuffix(out.Stdout, "\n"), nil
}

func (s Server) flags(more ...string) []string {
	if s == "" {
		return more
	}
	return append([]string{"-S", string(s)}, more...)
}

// AttachCommand is the command that shows the pane to an operator who is outside its server.
func (p Pane) AttachCommand() []string {
	return append([]string{"tmux"}, p.Server.flags("attach", "-t", p.ID)...)
}

// Focus shows the pane in the server's current client. It fails if none is attached.
func (p Pane) Focus(ctx context.Context) error {
	_, err := p.Server.run(ctx, "", []string{"select-window", "-t", p.ID}, []string{"select-pane", "-t", p.ID},
		[]string{"switch-client", "-t", p.ID})
	return err
}

// Exists reports whether the server's socket is still there. It does not ask the server.
func (s Server) Exists() bool {
	_, err := os.Stat(string(s))
	return err == nil
}
