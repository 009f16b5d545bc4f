package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/actions/loop"
	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/price"
	"reins/internal/safetext"
	"reins/internal/wire"
)

func (c *cli) runsCommand() *cobra.Command {
	var limit count
	var id int64
	command := &cobra.Command{
		Use:     "runs",
		GroupID: groupAct,
		Short:   "List runs; show, pause or stop one, pin a steer, or accept a flagged change",
		Long:    "Lists runs, the newest first. Each subcommand is for the latest run of this working tree, or the one that --run names.",
		Args:    cobra.NoArgs,
		RunE:    c.withApp(func(ctx context.Context, a *app.App, _ []string) error { return c.listRuns(ctx, a, int(limit)) }),
	}
	command.Flags().Var(&limit, "limit", "the most runs to list; 0 is all")
	add := func(use, short string, args cobra.PositionalArgs, do func(context.Context, *app.App, loop.Run, []string) error) {
		sub := &cobra.Command{Use: use, Short: short, Args: args}
		sub.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			run, err := a.Runs.Get(ctx, id)
			if !sub.Flags().Changed("run") {
				run, err = a.Runs.In(ctx, a.Cwd)
			}
			if err != nil {
				return err
			}
			return runError(do(ctx, a, run, args))
		})
		sub.Flags().Int64Var(&id, "run", 0, "the run's `ID` (default: the latest of this working tree)")
		command.AddCommand(sub)
	}
	add("show", "Show a run's iterations, checks, flags and pins", cobra.NoArgs, c.showRun)
	add("wait", "Wait for a run's end, and exit as `reins run` does", cobra.NoArgs, c.waitForRun)
	add("pause", "End the agent and hold the run", cobra.NoArgs, c.haltRun((*loop.Service).Pause))
	add("stop", "End the agent and the run, which can be resumed", cobra.NoArgs, c.haltRun((*loop.Service).Stop))
	add("accept [FLAG...]", "Let flagged changes stand: those named, or all", cobra.ArbitraryArgs, c.acceptFlags)
	add("pin TEXT", "Give a steer to every later iteration", cobra.MinimumNArgs(1), c.pinSteer)
	add("unpin PIN", "Withdraw a pinned steer", cobra.ExactArgs(1), unpinSteer)
	command.AddCommand(c.standbyCommand())
	return command
}

func (c *cli) listRuns(ctx context.Context, a *app.App, limit int) error {
	runs, err := a.Runs.List(ctx, limit)
	if err != nil {
		return err
	}
	list := newTable(">RUN", "STATE", ">AGE", ">ITERATIONS", ">FEATURES", ">COST", "FOLDER", "TASK")
	for _, run := range runs {
		if c.json {
			if err := c.printRun(ctx, a, run); err != nil {
				return err
			}
			continue
		}
		cost, err := runCost(ctx, a, run)
		if err != nil {
			return err
		}
		passing := ""
		if run.Features.Total > 0 {
			passing = run.Features.String()
		}
		list.add(strconv.FormatInt(run.ID, 10), string(run.Standing()), human.Age(time.Since(run.StartedAt)), strconv.Itoa(run.Iteration()),
			passing, cost, human.Path(run.Spec.Dir, a.Env.Home), fmt.Sprintf("%.60s", safetext.Line(run.Spec.Task)))
	}
	if len(runs) == 0 && !c.json {
		c.warn("no runs; `reins run` starts one")
	}
	if len(runs) == 0 || c.json {
		return nil
	}
	return list.write(c.stdout)
}

func runCost(ctx context.Context, a *app.App, run loop.Run) (string, error) {
	if run.Spec.Command != "" {
		return "", nil
	}
	spend, err := a.Runs.Spend(ctx, run)
	if run.Spec.Budget > 0 {
		return fmt.Sprintf("%s of %s", spend.ForBudget(), price.Cost{USD: run.Spec.Budget}), err
	}
	return spend.String(), err
}

