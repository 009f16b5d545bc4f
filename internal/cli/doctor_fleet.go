package cli

import (
	"context"
	"fmt"
	"slices"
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
	// cutOff says that the hub cannot be used now.
	cutOff bool
}

// checkFleet returns nil for a machine that is in none.
func checkFleet(ctx context.Context, a *app.App, askHub bool) *fleetCheckup {
	member, err := a.Membership()
	if err != nil {
		return &fleetCheckup{Problems: []string{err.Error()}, cutOff: true}
	} else if !member.Joined() {
		return nil
	}
	var unreachable error
	if askHub {
		unreachable = a.Replica().ReadLists(ctx)
	}
	status, err := a.FleetStatus(ctx)
	found := &fleetCheckup{Host: member.Host, Hub: member.Address.String(), Others: max(len(status.Hosts)-1, 0), Problems: fleetProblems(status)}
	found.cutOff = unreachable != nil || status.Problem != ""
	for _, problem := range []error{unreachable, err} {
		if problem != nil {
			found.Problems = append(found.Problems, problem.Error())
		}
	}
	return found
}

// judge puts its step first, since it is about something that was set up and has stopped working.
func (f *fleetCheckup) judge(v *verdict) {
	if f != nil && f.cutOff {
		v.Steps = slices.Insert(v.Steps, 0, setUpStep{Topic: "fleet",
			Why: "Start the hub, or join it again. This machine is cut off from its fleet, and the line `fleet` below says why."})
	}
}

func (f *fleetCheckup) text() string {
	lines := f.Problems
	if f.Host != "" {
		lines = append([]string{fmt.Sprintf("%s, with %s at %s", f.Host, human.Plural(f.Others, "other machine"), f.Hub)}, lines...)
	}
	return strings.Join(lines, "\n  ")
}
