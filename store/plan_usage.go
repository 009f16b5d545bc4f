package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"reins/internal/event"
)

// Plans returns, for each agent whose logs tell of its plan's limits, the latest that they said.
func (s Spending) Plans(ctx context.Context) (plans []event.AgentPlan, _ error) {
	const withPlan = `WHERE instr(summary, '"plan_usage":') AND agent = ? `
	for _, agent := range slices.Sorted(maps.Keys(s.formats)) {
		// The session that was written last need not be the one that called the model last.
		sessions, err := collect(ctx, s.db, scanSession, selectSessions+withPlan+`ORDER BY updated_at DESC LIMIT 8`, agent)
		if err != nil {
			return nil, err
		}
		var latest event.PlanUsage
		for _, session := range sessions {
			if session.PlanUsage.At.After(latest.At) && !inFuture(toMillis(session.PlanUsage.At)) {
				latest = session.PlanUsage
			}
		}
		over := latest.At.IsZero()
		if latest.Refused {
			over, err = s.calledAfter(ctx, agent, latest.At.Add(time.Minute)) // a call that was under way still ends
		}
		if err != nil {
			return nil, err
		}
		if !over {
			plans = append(plans, event.AgentPlan{Agent: agent, PlanUsage: latest})
		}
	}
	return plans, nil
}

func (s Spending) calledAfter(ctx context.Context, agent event.Agent, at time.Time) (bool, error) {
	return scanValue[bool](s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM sessions s CROSS JOIN model_calls c ON c.session = s.id
		WHERE s.updated_at > ?1 AND +s.agent = ?2 AND c.time > ?1 AND c.calls > 0)`, toMillis(at), agent))
}
