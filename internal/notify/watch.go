package notify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/notify/phone"
	"reins/internal/wire"
	"reins/store"
)

// remembered is how long a session is followed after it last ran or grew.
const remembered = time.Hour

// watch follows the sessions that run, or whose logs grow.
type watch struct {
	store *store.Store
	here  event.Host
	// began is the time before which nothing is news of a session that is not followed yet. It keeps up
	// with those that are let go, so that one which is followed again is not announced again.
	began  time.Time
	settle time.Duration
	// primed says that the first look is over. Whatever it found had happened before.
	primed   bool
	revision int64
	sessions map[event.SessionKey]*followed
}

type followed struct {
	session event.Session
	began   time.Time
	// last is the last event that bears on whose turn it is.
	last store.Event
	ran  bool
	// active says that it has run or grown since the last look, and activeAt when it last had.
	active   bool
	activeAt time.Time
	// earlier is the request that the first look found open.
	earlier string
	// occasion has held since then, and announced is the last one that was dealt with.
	occasion, announced string
	since               time.Time
}

func newWatch(archive *store.Store, began time.Time, settle time.Duration) *watch {
	return &watch{store: archive, began: began, settle: settle, sessions: map[event.SessionKey]*followed{}}
}

// look returns the notices that are due.
func (w *watch) look(ctx context.Context, snapshot *observe.Snapshot, now time.Time) ([]Notice, error) {
	if err := w.refresh(ctx, snapshot.RunningAnywhere()); err != nil {
		return nil, err
	}
	var due []Notice
	if horizon := now.Add(-remembered); horizon.After(w.began) {
		w.began = horizon
	}
	for key, f := range w.sessions {
		if f.active {
			f.active, f.activeAt = false, now
		}
		notice := w.noticeOf(f, snapshot.Status(f.session), now)
		if notice.occasion != f.occasion {
			f.occasion, f.since = notice.occasion, now
		}
		if !w.primed && notice.Kind == Blocked {
			f.earlier = f.occasion
		}
		notice.earlier = notice.occasion == f.earlier
		if !f.pending() && now.Sub(f.activeAt) > remembered && !f.last.Time.After(w.began) {
			delete(w.sessions, key)
		}
		if !f.pending() || now.Sub(f.since) < w.settleFor(notice) {
			continue
		}
		expected, err := w.expected(ctx, notice)
		if err != nil {
			return due, err
		}
		f.announced = f.occasion
		if !expected {
			due = append(due, notice)
		}
	}
	w.primed = true
	return due, nil
}

// settleFor gives a question longer while only the screen shows it. Its options come with the log, which
// is late on a busy machine, and without them nobody could answer from afar.
func (w *watch) settleFor(notice Notice) time.Duration {
	if notice.request != nil && notice.request.Ask.Kind == agent.AskQuestion && len(notice.Questions) == 0 {
		return 8 * w.settle
	}
	return w.settle
}

func (f *followed) pending() bool { return f.occasion != "" && f.occasion != f.announced }

func (w *watch) unsettled() bool {
	for _, f := range w.sessions {
		if f.pending() {
			return true
		}
	}
	return false
}

func (w *watch) refresh(ctx context.Context, running []event.SessionKey) error {
	changed, revision, err := w.store.Sessions.Changed(ctx, w.revision, w.began)
	if err != nil {
		return err
	}
	for _, session := range changed {
		if w.sessions[session.Key] != nil || session.TopLevel() && session.UpdatedAt.After(w.began) {
			if err := w.follow(ctx, session); err != nil {
				return err
			}
		}
	}
	w.revision = revision
	for _, key := range running {
		if w.sessions[key] == nil {
			session, err := w.store.Sessions.GetOrBlank(ctx, key)
			if err == nil {
				err = w.follow(ctx, session)
			}
			if err != nil {
				return err
			}
		}
		w.sessions[key].ran, w.sessions[key].active = true, true
	}
	return nil
}

func (w *watch) follow(ctx context.Context, session event.Session) error {
	events, err := w.store.Events.List(ctx, session.Key, store.EventFilter{Limit: 1, Last: true, Kinds: []event.Kind{event.KindPrompt,
		event.KindReply, event.KindToolCall, event.KindToolResult, event.KindInterrupt, event.KindError, event.KindLimit}})
	if err != nil {
		return err
	}
	f := cmp.Or(w.sessions[session.Key], &followed{began: w.began})
	f.session, f.active, w.sessions[session.Key] = session, true, f
	if len(events) > 0 {
		f.last = events[0]
	}
	return nil
}

// noticeOf returns what there is to say of a session now, or the zero notice. A turn's end is taken
// from the log as well as the state, since a short turn can pass between two looks at the process.
func (w *watch) noticeOf(f *followed, status observe.Status, now time.Time) Notice {
	session, last := f.session, f.last
	notice := Notice{Session: session.Key.ID, Agent: session.Key.Agent, Host: wire.OrNull(session.Host.Or(w.here)), Title: session.Title, Cwd: session.Cwd,
		State: status.State, Time: now.UTC().Truncate(time.Millisecond), Seq: last.Seq, Text: last.Summary, Questions: []wire.Question{}}
	mark := fmt.Sprint(last.Anchor.Key)
	// A log with no times gives an old event the time at which it was read.
	fresh := last.Time.After(f.began) && !last.Copy && (f.ran || !last.ApproxTime)
	over := status.State == event.StateIdle && !status.Pending ||
		!status.State.Live() && (session.Turn == event.TurnClosed || session.Turn == event.TurnEnded)
	switch {
	case status.State == event.StateBlocked:
		notice.Kind, notice.Seq, notice.Text = Blocked, session.LastSeq, strings.TrimPrefix(status.Ask.Tool+": "+status.Ask.Text, ": ")
		notice.Request, notice.Questions = wire.OrNull(status.Ask.ID), wire.NewAsk(session, status.Ask, status.Since, w.here).Questions
		notice.request = phone.RequestOf(session, status)
		mark = notice.request.Fingerprint
	case status.State == event.StateCrashed && f.ran:
		notice.Kind, notice.Seq, notice.Text = Crashed, session.LastSeq, status.Why
		mark = strconv.Itoa(session.LastSeq)
	case fresh && last.Kind == event.KindLimit && status.State != event.StateWorking:
		notice.Kind = Limited
	case fresh && over && (last.Kind == event.KindReply || last.Kind == event.KindError && last.Tag != event.TagRetry):
		notice.Kind = Finished
	default:
		return Notice{}
	}
	notice.occasion, notice.Message = string(notice.Kind)+" "+mark, notice.message()
	return notice
}

// expected knows a turn that ended only so that a successor could take over.
func (w *watch) expected(ctx context.Context, notice Notice) (bool, error) {
	if notice.Kind != Finished {
		return false, nil
	}
	// The end of an iteration is not that of its run, which is announced by whoever drives it.
	if runs, err := w.store.Runs.List(ctx, store.RunFilter{Session: notice.Key()}); err != nil || len(runs) > 0 && notice.State != event.StateIdle {
		return true, err
	}
	entries, err := w.store.Journal.List(ctx, store.EntryFilter{Session: notice.Key()})
	return slices.ContainsFunc(entries, func(e event.Entry) bool {
		return e.Verb == event.VerbReset && e.Status.Open() || e.Successor != "" && !e.UpdatedAt.Before(w.sessions[e.Session].last.Time)
	}), err
}
