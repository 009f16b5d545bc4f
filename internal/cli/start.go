package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/actions/guard"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/proc"
	"reins/internal/wire"
)

// namedByPrompt is what --worktree is without a name. No branch can be called that.
const namedByPrompt = "*"

func (c *cli) startCommand() *cobra.Command {
	x, settings := &actor{cli: c, verb: actions.FindVerb(event.VerbStart)}, guard.Settings{}
	var agentName, branch, host, dir string
	command := &cobra.Command{
		Use:     "start [flags] PROMPT [-- AGENT FLAGS]",
		GroupID: groupAct,
		Short:   "Start an agent in tmux, with a prompt and a guard",
		Long: `Starts an agent in this directory, in a new tmux window or, from outside tmux, a new session, and waits until
its log shows the prompt. A PROMPT of - is read from stdin.

The guard's flags hold from the first call, and in a git repository checkpoints are on. A reins stays in the
background to see to both, until the last agent that was started this way has ended.`,
		Example: `  reins start 'Move billing to cents'
  reins start --agent codex --worktree=cents --budget 10 'Move billing to cents' -- --search`,
	}
	command.RunE = func(cmd *cobra.Command, args []string) error {
		request := actions.StartRequest{Dir: c.options.Cwd, Worktree: cmd.Flags().Changed("worktree"), Guard: map[string]string{}}
		for key, value := range settings {
			request.Guard[string(key)] = value
		}
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			dash = min(max(dash, 1), len(args)) // a prompt that begins with a dash stands after them too
			args, request.Flags = args[:dash], args[dash:]
		}
		switch {
		case len(args) == 0:
			return wrongCall("give the agent a PROMPT, as in `reins start 'Fix the failing test'`")
		case len(args) > 1 && branch == namedByPrompt:
			return wrongCall("put the prompt in quotes; to name the worktree, write --worktree=%s", args[0])
		case x.timeout < 0:
			return wrongCall("--timeout cannot be negative")
		case branch != namedByPrompt:
			request.Branch = branch
		}
		var err error
		request.Prompt, err = c.textOrStdin(strings.Join(args, " "))
		if err != nil {
			return err
		}
		return c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			request.Agent, err = agentNamed(a.Agents, agentName)
			if err != nil {
				return err
			}
			if err := placeStart(ctx, a, &request, event.Host(host), dir); err != nil {
				return err
			}
			return x.start(ctx, a, request, settings)
		})(cmd, args)
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&agentName, "agent", "", "the `AGENT` to start (default: the first that is installed)")
	flags.StringVar(&host, "host", "", "start it on the machine of this `NAME`, which joined with --accept-actions")
	flags.StringVar(&dir, "dir", "", "work in this `DIRECTORY` (default: the current one, or on another machine its like)")
	flags.StringVar(&branch, "worktree", "", "work in a new git worktree, on a new branch of this `NAME` or of one made from the prompt")
	flags.Lookup("worktree").NoOptDefVal = namedByPrompt
	flags.DurationVar(&x.timeout, "timeout", x.verb.Timeout, "how long to wait for the prompt to show in the log; 0 does not wait")
	addGuardFlags(command, settings)
	return command
}

// placeStart says on which machine a start is, and in which of that machine's directories.
func placeStart(ctx context.Context, a *app.App, request *actions.StartRequest, host event.Host, dir string) (err error) {
	request.Host, err = hostToActOn(ctx, a, host)
	if err != nil {
		return err
	}
	switch inHome := strings.HasPrefix(dir+"/", "~/"); {
	case filepath.IsAbs(dir) || inHome && request.Host != "":
		request.Dir = dir
	case inHome:
		request.Dir = a.Env.ExpandHome(dir + "/")
	case dir != "":
		request.Dir = filepath.Join(request.Dir, dir)
	}
	return nil
}

type startLine struct {
	wire.Action
	Agent    event.Agent `json:"agent"`
	Cwd      string      `json:"cwd"`
	Worktree string      `json:"worktree,omitempty"`
	Branch   string      `json:"branch,omitempty"`
}

func (x *actor) start(ctx context.Context, a *app.App, request actions.StartRequest, settings guard.Settings) error {
	entry, err := a.Actions.Start(ctx, request)
	if err != nil {
		return fmt.Errorf("nothing was started: %w", err)
	}
	waiting, stop := context.WithTimeout(ctx, x.timeout)
	defer stop()
	entry, err = a.Actions.Wait(waiting, entry.ID, func(e event.Entry) {
		if actions.StartOf(e).InDialog { // the operator needs the terminal back to answer it
			stop()
		}
	})
	if err != nil {
		return err
	}
	if err := x.printStart(entry); err != nil {
		return err
	}
	switch {
	case entry.Status.Open():
		x.warn("the start is not complete: %s\nA reins in the background carries it on; `reins actions --wait %d` waits for that.", entry.Reason, entry.ID)
		if x.timeout == 0 {
			return nil
		}
		return exitError{code: exitFailure}
	case entry.Status != event.StatusDelivered:
		return fmt.Errorf("start %s: %s", entry.Status, entry.Reason)
	case len(settings) > 0:
		warnings, err := a.Relay.AllGuards().Check(ctx, entry.Session, nil)
		if err != nil {
			warnings = append(warnings, err.Error())
		}
		x.warnEach(warnings)
	}
	return nil
}

func (c *cli) printStart(e event.Entry) error {
	start := actions.StartOf(e)
	text := fmt.Sprintf("start %s: %s", human.ShortID(e.Session.ID), e.Status)
	if e.Attach != "" {
		text += fmt.Sprintf("\n  agent      %s\n  directory  %s", e.Session.Agent, start.Dir)
		if start.Worktree.Branch != "" {
			text += "\n  branch     " + start.Worktree.Branch
		}
		text += "\n  attach     " + actions.AttachText(e)
	}
	return printResult(c, startLine{wire.NewAction(e, c.here), e.Session.Agent, start.Dir, string(start.Worktree.Root), start.Worktree.Branch}, "%s\n", text)
}

// standByCommand is the hidden command that guards the agents which start began.
const standByCommand = "__standby"

func (c *cli) standByCommand() *cobra.Command {
	return &cobra.Command{Use: standByCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: c.withArchive(func(ctx context.Context, a *app.App, _ []string) error { return a.StandBy(ctx) })}
}

func detachStandBy(archive string) error { return detachStandByWith(archive) }

func detachStandByWith(archive string, variables ...string) error {
	cmd := proc.Detached(standByCommand, "--db", archive)
	cmd.Env = append(os.Environ(), variables...)
	cmd.Dir = "/" // it must not hold on to a worktree
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("no reins could be left running to guard the agent: %w", err)
	}
	go func() { _ = cmd.Wait() }() // only so that it leaves no zombie under the TUI
	return nil
}
