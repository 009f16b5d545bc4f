package tmux

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"reins/internal/poll"
	"reins/internal/proc"
)

// ErrBusy says that a pane runs something other than a shell at its prompt.
var ErrBusy = errors.New("the pane runs another program")

// RemainOnExit returns the pane's own setting of that option, or "" if it has none.
func (p Pane) RemainOnExit(ctx context.Context) (string, error) {
	return p.Server.Run(ctx, "show-options", "-p", "-v", "-t", p.ID, "remain-on-exit")
}

// SetRemainOnExit says whether the pane outlives its root process. "" removes the pane's own setting.
func (p Pane) SetRemainOnExit(ctx context.Context, value string) error {
	args := []string{"set-option", "-p", "-t", p.ID, "remain-on-exit", value}
	if value == "" {
		args = []string{"set-option", "-p", "-u", "-t", p.ID, "remain-on-exit"}
	}
	_, err := p.Server.Run(ctx, args...)
	return err
}

// Free returns nil if Start could use the pane: its root has ended, or a shell waits in it. A shell
// gets its terminal back a moment after its program ends, and Start waits for that.
func (p Pane) Free(ctx context.Context) error {
	screen, err := p.Read(ctx)
	if err != nil {
		return err
	}
	if _, err := screen.Foreground(); errors.Is(err, proc.ErrGone) || screen.atShell() {
		return nil
	}
	return ErrBusy
}

// Start runs a command of two or more words in the pane, waiting a moment for it to be free.
func (p Pane) Start(ctx context.Context, dir string, args []string) error {
	for deadline := time.Now().Add(redrawTimeout); time.Now().Before(deadline); {
		screen, err := p.Read(ctx)
		switch {
		case err != nil:
			return err
		case screen.Dead:
			_, err := p.Server.Run(ctx, append([]string{"respawn-pane", "-t", p.ID, "-c", literal(dir), "--"}, args...)...)
			return err
		case screen.atShell():
			// C-l clears what could be taken for the new process's screen.
			// C-u drops what was typed ahead. The space keeps the line out of most shells' history.
			_, err := p.Server.run(ctx, "", p.leaveModes(), []string{"send-keys", "-t", p.ID, "C-l", "C-e", "C-u"},
				[]string{"send-keys", "-l", "-t", p.ID, " " + Quote(args)}, []string{"send-keys", "-t", p.ID, "Enter"})
			return err
		}
		if err := poll.Sleep(ctx, redrawPoll); err != nil {
			return err
		}
	}
	return ErrBusy
}

// Environ returns the variables that a command started in the pane is known to get. For a pane with
// no ID, they are those of a new session on its server.
func (p Pane) Environ(ctx context.Context) proc.Environ {
	commands := [][]string{{"show-environment", "-g"}}
	if !p.IsZero() {
		if screen, err := p.Read(ctx); err == nil && !screen.Dead {
			shell, _ := screen.Foreground()
			env, _ := shell.Environ()
			return env
		}
		commands = slices.Insert(commands, 0, []string{"show-environment", "-t", p.ID})
	}
	out, _ := p.Server.run(ctx, "", commands...) // a server that is gone has none
	return strings.Split(out, "\n")
}

// atShell reports whether an interactive shell, not a script, gets the pane's keys.
func (s Screen) atShell() bool {
	front, err := s.Foreground()
	if err != nil || s.Deaf || !slices.Contains([]string{"sh", "bash", "zsh", "fish", "dash", "ash", "ksh", "mksh", "tcsh", "csh"}, front.Name) {
		return false
	}
	args, err := front.Args()
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--rcfile" || arg == "--init-file":
			i++
		case !strings.HasPrefix(arg, "-"):
			return false // a script, or the command after -c
		}
	}
	return err == nil
}

// NewSession runs a command of two or more words in a new detached session, and starts the server if need be.
func (s Server) NewSession(ctx context.Context, name, dir string, args []string) (Pane, error) {
	out, err := s.Run(ctx, append([]string{"new-session", "-d", "-P", "-F", paneFormat, "-s", name,
		"-x", "120", "-y", "40", "-c", literal(dir), "--"}, args...)...)
	return parsePane(out), err
}

// NewWindow runs a command of two or more words in a new window of the current session, without going there.
func (s Server) NewWindow(ctx context.Context, name, dir string, args []string) (Pane, error) {
	out, err := s.Run(ctx, append([]string{"new-window", "-d", "-P", "-F", paneFormat, "-n", name, "-c", literal(dir), "--"}, args...)...)
	return parsePane(out), err
}

// literal keeps tmux from expanding a value as a format, which can run commands.
func literal(value string) string { return strings.ReplaceAll(value, "#", "##") }

// Quote writes a command so that a shell reads back the same words.
func Quote(args []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:%@+,"
	words := slices.Clone(args)
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
