package cli

import (
	"context"
	"fmt"
	"strings"

	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
)

type fleetCheckup struct {
	Host     event.Host `json:"host"`
	Hub      string     `json:"hub"`
	Others   int        `json:"others"`
	Problems []string   `json:"problems"`
}

// checkFleet returns nil for a machine that is in none.
func checkFleet(ctx context.Context, a *app.App, askHub bool) *fleetCheckup {
	member, err := a.Membership()
	if err != nil {
		return &fleetCheckup{Problems: []string{err.Error()}}
	} else if !member.Joined() {
		return nil
	}
	var unreachable error
	if askHub {
		unreachable = a.Replica().ReadLists(ctx)
	}
	status, err := a.FleetStatus(ctx)
	found := &fleetCheckup{Host: member.Host, Hub: member.Address.String(), Others: max(len(status.Hosts)-1, 0), Problems: fleetProblems(status)}
	for _, problem := range []error{unreachable, err} {
		if problem != nil {
			found.Problems = append(found.Problems, problem.Error())
		}
	}
	return found
}

func (f fleetCheckup) text() string {
	lines := f.Problems
	if f.Host != "" {
		lines = append([]string{fmt.Sprintf("%s, with %s at %s", f.Host, human.Plural(f.Others, "other machine"), f.Hub)}, lines...)
	}
	return strings.Join(lines, "\n  ")
}
