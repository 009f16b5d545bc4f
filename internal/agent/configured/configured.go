// Package configured reaches any agent through commands from the operator's config.
package configured

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/outside"
	"reins/internal/safetext"
)

// timeLimit is how long a command may run.
const timeLimit = time.Minute

// Proof is what shows that a steer has arrived.
type Proof string

// The proofs. The default is the log.
const (
	ProofLog  Proof = "log"
	ProofExit Proof = "exit"
)

// Commands is one [[commands]] table of the config.
type Commands struct {
	Agent     event.Agent `toml:"agent" help:"the agent that the commands are for, such as adk"`
	Path      string      `toml:"path" help:"the log or folder that they are for, or a pattern for either; give agent, path or both"`
	Steer     []string    `toml:"steer" help:"a program and its arguments, which gets the text on stdin"`
	Interrupt []string    `toml:"interrupt" help:"a program and its arguments"`
	Restart   []string    `toml:"restart" help:"a program and its arguments, which gets the prompt on stdin"`
	Proof     Proof       `toml:"proof" default:"log" help:"log: a steer is delivered when its text shows in the log; exit: when the command exits 0"`
}

// Validate says what is wrong with the table, if anything.
func (c Commands) Validate() error {
	_, badPattern := filepath.Match(c.Path, "")
	switch {
	case c.Agent == "" && c.Path == "":
		return errors.New("give agent or path, to say which sessions the commands are for")
	case c.Path != "" && !filepath.IsAbs(c.Path) && !strings.HasPrefix(c.Path, "~/"):
		return fmt.Errorf("path %q must begin with / or ~/", c.Path)
	case badPattern != nil:
		return fmt.Errorf("path %q: %w", c.Path, badPattern)
	case len(c.verbs()) == 0:
		return errors.New("give a steer, interrupt or restart command")
	case c.Proof != "" && c.Proof != ProofLog && c.Proof != ProofExit:
		return fmt.Errorf("proof is %q or %q, not %q", ProofLog, ProofExit, c.Proof)
	}
	return nil
}

func (c Commands) verbs() (verbs []event.Verb) {
	for verb, args := range map[event.Verb][]string{event.VerbSteer: c.Steer, event.VerbInterrupt: c.Interrupt, event.VerbRestart: c.Restart} {
		if len(args) > 0 {
			verbs = append(verbs, verb)
		}
	}
	slices.Sort(verbs)
	return verbs
}

// Logs returns the paths of a session's logs.
type Logs func(ctx context.Context, session event.SessionKey) ([]string, error)

// Add puts the commands ahead of the agents' own channels, in the order of the config.
func Add(agents []agent.Agent, tables []Commands, home string, logs Logs) error {
	for _, table := range slices.Backward(tables) {
		known := false
		for i := range agents {
			if table.Agent == "" || table.Agent == agents[i].Name {
				control := &agents[i].Controller
				control.Routers, known = slices.Insert(control.Routers, 0, agent.Router(router{table, agent.Env{Home: home}, logs})), true
			}
		}
		if !known {
			return fmt.Errorf("commands: there is no agent %q%s", table.Agent,
				cmp.Or(human.DidYouMean(string(table.Agent), agent.Names(agents)), "; `reins doctor` lists the agents"))
		}
	}
	return nil
}

type router struct {
	Commands
	env  agent.Env
	logs Logs
}

func (r router) Capabilities() []agent.Capability {
	capability := agent.Capability{Channel: agent.ChannelCommand, Actions: r.verbs()}
	if r.Path != "" {
		capability.When = "for logs at " + r.Path
	}
	return []agent.Capability{capability}
}

func (r router) Routes(ctx context.Context, target agent.Target) []agent.Route {
	paths, err := r.logs(ctx, target.Session.Key)
	if err != nil {
		return []agent.Route{{Channel: agent.ChannelCommand, Closed: "its configured commands cannot be looked up: " + err.Error()}}
	}
	log := ""
	if at := slices.IndexFunc(paths, r.covers); at >= 0 {
		log = paths[at]
	} else if r.Path != "" {
		return nil
	}
	env := []string{"REINS_AGENT=" + string(target.Session.Key.Agent), "REINS_SESSION=" + target.Session.Key.ID,
		"REINS_LOG=" + log, "REINS_CWD=" + target.Session.Cwd}
	// A command may well type into a terminal, where Enter answers a dialog.
	steer := agent.Route{Channel: agent.ChannelCommand, AsUser: true, Receipt: r.Proof == ProofExit, States: []event.State{event.StateIdle,
		event.StateWorking, event.StateLimited, event.StateUnknown, event.StateExited, event.StateCrashed}}
	if len(r.Steer) > 0 {
		steer.Steer = func(ctx context.Context, text, _ string) error { return r.run(ctx, r.Steer, env, text) }
	}
	// Where reins cannot see the agent's state, nothing but the command can tell that these worked.
	others := agent.Route{Channel: agent.ChannelCommand, Receipt: steer.Receipt || target.Instance.Session == ""}
	if len(r.Interrupt) > 0 {
		others.Interrupt = func(ctx context.Context) error { return r.run(ctx, r.Interrupt, env, "") }
	}
	if len(r.Restart) > 0 {
		others.Restart = func(ctx context.Context, prompt string) error { return r.run(ctx, r.Restart, env, prompt) }
	}
	return []agent.Route{steer, others}
}

func (r router) covers(log string) bool {
	if r.Path == "" {
		return true
	}
	pattern := filepath.Clean(r.env.ExpandHome(r.Path))
	// The archive may know a log by the far end of a link.
	named, _ := filepath.Glob(pattern)
	for i, path := range named {
		named[i], _ = filepath.EvalSymlinks(path)
	}
	for ; log != filepath.Dir(log); log = filepath.Dir(log) {
		if matches, _ := filepath.Match(pattern, log); matches || log == pattern || slices.Contains(named, log) {
			return true
		}
	}
	return false
}

// run gives the command files, not pipes, and a session of its own, so that an agent that it starts
// in the background outlives both it and reins.
func (r router) run(ctx context.Context, args, env []string, text string) error {
	stdin, err := unnamedFile(text)
	if err != nil {
		return err
	}
	defer stdin.Close()
	stderr, err := unnamedFile("")
	if err != nil {
		return err
	}
	defer stderr.Close()
	err = outside.Call{Peer: "a configured command", Name: "run", Limit: timeLimit}.Do(ctx, func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, r.env.ExpandHome(args[0]), args[1:]...)
		// Not the session's directory: a log must not choose which "./script" runs.
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = r.env.Home, append(os.Environ(), env...), stdin, stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return cmd.Run()
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil || errors.Is(err, outside.ErrSilent):
		return fmt.Errorf("%s did not end within %s; %w", args[0], timeLimit, agent.ErrMayHaveArrived)
	default:
		return fmt.Errorf("%s: %w%s", args[0], err, endOfOutput(stderr))
	}
}

func unnamedFile(content string) (*os.File, error) {
	file, err := os.CreateTemp("", "reins")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteAt([]byte(content), 0)
	err = errors.Join(err, os.Remove(file.Name()))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func endOfOutput(file *os.File) string {
	const keep = 300
	size, _ := file.Seek(0, io.SeekEnd)
	words, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-keep), keep))
	return strings.TrimSuffix(": "+safetext.Line(string(words)), ": ")
}
