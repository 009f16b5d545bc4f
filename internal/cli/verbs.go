package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/event"
)

// verbCommands returns a command for each row of the table of verbs, and the one that shows what they can answer.
func (c *cli) verbCommands() []*cobra.Command {
	commands := []*cobra.Command{c.asksCommand()}
	for _, verb := range actions.Verbs() {
		commands = append(commands, c.verbCommand(verb))
	}
	return commands
}

func (c *cli) verbCommand(verb actions.Verb) *cobra.Command {
	x, request := &actor{cli: c, verb: verb}, actions.Request{Verb: verb.Name}
	command := &cobra.Command{Use: string(verb.Name) + " SESSION", GroupID: groupAct, Args: cobra.ExactArgs(1),
		Short: verb.Summary, Long: verb.Help, Example: verb.Example}
	if verb.TakesText {
		command.Use, command.Args = command.Use+" TEXT", cobra.MinimumNArgs(2)
	}
	if verb.TakesAnswers {
		command.Use, command.Args = command.Use+" ANSWER...", cobra.MinimumNArgs(2)
	}
	x.addFlags(command, &request)
	act := x.act
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if x.timeout < 0 {
			return wrongCall("--timeout cannot be negative")
		}
		for _, flag := range verb.Flags {
			if on, _ := cmd.Flags().GetBool(flag.Name); on { // it is off for one that is not a switch
				flag.Set(&request)
			}
		}
		if x.yes && request.Source == actions.FromAgent {
			request.Source = actions.FromAgentOrLog
		}
		if verb.TakesText {
			request.Text = strings.Join(args[1:], " ")
		}
		if verb.TakesAnswers {
			request.Answers = args[1:]
		}
		if at := slices.Index(request.Answers, "-"); at >= 0 && request.OwnWords {
			request.Answers[at], err = c.textOrStdin("-")
			if err != nil {
				return err
			}
		}
		request.Text, err = c.textOrStdin(request.Text)
		if err != nil {
			return err
		}
		err = c.withApp(func(ctx context.Context, a *app.App, _ []string) error { return act(ctx, a, args[0], request) })(cmd, args)
		if x.successor != nil {
			err = errors.Join(err, x.successor.Wait())
		}
		return err
	}
	if verb.Name == event.VerbResume {
		x.resumesAll(command, &request)
	}
	if verb.Name == event.VerbSteer {
		act = x.steer
		x.takesSeveral(command)
	}
	return command
}

func (x *actor) addFlags(command *cobra.Command, request *actions.Request) {
	flags := command.Flags()
	flags.DurationVar(&x.timeout, "timeout", x.verb.Timeout, "how long to wait for proof of delivery; 0 does not wait")
	flags.StringVar(&x.pane, "pane", "", "the agent's tmux `PANE`, where reins cannot tell; remembered while its process lives")
	if x.verb.ReplacesProcess || x.verb.DropsContext || x.verb.ShowsFirst {
		x.asksFirst(command)
	}
	var exclusive []string
	for _, flag := range x.verb.Flags {
		if flag.Field != nil {
			flags.StringVar(flag.Field(request), flag.Name, "", flag.Help)
		} else {
			flags.Bool(flag.Name, false, flag.Help)
		}
		if flag.Exclusive {
			exclusive = append(exclusive, flag.Name)
		}
	}
	command.MarkFlagsMutuallyExclusive(exclusive...)
}
