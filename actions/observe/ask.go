package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// describeAsk fills in from the log what the finder could not say of a request.
func (o *Observer) describeAsk(ctx context.Context, key event.SessionKey, ask *agent.Ask) error {
	if ask.Text != "" && ask.ID != "" {
		return nil
	}
	calls, err := o.OpenCalls(ctx, key)
	if err == nil && len(calls) == 0 && ask.Kind == agent.AskPlan {
		return o.describePlan(ctx, key, ask)
	}
	if err != nil || len(calls) == 0 || ask.Kind == agent.AskDialog {
		ask.Text = cmp.Or(ask.Text, "see the agent's terminal")
		return err
	}
	ask.ID = cmp.Or(ask.ID, fmt.Sprintf("%s#%d", calls[0].Session.ID, calls[0].Seq))
	if ask.Text != "" {
		return nil
	}
	body, err := o.store.Events.Body(ctx, calls[0])
	ask.Tool, ask.Text = calls[0].Tool, cmp.Or(body.Subject, body.Text)
	if ask.Kind == agent.AskPermission && ask.Tool != "" && ask.Tool == o.agents[key.Agent].Controller.PlanTool {
		ask.Kind, ask.Text = agent.AskPlan, cmp.Or(ask.Text, "the plan in the agent's terminal")
	}
	// The log does not say which of several calls asks, so none is hidden.
	for _, call := range calls[1:] {
		ask.Text += fmt.Sprintf("\n(or this open call: %s %s)", call.Tool, call.Summary)
	}
	return err
}

// describePlan is for a plan that no tool call holds, and so is the last reply.
func (o *Observer) describePlan(ctx context.Context, key event.SessionKey, ask *agent.Ask) error {
	replies, err := o.store.Events.List(ctx, key, store.EventFilter{Limit: 1, Last: true, Kinds: []event.Kind{event.KindReply}})
	if err != nil || len(replies) == 0 {
		ask.Text = "the plan in the agent's terminal"
		return err
	}
	body, err := o.store.Events.Body(ctx, replies[0])
	ask.ID, ask.Tool, ask.Text = fmt.Sprintf("%s#%d", key.ID, replies[0].Seq), "plan", body.Text
	return err
}

// OpenCalls returns the latest calls that have no result, of the session and then of its subagents.
func (o *Observer) OpenCalls(ctx context.Context, key event.SessionKey) ([]store.Event, error) {
	children, err := o.store.Sessions.Children(ctx, key)
	if err != nil {
		return nil, err
	}
	keys := []event.SessionKey{key}
	for _, child := range children {
		if !child.TopLevel() && child.Turn == event.TurnOpen {
			keys = append(keys, child.Key)
		}
	}
	var open []store.Event
	for _, key := range keys {
		const recent = 30
		events, err := o.store.Events.List(ctx, key, store.EventFilter{Limit: recent, Last: true,
			Kinds: []event.Kind{event.KindToolCall, event.KindInterrupt, event.KindPrompt}})
		if err != nil {
			return nil, err
		}
		var calls []store.Event
		for _, e := range slices.Backward(events) {
			if e.Kind != event.KindToolCall {
				break
			}
			if e.Outcome == nil && e.Class != event.ToolSubagent {
				calls = slices.Insert(calls, 0, e)
			}
		}
		open = append(open, calls...)
	}
	return open, nil
}
