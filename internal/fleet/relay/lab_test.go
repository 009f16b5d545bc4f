package relay_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/agent/native"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/fleet/fleettest"
	"reins/internal/loggen"
	"reins/store"
	"reins/tail"
)

// machine is a member of a fleet, with a home of its own.
type machine struct {
	*app.App
	t *testing.T
	// stop ends its background work.
	stop func()
}

func join(t *testing.T, hub *fleettest.Hub, name event.Host, acceptActions bool) *machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	env := agent.Env{Home: home, Getenv: func(string) string { return "" }}
	options := app.Options{Env: env, Cwd: home, Archive: filepath.Join(home, "reins.db"), OnlyAgents: []agent.Agent{claude.New(env), native.New(env)}}
	member := hub.Member(name)
	member.AcceptActions = acceptActions
	Must(t, member.Save(options.Archive))
	a, err := app.Open(t.Context(), options)
	Must(t, err)
	m := &machine{App: a, t: t}
	m.start()
	t.Cleanup(func() {
		m.stop()
		Must(t, a.Close())
	})
	return m
}

func (m *machine) start() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { m.Run(ctx, func(tail.Status) {}, func(err error) { m.t.Log(m.Fleet.Host, err) }) })
	m.stop = func() {
		cancel()
		running.Wait()
	}
}

// pair returns a laptop that has heard of a box, and of a session there that fetches its own steers.
func pair(t *testing.T, acceptActions bool) (_ *fleettest.Hub, laptop, box *machine, job event.SessionKey) {
	t.Parallel()
	hub := fleettest.NewHub(t)
	laptop, box = join(t, hub, "laptop", false), join(t, hub, "box", acceptActions)
	job = event.SessionKey{Agent: native.Name, ID: "job"}
	line := fmt.Sprintf(`{"session":"job","kind":"prompt","text":"Count the herons","cwd":%q,"time":%q}`+"\n", box.Cwd, time.Now().Format(time.RFC3339))
	Must(t, loggen.AppendFile(filepath.Join(native.Folder(box.Env), "job.jsonl"), []byte(line)))
	laptop.awaitSession(job)
	laptop.awaitAnswers("box")
	return hub, laptop, box, job
}

func (m *machine) awaitSession(key event.SessionKey) (session event.Session) {
	m.t.Helper()
	Eventually(m.t, "the session has arrived", func() bool {
		session, _ = m.Store.Sessions.Get(m.t.Context(), key)
		return session.LastSeq > 0
	})
	return session
}

func (m *machine) awaitAnswers(host event.Host) {
	m.t.Helper()
	Eventually(m.t, string(host)+" is heard, and answers", func() bool {
		now, err := m.Actions.Observe(m.t.Context())
		Must(m.t, err)
		_, err = m.Relay.Check(m.t.Context(), host, actions.Forwarded{}, false)
		return !now.Machine(host).Gone && !strings.Contains(fmt.Sprint(err), "cannot be reached")
	})
}

func (m *machine) steer(key event.SessionKey, text string) event.Entry {
	m.t.Helper()
	entry, err := m.Actions.Submit(m.t.Context(), actions.Request{Session: key, Verb: event.VerbSteer, Text: text})
	Must(m.t, err)
	return entry
}

// await waits until an action has a status, for a reason that holds this text.
func (m *machine) await(entry event.Entry, status event.Status, reason string) event.Entry {
	m.t.Helper()
	Eventually(m.t, fmt.Sprintf("%q is %s (%s)", entry.Text, status, reason), func() bool {
		now, err := m.Store.Journal.Get(m.t.Context(), entry.ID)
		Must(m.t, err)
		entry = now
		return entry.Status == status && strings.Contains(entry.Reason, reason)
	})
	return entry
}

// journal returns "TEXT STATUS" for each of a session's entries, once there are so many.
func (m *machine) journal(key event.SessionKey, count int) string {
	m.t.Helper()
	var lines []string
	Eventually(m.t, fmt.Sprint("the journal has ", count), func() bool {
		entries, err := m.Actions.Entries(m.t.Context(), key)
		Must(m.t, err)
		lines = nil
		for _, e := range entries {
			lines = append(lines, e.Text+" "+string(e.Status))
		}
		return len(lines) >= count
	})
	return strings.Join(lines, ", ")
}

func (m *machine) bucket(name string) (bucket jetstream.KeyValue) {
	m.t.Helper()
	conn, err := m.Fleet.Conn(m.t.Context())
	Must(m.t, err)
	js, err := jetstream.New(conn)
	Must(m.t, err)
	Eventually(m.t, "the bucket is there", func() bool {
		bucket, err = js.KeyValue(m.t.Context(), name)
		return err == nil
	})
	return bucket
}

// post leaves an action for the box as no reins would, and waits until the box has dealt with it.
func (m *machine) post(id string, expires time.Time, fields string) {
	m.t.Helper()
	bucket := m.bucket("reins-actions")
	at, err := json.Marshal(expires)
	Must(m.t, err)
	_, err = bucket.PutString(m.t.Context(), "box."+id, fmt.Sprintf(`{"expires":%s,"action":{"id":%q,%s}}`, at, id, fields))
	Must(m.t, err)
	Eventually(m.t, "the box has taken "+fields, func() bool {
		_, err := bucket.Get(m.t.Context(), "box."+id)
		return err != nil
	})
}

func (m *machine) refused(kind string) (count int64) {
	refusals, err := m.Store.Fleet.Refusals(m.t.Context())
	Must(m.t, err)
	for _, r := range refusals {
		if r.Kind == kind {
			count = r.Count
		}
	}
	return count
}

func (m *machine) accepted(id string) event.Entry {
	m.t.Helper()
	entry, err := m.Store.Journal.OwnForwarded(m.t.Context(), id)
	Must(m.t, err)
	return entry
}

func (m *machine) openEntries() []event.Entry {
	entries, err := m.Store.Journal.List(m.t.Context(), store.EntryFilter{Open: true})
	Must(m.t, err)
	return entries
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func holds[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%s: got %v, want it to hold %q", what, got, want)
	}
}
