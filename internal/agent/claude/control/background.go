package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/outside"
	"reins/internal/proc"
	"reins/internal/safetext"
)

// Daemon is the channel to the daemon that runs background sessions, and revives any that a signal ends.
const Daemon event.Channel = "daemon"

type daemon struct{ dir string }

// job is what the daemon keeps of a background session. Its flags follow the permission mode.
type job struct {
	ID          string            `json:"daemonShort"`
	Session     string            `json:"sessionId"`
	State       string            `json:"state"`
	Flags       []string          `json:"respawnFlags"`
	ProviderEnv map[string]string `json:"providerEnv"`
	Isolation   string            `json:"bgIsolation"`
	UpdatedAt   time.Time         `json:"updatedAt"`
}

func (d daemon) job(id string) (j job) {
	data, _ := os.ReadFile(filepath.Join(d.dir, "jobs", filepath.Base(id), "state.json"))
	_ = json.Unmarshal(data, &j) // without one, there is no such job
	return j
}

func (d daemon) process() (proc.ID, bool) {
	var lock registration
	data, _ := os.ReadFile(filepath.Join(d.dir, "daemon.lock"))
	_ = json.Unmarshal(data, &lock) // without one, no process is found
	return thisSystem().process(lock)
}

// origin returns what would start a job again. Its own process shows nothing of that: it began as
// a spare, and was sent its flags and variables later.
func (d daemon) origin(id string) (agent.Origin, error) {
	process, runs := d.process()
	args, _ := process.Args()
	env, err := process.Environ()
	if !runs || err != nil {
		return agent.Origin{}, fmt.Errorf("the daemon of Claude Code: %w", proc.ErrGone)
	}
	j := d.job(id)
	if j.ID == "" {
		return agent.Origin{}, fmt.Errorf("the daemon of Claude Code has no record of job %s", id)
	}
	for name, value := range j.ProviderEnv {
		env = append(env.Without(name), name+"="+value)
	}
	args = slices.Concat(launcher.Replayable(args).Program, []string{"--bg"}, j.Flags)
	// A session that was moved here edits its directory, but a new one would have to make a worktree.
	if j.Isolation == "none" && !slices.Contains(j.Flags, "--settings") {
		args = append(args, "--settings", `{"worktree":{"bgIsolation":"none"}}`)
	}
	return agent.Origin{Args: args, Env: env}, nil
}

func (d daemon) Routes(_ context.Context, target agent.Target) []agent.Route {
	id := target.Instance.Job
	// For ten seconds after a crash there is no process, but the daemon is about to start one.
	if session := target.Session.Key.ID; target.Instance.Process.IsZero() {
		if j := d.job(fmt.Sprintf("%.8s", session)); j.Session == session && j.State == "crashed" {
			id = j.ID
		}
	}
	if id == "" || strings.HasPrefix(id, "-") {
		return nil
	}
	if _, runs := d.process(); !runs {
		return nil
	}
	return []agent.Route{{Channel: Daemon, Stop: func(ctx context.Context) error { return d.stop(ctx, id) }}}
}

// command returns the command line of Claude Code that does something to a job, and the job's environment.
func (d daemon) command(verb, id string) ([]string, proc.Environ, error) {
	origin, err := d.origin(id)
	if err != nil {
		return nil, nil, err
	}
	program := launcher.Replayable(origin.Args).Program
	process, _ := d.process()
	// A relative path would be the daemon's, and an update may have removed its own file.
	path, _ := process.Executable()
	if _, err := exec.LookPath(path); err != nil {
		path = program[0]
	}
	return slices.Concat([]string{path}, program[1:], []string{verb, id}), origin.Env, nil
}

// AttachCommand shows a background session in the terminal that runs it.
func (d daemon) AttachCommand(instance agent.Instance) ([]string, error) {
	args, _, err := d.command("attach", instance.Job)
	return args, err
}

func (d daemon) stop(ctx context.Context, id string) error {
	args, env, err := d.command("stop", id)
	if err != nil {
		return err
	}
	out, err := outside.Call{Peer: "claude daemon", Name: "stop", Limit: 15 * time.Second}.Run(ctx, args, func(cmd *exec.Cmd) { cmd.Env = env })
	if err != nil {
		return fmt.Errorf("claude stop %s: %.300s", id, cmp.Or(safetext.Line(out.Stdout+out.Stderr), err.Error()))
	}
	return nil
}

func (daemon) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: Daemon, Actions: []event.Verb{event.VerbStop}, When: "for a background session"}}
}
