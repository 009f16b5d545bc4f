package ui

import (
	"context"
	"slices"
	"strings"

	"reins/actions"
	"reins/internal/event"
)

// Planner says how an action would be carried out.
type Planner interface {
	Check(context.Context, actions.Request) (actions.Plan, error)
}

// WarnOfLostFlags returns what a menu must say before it acts on several sessions, or "" if no successor would lose flags.
func WarnOfLostFlags(ctx context.Context, planner Planner, verb event.Verb, sessions []event.SessionKey) string {
	var warnings []string
	for _, key := range sessions {
		plan, _ := planner.Check(ctx, actions.Request{Session: key, Verb: verb}) // a refusal is shown when it is submitted
		if warning := plan.LostFlags + "."; plan.LostFlags != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return strings.Join(warnings, "\n")
}
