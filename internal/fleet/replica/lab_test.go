package replica

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/fleet/fleettest"
	"reins/internal/loggen"
	"reins/store"
)

// machine is an archive and a home in a fleet.
type machine struct {
	*archivetest.Machine
	*Service
	member fleet.Membership
	t      *testing.T
}

func join(t *testing.T, hub *fleettest.Hub, host event.Host) *machine {
	m := &machine{Machine: archivetest.New(t), member: hub.Member(host), t: t}
	m.Service = &Service{Store: m.Machine.Store, Membership: func() (fleet.Membership, error) { return m.member, nil }}
	return m
}

func twoMachines(t *testing.T) (hub *fleettest.Hub, owner, viewer *machine) {
	t.Parallel()
	hub = fleettest.NewHub(t)
	return hub, join(t, hub, "owner"), join(t, hub, "viewer")
}

// syncAll has each machine read its logs and sync, one after another.
func syncAll(machines ...*machine) {
	for _, m := range machines {
		m.t.Helper()
		m.CatchUp()
		archivetest.Must(m.t, m.Sync(m.t.Context()))
	}
}

// run syncs until stop is called or the test ends.
func (m *machine) run() (stop func()) {
	ctx, cancel := context.WithCancel(m.t.Context())
	var running sync.WaitGroup
	running.Go(func() { m.Run(ctx, func(err error) { m.t.Log(m.member.Host, err) }) })
	stop = func() { cancel(); running.Wait() }
	m.t.Cleanup(stop)
	return stop
}

func (m *machine) newSession(seed int, prompts ...string) (*loggen.Session, event.SessionKey) {
	log := archivetest.NewLog(seed)
	m.say(log, prompts...)
	return log, archivetest.Key(log)
}

func (m *machine) say(log *loggen.Session, prompts ...string) {
	for _, prompt := range prompts {
		m.Append(log, log.Prompt(prompt))
	}
}

// logs has the bytes of each stream that a machine read, under its session, path and generation.
func (m *machine) logs(host event.Host) map[string]string {
	m.t.Helper()
	ctx, logs := m.t.Context(), map[string]string{}
	sessions, err := m.Sessions.List(ctx, store.SessionFilter{WithEmpty: true})
	archivetest.Must(m.t, err)
	for _, s := range sessions {
		streams, err := m.Ingest.AllStreams(ctx, s.Key)
		archivetest.Must(m.t, err)
		for _, stream := range slices.DeleteFunc(streams, func(t store.Stream) bool { return t.Host != host }) {
			var raw bytes.Buffer
			archivetest.Must(m.t, m.Events.WriteStream(ctx, stream, &raw))
			logs[fmt.Sprint(s.Key, stream.PathThere(), stream.Generation)] = raw.String()
		}
	}
	return logs
}

// timelines has a line for each event of each session, and for its lineage and totals.
func (m *machine) timelines() (lines []string) {
	m.t.Helper()
	ctx := m.t.Context()
	sessions, err := m.Sessions.List(ctx, store.SessionFilter{})
	archivetest.Must(m.t, err)
	for _, s := range sessions {
		lines = append(lines, fmt.Sprint(s.Key, s.Title, s.Parent, s.Relation, s.Usage, s.UpdatedAt))
		archivetest.Must(m.t, m.Events.Each(ctx, s.Key, store.EventFilter{}, func(e store.Event) error {
			lines = append(lines, fmt.Sprint(e.Seq, e.Time, e.Kind, e.Digest, e.Summary, e.Retracted))
			return nil
		}))
	}
	return lines
}

// wantCopyOf checks that the machine has another's logs byte for byte, shows the same, and lacks nothing.
func (m *machine) wantCopyOf(owner *machine) {
	m.t.Helper()
	got, want := m.logs(owner.member.Host), owner.logs("")
	if len(want) == 0 || len(got) != len(want) {
		m.t.Fatalf("%d logs arrived of %d", len(got), len(want))
	}
	for name := range want {
		if got[name] != want[name] {
			m.t.Errorf("%s has %d bytes that differ from the owner's %d", name, len(got[name]), len(want[name]))
		}
	}
	archivetest.WantSame(m.t, m.timelines(), owner.timelines())
	if gaps := m.gaps(); len(gaps) > 0 {
		m.t.Errorf("it lacks %+v", gaps)
	}
}

func (m *machine) gaps() []store.Gap {
	gaps, err := m.Fleet.Gaps(m.t.Context())
	archivetest.Must(m.t, err)
	return gaps
}

func (m *machine) hostOf(key event.SessionKey) event.Host {
	m.t.Helper()
	session, err := m.Sessions.Get(m.t.Context(), key)
	archivetest.Must(m.t, err)
	return session.Host
}

func (m *machine) onHub(do func(*connection) error) {
	m.t.Helper()
	archivetest.Must(m.t, m.connect(m.t.Context(), m.member, do))
}

// outliveRetention drops all logs from the hub, as their age would.
func (m *machine) outliveRetention() {
	m.onHub(func(c *connection) error { return c.Log.Purge(m.t.Context()) })
}
