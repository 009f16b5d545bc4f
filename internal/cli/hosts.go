package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/human"
	"reins/store"
)

// hostLine is a line of `reins hosts`.
type hostLine struct {
	Host           event.Host    `json:"host"`
	LastHeard      *time.Time    `json:"last_heard"`
	AcceptsActions bool          `json:"accepts_actions"`
	Live           int           `json:"live"`
	BehindBytes    int64         `json:"behind_bytes"`
	Self           bool          `json:"self"`
	SendOnly       bool          `json:"send_only"`
	Missing        []missingPart `json:"missing"`
	// Refused counts the messages that this machine did not take. Only its own line has it.
	Refused *int64 `json:"refused,omitempty"`
}

// missingPart is bytes of a log, or with the kind "rows" some of a session's actions and notes.
type missingPart struct {
	Agent   event.Agent `json:"agent"`
	Session string      `json:"session"`
	Kind    string      `json:"kind"`
	From    int64       `json:"from"`
	To      int64       `json:"to"`
}

func (c *cli) hostsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "hosts",
		GroupID: groupFleet,
		Short:   "List the machines of the fleet, and how far behind each is",
		Long: `BEHIND is how much of a machine's logs has yet to arrive here or, for this machine, to reach the hub. What the hub no
longer has is listed as missing, and messages that were malformed or too large as refused.`,
		Args: cobra.NoArgs,
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			if a.Fleet.Joined() && !c.cached {
				if err := a.Replica().ReadLists(ctx); err != nil {
					c.warn("%s; this is what was last heard", err)
				}
			}
			return c.printHosts(ctx, a)
		}),
	}
}

func (c *cli) printHosts(ctx context.Context, a *app.App) error {
	status, err := a.FleetStatus(ctx)
	if err != nil {
		return err
	}
	if !status.Joined() {
		c.warn("%s", fleet.ErrNotJoined)
		if len(status.Hosts) == 0 {
			return nil
		}
	}
	err = printList(c, status.Hosts, func(h fleet.HostStatus) hostLine { return hostLineOf(h, status.Refusals) },
		newTable("HOST", "HEARD", "ACTIONS", ">LIVE", ">BEHIND"), hostRow)
	for _, problem := range fleetProblems(status) {
		c.warn("%s", problem)
	}
	return err
}

func hostLineOf(h fleet.HostStatus, refusals []store.Refusal) hostLine {
	line := hostLine{Host: h.Host, AcceptsActions: h.AcceptsActions, Live: h.Live, BehindBytes: h.BehindBytes, Self: h.Self,
		SendOnly: h.SendOnly, Missing: []missingPart{}}
	if !h.LastHeard.IsZero() {
		line.LastHeard = new(h.LastHeard.UTC().Truncate(time.Millisecond))
	}
	for _, gap := range h.Missing {
		part := missingPart{gap.Session.Agent, gap.Session.ID, "log", gap.From, gap.To}
		if gap.Stream == "" {
			part.Kind = "rows"
		}
		line.Missing = append(line.Missing, part)
	}
	if h.Self {
		line.Refused = new(int64)
		for _, refusal := range refusals {
			*line.Refused += refusal.Count
		}
	}
	return line
}

func hostRow(h fleet.HostStatus) []string {
	heard, takes, live := "never", "refuses", strconv.Itoa(h.Live)
	if h.Self {
		heard = "this machine"
	} else if !h.LastHeard.IsZero() {
		heard = human.Age(max(time.Since(h.LastHeard), 0)) + " ago"
	}
	if h.AcceptsActions {
		takes = "accepts"
	}
	if h.Silent {
		live = "?"
	}
	return []string{string(h.Host), heard, takes, live, human.Bytes(h.BehindBytes)}
}

// fleetProblems has a sentence for each thing that is wrong.
func fleetProblems(status fleet.Status) []string {
	const mostShown = 10
	problems := []string{}
	if status.Problem != "" {
		problems = append(problems, fmt.Sprintf("since %s: %s", localTime(status.Since), status.Problem))
	}
	for _, h := range status.Hosts {
		var parts []string
		for _, gap := range h.Missing[:min(len(h.Missing), mostShown)] {
			if gap.Stream == "" {
				parts = append(parts, "actions or notes of session "+gap.Session.ID)
			} else {
				parts = append(parts, fmt.Sprintf("bytes %d to %d of session %s", gap.From, gap.To, gap.Session.ID))
			}
		}
		if more := len(h.Missing) - mostShown; more > 0 {
			parts = append(parts, fmt.Sprintf("%d more, which `reins hosts --json` lists", more))
		}
		if len(parts) > 0 {
			problems = append(problems, fmt.Sprintf("missing until %s sends it again, since the hub no longer has it:\n  %s", h.Host, strings.Join(parts, "\n  ")))
		}
	}
	for _, r := range status.Refusals {
		problems = append(problems, fmt.Sprintf("refused %s, the last at %s: %s", human.Plural(int(r.Count), r.Kind+" message"), localTime(r.At), r.Reason))
	}
	return problems
}
