package cli

import (
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/event"
)

// answerCommand is approve or deny.
func (c *cli) answerCommand(verb event.Verb, short string) *cobra.Command {
	request := actions.Request{Verb: verb}
	command, _ := c.actCommand(&cobra.Command{
		Use:   string(verb) + " SESSION",
		Short: short,
		Long:  short + ". It never queues. `reins doctor SESSION` shows the request and its id.",
	}, time.Minute, func([]string) (actions.Request, error) { return request, nil })
	command.Flags().StringVar(&request.Ask, "request", "", "fail unless the request with this `ID` is the one that is open")
	return command
}
