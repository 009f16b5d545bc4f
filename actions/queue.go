package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// queue is a session's open actions, oldest first, during one round of steps.
type queue struct {
	jobs []*job
	// paced says that a text waits for a channel's rate limit, so that no later one may pass it.
	paced bool
}

func (s *Service) loadQueue(ctx context.Context, key event.SessionKey) (*queue, error) {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Session: key, Open: true})
	q := &queue{}
	for _, entry := range open {
		j, err := s.newJob(entry, nil)
		if err != nil {
			return nil, err
		}
		j.queue, q.jobs = q, append(q.jobs, j)
	}
	return q, err
}

// mayLeaveQueue reports whether a queued action is still reins's to send, to the process that it was meant for.
func mayLeaveQueue(ctx context.Context, j *job) (bool, error) {
	if j.expired() {
		return false, failed(errors.New("it expired before it could be sent"))
	}
	if j.now.elsewhere() {
		return false, failed(fmt.Errorf("the session has gone on on %s", j.now.status.Host))
	}
	if j.entry.Verb == event.VerbSteer && j.queue.has(func(other *job) bool { return j.replacing(other.entry) }) {
		return false, j.wait(ctx, awaitsSuccessor)
	}
	if _, pulled := j.now.pulls(j.entry.Verb); pulled {
		return false, nil
	}
	current := j.now.status.Process
	if current != j.Process || current.IsZero() {
		if moved, err := followSuccessor(ctx, j); moved || err != nil {
			return false, err
		}
	}
	if current != j.Process && (!current.IsZero() || !j.verb.ReplacesProcess) {
		return false, failed(errors.New("the process that it was meant for no longer has the session"))
	}
	return true, nil
}

// has reports whether an action that is still open matches.
func (q *queue) has(match func(*job) bool) bool {
	return slices.ContainsFunc(q.jobs, func(j *job) bool { return j.entry.Status.Open() && match(j) })
}

// awaitsTyped reports whether the agent may look idle although it was just given text.
func awaitsTyped(j *job) bool {
	return j.entry.Status == event.StatusSent && j.entry.Channel == ChannelTmux && !j.Heard && j.Sending == nil &&
		(j.entry.Verb == event.VerbSteer || j.entry.Verb == event.VerbUndo || j.Step == stepAsked)
}

const awaitsSuccessor = "it waits for the session's successor"

// replacing reports whether an action is past the point where its session's context can use a steer.
func (s *Service) replacing(e event.Entry) bool {
	return e.Status == event.StatusSent && s.verbNamed(e.Verb).ReplacesProcess && progressOf(e).Step != stepAsked && e.Channel != ChannelRun
}

// pace takes a place within the route's limit for one more text, or says what the text waits for.
func pace(ctx context.Context, j *job, route agent.Route) (wait string, _ error) {
	limit := route.Limit
	if limit == (agent.RateLimit{}) {
		return "", nil
	}
	unread := 0
	for _, other := range j.queue.jobs {
		if other.entry.Status == event.StatusSent && other.entry.Channel == route.Channel {
			unread++
		}
	}
	if unread >= limit.Unread {
		return fmt.Sprintf("it waits for the agent to read the %d messages in its %s", limit.Unread, route.Channel), nil
	}
	allowance := time.Duration(limit.Burst) * limit.Every
	recent, err := j.store.Journal.List(ctx, store.EntryFilter{Session: j.entry.Session, ChangedSince: j.clock.Now().Add(-2 * allowance)})
	if err != nil {
		return "", err
	}
	refilled := j.clock.Now()
	for _, entry := range recent {
		if at := progressOf(entry).RefilledAt; at.After(refilled) {
			refilled = at
		}
	}
	refilled = refilled.Add(limit.Every)
	if refilled.Sub(j.clock.Now()) > allowance {
		return fmt.Sprintf("it waits, because the %s takes one message every %s", route.Channel, limit.Every), nil
	}
	j.RefilledAt = refilled
	return "", nil
}

// followSuccessor gives a queued steer of the operator's to whatever reins has put in its process's
// place, unless that has it among the corrections that it started with.
func followSuccessor(ctx context.Context, j *job) (moved bool, _ error) {
	if j.entry.Verb != event.VerbSteer || j.entry.Origin != event.OriginOperator {
		return false, nil
	}
	since, err := j.store.Journal.List(ctx, store.EntryFilter{Session: j.entry.Session, ChangedSince: j.entry.UpdatedAt})
	i := slices.IndexFunc(since, func(e event.Entry) bool {
		return j.verbNamed(e.Verb).ReplacesProcess && e.Status == event.StatusDelivered
	})
	if i < 0 {
		return false, err
	}
	key := j.entry.Session
	key.ID = cmp.Or(since[i].Successor, key.ID)
	if where, err := carriedOver(ctx, j, since[i], key); err != nil {
		return false, err
	} else if where != "" {
		return true, j.finish(ctx, event.StatusDelivered, fmt.Sprintf("%s %d gave it to the successor in %s", since[i].Verb, since[i].ID, where))
	}
	next, err := j.viewIn(ctx, j.now.snapshot, key)
	if err != nil || key == j.entry.Session && next.status.Process.IsZero() {
		return false, err
	}
	if key != j.entry.Session {
		j.entry.Session, j.entry.AfterSeq = key, next.session.LastSeq
	}
	j.Process, j.Step = next.status.Process, stepNone
	j.entry.Reason = fmt.Sprintf("it has passed to what %s %d started", since[i].Verb, since[i].ID)
	return true, j.save(ctx)
}

// carriedOver says where a fresh context was given the steer as a correction, or returns "".
func carriedOver(ctx context.Context, j *job, replaced event.Entry, successor event.SessionKey) (where string, _ error) {
	if replaced.Successor == "" {
		return "", nil
	}
	correction := strings.TrimSpace(bullets([]string{strings.TrimSpace(j.entry.Text)}))
	lists := func(text string) bool {
		before, _ := event.Unmarked(text)
		return strings.Contains(before+"\n", "\n"+correction+"\n")
	}
	if handoff, err := os.ReadFile(OwnHandoff(replaced)); err == nil && lists(string(handoff)) {
		return "its handoff", nil
	}
	if lists(replaced.Text) {
		return "its first prompt", nil
	}
	// With a handoff file of the operator's, the corrections are only in the successor's log.
	prompts, err := j.lastBodies(ctx, successor, store.EventFilter{Kinds: []event.Kind{event.KindPrompt}, Limit: maxLaterPrompts})
	if slices.ContainsFunc(prompts, func(prompt event.Body) bool { return lists(prompt.Text) }) {
		return "its first prompt", nil
	}
	return "", err
}
