package managed

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/jsontext"
	"reins/internal/poll"
)

// mostStreams bounds our connections. Other sessions are read when the list shows them changed.
const mostStreams = 16

// pace is how often the service is asked.
type pace struct {
	// poll separates two listings of the sessions, for each 500 of them.
	poll time.Duration
	// gather is how long streamed events are collected before their session is read.
	gather time.Duration
	// A failure is tried again after shortest, then after twice as long each time, up to longest.
	shortest, longest time.Duration
}

func usualPace() pace {
	return pace{poll: 10 * time.Second, gather: 250 * time.Millisecond, shortest: time.Second, longest: 2 * time.Minute}
}

// backOff is the wait after a number of failures in a row, of which err is the last.
func (p pace) backOff(failures int, err error) time.Duration {
	const mostDoublings = 16
	wait := min(p.shortest<<min(failures, mostDoublings), p.longest)
	return max(wait/2+rand.N(wait/2+1), refusalIn(err).retryAfter)
}

// follower archives from one goroutine. Each stream has its own, which only posts to the inbox.
type follower struct {
	*source
	feed    agent.Feed
	streams map[string]followed
	running sync.WaitGroup

	mu     sync.Mutex
	inbox  map[string][]gjson.Result
	posted chan struct{}
}

type followed struct {
	session gjson.Result
	stop    context.CancelFunc
}

// Follow returns an error that waiting will not cure, and one that has lasted for some minutes.
func (s *source) Follow(ctx context.Context, feed agent.Feed) error {
	const mostFailures = 8
	f := &follower{source: s, feed: feed, streams: map[string]followed{}, inbox: map[string][]gjson.Result{}, posted: make(chan struct{}, 1)}
	ctx, stop := context.WithCancel(ctx)
	defer f.running.Wait()
	defer stop()
	for failures := 0; ; failures++ {
		err := f.round(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			failures = -1
		case failures == mostFailures, errors.Is(err, errNoKey), status(err) == http.StatusUnauthorized, status(err) == http.StatusForbidden:
			return err
		default:
			_ = poll.Sleep(ctx, s.pace.backOff(failures, err))
		}
	}
}

// round lists the sessions, then serves the streams until it is time to list them again.
func (f *follower) round(ctx context.Context) error {
	const sessionsEachPoll = 500
	sessions, err := f.catchUp(ctx, f.feed)
	if err == nil {
		err = f.readInbox(ctx) // before a stream is dropped with its session
	}
	if err != nil {
		return err
	}
	f.chooseStreams(ctx, sessions)
	due := time.After(f.pace.poll * time.Duration(1+len(sessions)/sessionsEachPoll))
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-due:
			return nil
		case <-f.posted:
			_ = poll.Sleep(ctx, f.pace.gather)
			if err := f.readInbox(ctx); err != nil {
				return err
			}
		}
	}
}

// chooseStreams follows the sessions that are at work, then those that were updated last.
func (f *follower) chooseStreams(ctx context.Context, sessions []gjson.Result) {
	sessions = slices.DeleteFunc(slices.Clone(sessions), hasEnded)
	activity := func(session gjson.Result) time.Time {
		if isActive(session) {
			return time.Unix(1<<40, 0)
		}
		return jsontext.Time(session.Get("updated_at"))
	}
	slices.SortStableFunc(sessions, func(a, b gjson.Result) int { return activity(b).Compare(activity(a)) })
	chosen := map[string]followed{}
	for _, session := range sessions[:min(len(sessions), mostStreams)] {
		id := session.Get("id").Str
		stream, open := f.streams[id]
		if !open {
			var streamCtx context.Context
			streamCtx, stream.stop = context.WithCancel(ctx)
			f.running.Go(func() { f.keepStreaming(streamCtx, id) })
		}
		stream.session = session
		chosen[id] = stream
	}
	for id, stream := range f.streams {
		if _, kept := chosen[id]; !kept {
			stream.stop()
		}
	}
	f.streams = chosen
}

// keepStreaming reconnects until ctx ends. A stream cannot be resumed, so each new one asks for
// the history to be listed, now that nothing more can be missed.
func (f *follower) keepStreaming(ctx context.Context, id string) {
	for failures := 0; ; failures++ {
		began := time.Now()
		err := f.api.stream(ctx, id, func() { f.post(id) }, func(e gjson.Result) { f.post(id, e) })
		if time.Since(began) > f.pace.poll {
			failures = 0
		}
		if poll.Sleep(ctx, f.pace.backOff(failures, err)) != nil {
			return
		}
	}
}

func (f *follower) post(id string, events ...gjson.Result) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inbox[id] = append(f.inbox[id], events...)
	select {
	case f.posted <- struct{}{}:
	default:
	}
}

// readInbox puts back what it could not archive.
func (f *follower) readInbox(ctx context.Context) (err error) {
	f.mu.Lock()
	inbox := f.inbox
	f.inbox = map[string][]gjson.Result{}
	f.mu.Unlock()
	for id, events := range inbox {
		if stream, open := f.streams[id]; open && err == nil {
			err = f.readSession(ctx, f.feed, stream.session, &news{events})
		}
		if err != nil {
			f.post(id, events...)
		}
	}
	return err
}