func (c *cli) showRun(ctx context.Context, a *app.App, run loop.Run, _ []string) error {
	if err := c.printRun(ctx, a, run); err != nil || c.json {
		return err
	}
	cost, err := runCost(ctx, a, run)
	if err != nil {
		return err
	}
	spec := run.Spec
	facts := [][2]string{{"folder", human.Path(spec.Dir, a.Env.Home)}, {"done when", spec.Done},
		{"agent", strings.Join(append([]string{string(spec.Agent) + spec.Command}, spec.Flags...), " ")},
		{"spent", cost}, {"output", human.Path(run.Output(), a.Env.Home)}}
	if run.Features.Total > 0 {
		facts = append(facts, [2]string{"features", run.Features.String()})
	}
	for _, path := range spec.Protect {
		facts = append(facts, [2]string{"protected", run.Tree.Name(path)})
	}
	for _, pin := range run.Pins {
		facts = append(facts, [2]string{"pin", fmt.Sprintf("%d %s", pin.ID, pin.Text)})
	}
	for _, flag := range run.Flags() {
		facts = append(facts, [2]string{"flag", flag.ID + " " + flag.String()})
	}
	var text strings.Builder
	for _, fact := range facts {
		if fact[1] != "" {
			fmt.Fprintf(&text, "  %-10s %s\n", fact[0], safetext.Line(fact[1]))
		}
	}
	if err := c.printf("%s\n", text.String()); err != nil {
		return err
	}
	steps := newTable(">ITERATION", "ROLE", "SESSION", ">TOOK", "RESULT")
	for _, step := range run.Steps {
		took := ""
		if !step.EndedAt.IsZero() {
			took = human.Duration(step.EndedAt.Sub(step.StartedAt))
		}
		steps.add(strconv.Itoa(step.Iteration), string(step.Role), human.ShortID(step.Session.ID), took, stepResult(step))
	}
	return steps.write(c.stdout)
}

func stepResult(step loop.Step) string {
	var parts []string
	if step.Cut != "" {
		parts = append(parts, "cut short ("+string(step.Cut)+")")
	} else if step.Exit != 0 {
		parts = append(parts, fmt.Sprintf("agent's status %d", step.Exit))
	}
	switch review := step.Review; {
	case step.Verdict != nil && step.Verdict.Pass:
		parts = append(parts, "passed")
	case step.Verdict != nil:
		parts = append(parts, "rejected: "+strings.Join(step.Verdict.Objections, "; "))
	case review != nil && step.Role == loop.RoleEvaluate:
		parts = append(parts, "no verdict")
	case review != nil:
		if review.Check != nil {
			parts = append(parts, "check "+review.Check.Result())
		}
		if review.Features.Total > 0 {
			parts = append(parts, "features "+review.Features.String())
		}
		if len(review.Flags) > 0 {
			parts = append(parts, human.Plural(len(review.Flags), "flag"))
		}
	}
	return strings.Join(parts, ", ")
}

func (c *cli) waitForRun(ctx context.Context, a *app.App, run loop.Run, _ []string) error {
	run, err := a.Runs.Await(ctx, run.ID)
	if err != nil {
		return err
	}
	return c.reportRun(ctx, a, run)
}

func (c *cli) haltRun(halt func(*loop.Service, context.Context, int64) (loop.Run, error)) func(context.Context, *app.App, loop.Run, []string) error {
	return func(ctx context.Context, a *app.App, run loop.Run, _ []string) error {
		run, err := halt(a.Runs, ctx, run.ID)
		if err != nil {
			return err
		}
		return c.printRun(ctx, a, run)
	}
}

func (c *cli) acceptFlags(ctx context.Context, a *app.App, run loop.Run, ids []string) error {
	flags, err := a.Runs.Accept(ctx, run.ID, ids...)
	if err != nil {
		return err
	}
	for _, flag := range flags {
		if c.json {
			err = wire.WriteLine(c.stdout, flag)
		} else {
			err = c.printf("accepted %s\n", flag)
		}
		if err != nil {
			return err
		}
	}
	if run.State.Ended() {
		c.warn("`reins run --resume` checks the work again")
	}
	return nil
}

func (c *cli) pinSteer(ctx context.Context, a *app.App, run loop.Run, words []string) error {
	text, err := c.textOrStdin(strings.Join(words, " "))
	if err != nil {
		return err
	}
	pin, err := a.Runs.Pin(ctx, run.ID, text)
	switch {
	case err != nil:
		return err
	case c.json:
		return wire.WriteLine(c.stdout, wire.RunPin(pin))
	}
	return c.printf("pin %d holds for the later iterations of run %d\n", pin.ID, run.ID)
}

func pinToRunOf(ctx context.Context, a *app.App, steer actions.Request) error {
	run, found, err := a.Runs.Of(ctx, steer.Session)
	if err != nil {
		return err
	}
	if !found {
		return &actions.Impossible{Why: "it is not part of a run", Remedy: "leave out --pin"}
	}
	_, err = a.Runs.Pin(ctx, run.ID, steer.Text)
	return err
}

func unpinSteer(ctx context.Context, a *app.App, run loop.Run, args []string) error {
	pin, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil {
		return wrongCall("PIN is a number that `reins runs show` lists")
	}
	return a.Runs.Unpin(ctx, run.ID, pin)
}
