package actions

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
)

func (l *lab) lost() (keys []event.SessionKey) {
	l.Helper()
	lost, err := l.Lost(l.ctx)
	l.must(err)
	for _, one := range lost {
		keys = append(keys, one.Key)
	}
	return keys
}

func TestOnlyWhatTheLastShutdownEndedIsLost(t *testing.T) {
	l := newLab(t)
	// ended runs an agent to a clean exit, and dates its process back to an earlier boot.
	ended := func(bootsAgo int, change func(*observe.Record)) event.SessionKey {
		r := l.start("hello", event.StateIdle)
		record := l.look(r.key).record
		l.must(syscall.Kill(r.process.PID, syscall.SIGTERM))
		l.await(r.key, event.StateExited)
		if bootsAgo > 0 {
			record.BootedAt = record.BootedAt.Add(-time.Duration(bootsAgo) * time.Hour)
			record.StartedAt = record.BootedAt
			change(&record)
			l.must(l.SaveRecord(l.ctx, r.key, record))
		}
		return r.key
	}
	quit := ended(0, nil)
	equal(l, "an exit that tmux outlived is noted", l.look(quit).record.Closed, true)
	ended(2, func(*observe.Record) {})
	ended(1, func(r *observe.Record) { r.Closed = true })
	ended(1, func(r *observe.Record) { r.Stopped = true })
	down := ended(1, func(*observe.Record) {})
	crashed := l.start("hello", event.StateIdle)
	l.must(syscall.Kill(crashed.process.PID, syscall.SIGKILL))
	l.await(crashed.key, event.StateCrashed)
	if got := l.lost(); !slices.Equal(got, []event.SessionKey{down, crashed.key}) {
		t.Fatalf("lost: got %v, want %v and %v", got, down, crashed.key)
	}

	l.refuses(Request{Session: quit, Verb: event.VerbDismiss}, "has not crashed")
	l.do(Request{Session: down, Verb: event.VerbDismiss})
	l.do(Request{Session: crashed.key, Verb: event.VerbDismiss})
	equal(l, "its state", l.look(crashed.key).status.State, event.StateExited)
	equal(l, "lost after that", len(l.lost()), 0)
}

func TestAStartCountsBeforeItsSessionHasALog(t *testing.T) {
	l := newLab(t)
	entry := event.Entry{Session: event.SessionKey{Agent: "claude", ID: "pid-7"}, Verb: event.VerbStart, Status: event.StatusQueued,
		Progress: []byte(`{"expires":"2999-01-01T00:00:00Z"}`)}
	l.must(l.store.Journal.Add(l.ctx, &entry))
	started, err := l.WasStarted(l.ctx, entry.Session)
	l.must(err)
	equal(l, "it was started", started, true)
	l.ends(entry, event.StatusFailed, "ended before the agent was launched")
}

func TestOnlyTheLatestRecordsAreHeldAndNoneIsLost(t *testing.T) {
	l := newLab(t)
	idle, crashed := l.start("hello", event.StateIdle), l.start("hello", event.StateIdle, "--settings", "old.json")
	l.must(syscall.Kill(crashed.process.PID, syscall.SIGKILL))
	l.await(crashed.key, event.StateCrashed)
	l.do(Request{Session: crashed.key, Verb: event.VerbDismiss})
	firstSeen := l.look(idle.key).record.SeenAt
	for i := range 1100 {
		l.must(l.SaveRecord(l.ctx, event.SessionKey{Agent: "claude", ID: strconv.Itoa(i)}, observe.Record{SeenAt: time.Now()}))
		if i%100 == 0 {
			l.look(idle.key)
		}
	}
	for _, service := range []*Service{l.Service, l.open()} {
		now, err := service.Observe(l.ctx)
		l.must(err)
		equal(l, "the running one's record is the same", now.Record(idle.key).SeenAt.Equal(firstSeen), true)
		equal(l, "the old one's is held", !now.Record(crashed.key).Process.IsZero(), false)
		old, err := service.view(l.ctx, crashed.key)
		l.must(err)
		equal(l, "its state in a list", now.Status(old.session).State, event.StateExited)
		equal(l, "its state for an action", old.status.Why, "you dismissed it")
		l.holds("its flags", strings.Join(old.record.Invocation.Flags, " "), "--settings old.json")
	}
}
