package actions

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/store"
)

// schedule says when a session's actions take their next step.
type schedule struct {
	news        string
	since, next time.Time
}

func (s schedule) due(news string, now time.Time) bool { return news != s.news || !now.Before(s.next) }

func (s schedule) stepped(news string, now time.Time) schedule {
	if news != s.news {
		s.news, s.since = news, now
	}
	s.next = now.Add(min(now.Sub(s.since)*2/3, slowestStep))
	return s
}

// news returns, for each session with open actions, a text that changes whenever they may be able to go on.
func (s *Service) news(ctx context.Context, snapshot *observe.Snapshot) (map[event.SessionKey]string, error) {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Open: true})
	if err != nil || snapshot == nil {
		return nil, err
	}
	news := map[event.SessionKey]string{}
	for _, entry := range open {
		key := event.SessionKey{Agent: entry.Session.Agent, ID: cmp.Or(entry.Successor, entry.Session.ID)}
		session, err := s.session(ctx, key)
		if err != nil {
			return nil, err
		}
		if entry.Status == event.StatusQueued {
			session.LastSeq = 0 // only one that was sent waits for the log
		}
		if entry.Verb == event.VerbStart { // its prompt may show in any session
			revision, err := s.store.Sessions.LatestRevision(ctx)
			if err != nil {
				return nil, err
			}
			news[entry.Session] += fmt.Sprintln(revision, snapshot.Running())
		}
		status := snapshot.Status(session)
		news[entry.Session] += fmt.Sprintln(entry.ID, entry.UpdatedAt.UnixMilli(), status.State, status.Process, session.LastSeq)
	}
	return news, nil
}
