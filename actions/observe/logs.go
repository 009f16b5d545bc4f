package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// agentLogs is the archive as one agent's finder sees it. It has nothing of other machines.
type agentLogs struct {
	store *store.Store
	agent event.Agent
}

// Logs returns the archive as an agent's finder sees it.
func (o *Observer) Logs(name event.Agent) agent.Logs { return agentLogs{o.store, name} }

func (l agentLogs) Sessions(ctx context.Context, since time.Time) ([]event.Session, error) {
	for limit := 16; ; limit *= 8 {
		sessions, err := l.store.Sessions.List(ctx, store.SessionFilter{Own: true, Agent: l.agent, Limit: limit})
		if err != nil || len(sessions) < limit || sessions[limit-1].UpdatedAt.Before(since) {
			return slices.DeleteFunc(sessions, func(s event.Session) bool { return !s.TopLevel() || s.UpdatedAt.Before(since) }), err
		}
	}
}

func (l agentLogs) InDirectory(ctx context.Context, dir string, limit int) ([]event.Session, error) {
	sessions, err := l.store.Sessions.List(ctx, store.SessionFilter{Own: true, Agent: l.agent, Cwd: dir, Limit: limit})
	return slices.DeleteFunc(sessions, func(s event.Session) bool { return !s.TopLevel() }), err
}

func (l agentLogs) Trace(ctx context.Context, id string) (trace agent.Trace, err error) {
	key := event.SessionKey{Agent: l.agent, ID: id}
	streams, err := l.store.Ingest.Streams(ctx, key)
	if err != nil || len(streams) == 0 {
		return trace, err
	}
	for _, stream := range streams {
		trace.Paths = append(trace.Paths, stream.Path)
	}
	trace.Session, err = l.store.Sessions.GetOrBlank(ctx, key)
	if err != nil {
		return trace, err
	}
	const aScreenful = 6
	events, err := l.store.Events.List(ctx, key, store.EventFilter{Limit: aScreenful, Last: true,
		Kinds: []event.Kind{event.KindPrompt, event.KindReply, event.KindToolCall}})
	if err != nil {
		return trace, err
	}
	for _, e := range events {
		body, err := l.store.Events.Body(ctx, e)
		if err != nil {
			return trace, err
		}
		trace.Words = append(trace.Words, cmp.Or(body.Subject, body.Text))
	}
	return trace, nil
}

func (l agentLogs) Revision(ctx context.Context) (int64, error) {
	return l.store.Sessions.LatestRevision(ctx)
}

func (l agentLogs) Urgent() bool { return true }

// watchedLogs is for a look that only feeds the display.
type watchedLogs struct {
	agentLogs
	// revision is read once for all agents.
	revision int64
}

func (l watchedLogs) Revision(context.Context) (int64, error) { return l.revision, nil }

func (watchedLogs) Urgent() bool { return false }
