// Package spawn starts, supervises and ends an agent's process, for restart, resume and runs alike.
//
// [Prepare] works out a command that can start. One that has a terminal gets there through package
// envpipe, in a pane, in [NewTmuxSession] or [InBackground]. One that has none runs under a [Keeper].
// Either way the process is known, and can be journalled, before it runs the agent. [Processes.End]
// ends an agent with all that it started. The package knows nothing of the archive.
package spawn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"reins/actions/spawn/envpipe"
	"reins/internal/agent"
	"reins/internal/outside"
	"reins/internal/proc"
	"reins/internal/safetext"
	"reins/internal/tmux"
)

var (
	// ErrNotFound is wrapped by the error for a program that is not installed.
	ErrNotFound = errors.New("cannot be found")
	// ErrDirGone is wrapped by the error for a directory that no longer exists.
	ErrDirGone = errors.New("is gone")
)

// Request asks for an agent's process.
type Request struct {
	agent.Launch
	Dir string
	// Env is nil for the environment of the terminal that it starts in.
	Env proc.Environ
	// LastExecutable, if known, is what the predecessor ran. It is the last place to look for the program.
	LastExecutable string
}

// Agent is an agent that is ready to start.
type Agent struct {
	agent.Command
	Program envpipe.Program
}

// Prepare builds the agent's command, and fails unless its directory and its program exist.
func Prepare(launcher agent.Launcher, request Request) (Agent, error) {
	command, err := launcher.Command(request.Launch)
	if err != nil {
		return Agent{}, err
	}
	if hasMasked(request.Flags) {
		return Agent{}, errors.New("its flags held a secret, which reins does not keep; start it yourself, with the secret put back: " + tmux.Quote(command.Args))
	}
	if info, err := os.Stat(request.Dir); err != nil || !info.IsDir() {
		return Agent{}, fmt.Errorf("its directory %q %w; put it back", request.Dir, ErrDirGone)
	}
	path := request.find(command.Args[0])
	if path == "" {
		return Agent{}, fmt.Errorf("the program %q %w", command.Args[0], ErrNotFound)
	}
	return Agent{command, envpipe.Program{Path: path, Args: command.Args, Dir: request.Dir, Env: request.Env, Unset: command.Unset}}, nil
}

// Script is a shell command, to be run as an agent is.
func Script(dir, command, input string) Agent {
	return Agent{agent.Command{Stdin: input}, envpipe.Program{Path: "/bin/sh", Args: []string{"/bin/sh", "-c", command}, Dir: dir}}
}

// find looks where the agent's own shell did, then where ours would, then at what last ran.
func (r Request) find(name string) string {
	var places []string
	if strings.Contains(name, "/") {
		places = append(places, name)
	}
	for _, dir := range filepath.SplitList(r.Env.Get("PATH") + string(filepath.ListSeparator) + os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && !strings.Contains(name, "/") {
			places = append(places, filepath.Join(dir, name))
		}
	}
	// An agent that renames its process has an interpreter there, which alone would start nothing.
	if strings.Contains(r.LastExecutable, filepath.Base(name)) {
		places = append(places, r.LastExecutable)
	}
	for _, place := range places {
		if !filepath.IsAbs(place) {
			place = filepath.Join(r.Dir, place)
		}
		if _, err := exec.LookPath(place); err == nil {
			return place
		}
	}
	return ""
}

// Try runs the agent's harmless probe, so that nothing is stopped for a program that cannot start.
func (a Agent) Try(ctx context.Context, limit time.Duration) error {
	if len(a.Probe) == 0 {
		return nil
	}
	out, err := outside.Call{Peer: a.Program.Path, Name: "probe", Limit: limit}.Run(ctx, append([]string{a.Program.Path}, a.Probe[1:]...),
		func(cmd *exec.Cmd) { cmd.Dir, cmd.Env = a.Program.Dir, a.Program.Environ() })
	if err != nil {
		return fmt.Errorf("%s does not start (%w): %.300s; repair it first", a.Program.Path, err, safetext.Line(out.Stdout+out.Stderr))
	}
	return nil
}
