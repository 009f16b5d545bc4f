package codex

import (
	"cmp"
	"context"

	"reins/internal/agent"
	"reins/internal/event"
)

// planRoute answers a plan through the daemon. Only the terminal knows that it asks, so there is no
// request to reply to: the answer is the next turn. That leaves the dialog on the screen, which is
// why the keyboard does better.
func (d daemon) planRoute(session event.Session) agent.Route {
	say := func(ctx context.Context, text string, turn params) error {
		turn["threadId"], turn["input"] = session.Key.ID, []params{{"type": "text", "text": text}}
		return talk(ctx, d.socket, actPatience, func(ctx context.Context, c *connection) error { return c.act(ctx, "turn/start", turn) })
	}
	return agent.Route{Channel: channelDaemon, Fallback: true, AsUser: true, Carries: agent.AnswerParts{Reason: true},
		Steer: func(ctx context.Context, text, _ string) error { return say(ctx, text, params{}) },
		Answer: func(ctx context.Context, answer agent.Answer) error {
			if !answer.Approve {
				return say(ctx, "The plan is not approved. "+cmp.Or(answer.Reason, "Do not implement it, and wait for instructions."), params{})
			}
			settings := params{"model": session.Model, "reasoning_effort": nil, "developer_instructions": nil}
			return say(ctx, "Implement the plan.", params{"collaborationMode": params{"mode": "default", "settings": settings}})
		}}
}
