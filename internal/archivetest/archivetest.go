// Package archivetest gives a test a scratch home directory and a real archive of it.
package archivetest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/agent/codex"
	"reins/internal/agent/text"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/store"
	"reins/store/query"
	"reins/tail"
)

// Machine reads Claude Code's and Codex's logs under Home, and any text log that is named.
type Machine struct {
	*store.Store
	Home    string
	Formats store.Formats
	Tailer  *tail.Tailer
	t       testing.TB
}

// New returns a machine with an empty home and an empty archive.
func New(t testing.TB) *Machine { return Open(t, t.TempDir(), filepath.Join(t.TempDir(), "reins.db")) }

// Open returns a machine for a home and an archive, which is closed when the test ends.
func Open(t testing.TB, home, archive string) *Machine {
	t.Helper()
	env := agent.Env{Home: home, Getenv: func(string) string { return "" }}
	agents := []agent.Agent{claude.New(env), codex.New(env), text.New(env)}
	m := &Machine{Home: home, Formats: store.Formats{}, t: t}
	for _, a := range agents {
		m.Formats[a.Name] = a.Format
	}
	var err error
	m.Store, err = store.Open(t.Context(), archive, m.Formats)
	Must(t, err)
	t.Cleanup(func() { Must(t, m.Close()) })
	m.Tailer = tail.New(m.Store, agents)
	return m
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition, far longer than it takes on a loaded machine.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// NewLog starts a log at noon on 1 March 2026, plus as many days as its seed.
func NewLog(seed int) *loggen.Session {
	return loggen.NewSession(uint64(seed), time.Date(2026, time.March, 1+seed, 12, 0, 0, 0, time.UTC))
}

// Key returns a generated log's session.
func Key(log *loggen.Session) event.SessionKey {
	return event.SessionKey{Agent: claude.Name, ID: log.ID}
}

// Append adds bytes to a log.
func (m *Machine) Append(log *loggen.Session, pieces ...[]byte) {
	m.t.Helper()
	Must(m.t, log.Append(m.Home, slices.Concat(pieces...)))
}

// Write replaces the content of a file under the home, and returns its path.
func (m *Machine) Write(name string, content ...[]byte) string {
	m.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(m.Home, name)
	}
	Must(m.t, os.MkdirAll(filepath.Dir(name), 0o700))
	Must(m.t, os.WriteFile(name, slices.Concat(content...), 0o600))
	return name
}

// CatchUp reads what is new, none of which may be unreadable.
func (m *Machine) CatchUp() tail.Report {
	m.t.Helper()
	report, err := m.Tailer.CatchUp(m.t.Context(), nil)
	Must(m.t, err)
	for _, failure := range report.Failures {
		m.t.Error(failure)
	}
	return report
}

// Watch follows the logs until stop is called or the test ends.
func (m *Machine) Watch() (status func() tail.Status, stop func()) {
	ctx, cancel := context.WithCancel(m.t.Context())
	var mu sync.Mutex
	var last tail.Status
	var running sync.WaitGroup
	running.Go(func() {
		m.Tailer.Watch(ctx, func(s tail.Status) {
			mu.Lock()
			defer mu.Unlock()
			last = s
		})
	})
	stop = func() { cancel(); running.Wait() }
	m.t.Cleanup(stop)
	status = func() tail.Status {
		mu.Lock()
		defer mu.Unlock()
		return last
	}
	Eventually(m.t, "the first sweep is over", func() bool { return status().CaughtUp })
	return status, stop
}

// Texts returns the text of each of a session's events.
func (m *Machine) Texts(key event.SessionKey) []string {
	m.t.Helper()
	var texts []string
	Must(m.t, m.Events.Each(m.t.Context(), key, store.EventFilter{}, func(e store.Event) error {
		body, err := m.Events.Body(m.t.Context(), e)
		texts = append(texts, body.Text)
		return err
	}))
	return texts
}

// WantTexts checks the text of each of a session's events.
func (m *Machine) WantTexts(key event.SessionKey, want ...string) {
	m.t.Helper()
	if got := m.Texts(key); !slices.Equal(got, want) {
		m.t.Errorf("the events are %.60q, want %.60q", got, want)
	}
}

// Query parses a search as of the start of April 2026.
func (m *Machine) Query(search string) query.Query {
	m.t.Helper()
	q, err := query.Parse(search, time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC))
	Must(m.t, err)
	return q
}

// Find returns the text of each hit, newest first.
func (m *Machine) Find(search string) []string {
	m.t.Helper()
	hits, err := m.Index.Search(m.t.Context(), m.Query(search), store.SearchOptions{})
	Must(m.t, err)
	var texts []string
	for _, hit := range hits {
		texts = append(texts, hit.Text)
	}
	return texts
}

// Fingerprint has a line for each session's totals, events and raw bytes, and one for the index.
// Two archives of the same logs have the same one.
func (m *Machine) Fingerprint() []string {
	m.t.Helper()
	ctx := m.t.Context()
	sessions, err := m.Sessions.List(ctx, store.SessionFilter{})
	Must(m.t, err)
	var lines []string
	for _, s := range sessions {
		events, raw := sha256.New(), sha256.New()
		Must(m.t, m.Events.Each(ctx, s.Key, store.EventFilter{}, func(e store.Event) error {
			_, err := fmt.Fprintln(events, e.Seq, e.Time, e.Kind, e.Tool, e.Error, e.Pair, e.Copy, e.Digest, e.Summary, e.Anchor.Offset)
			return err
		}))
		streams, err := m.Ingest.Streams(ctx, s.Key)
		Must(m.t, err)
		for _, stream := range streams {
			if !stream.Side {
				Must(m.t, m.Events.WriteStream(ctx, stream, raw))
			}
		}
		s.Revision = 0
		totals, err := json.Marshal(s)
		Must(m.t, err)
		lines = append(lines, fmt.Sprintf("%s events=%x raw=%x spent=%v", totals, events.Sum(nil)[:6], raw.Sum(nil)[:6], m.spending(s.Key)))
	}
	for _, search := range []string{"", loggen.CommonWord, "is:error", "tool:Bash"} {
		times, err := m.Index.HitTimes(ctx, m.Query(search), store.SearchOptions{})
		Must(m.t, err)
		lines = append(lines, fmt.Sprintf("%q has %d hits", search, len(times)))
	}
	return lines
}

// spending also checks the kept sums against the calls themselves, which a range within a quarter reads.
func (m *Machine) spending(key event.SessionKey) []store.UsageSlice {
	m.t.Helper()
	kept, err := m.Spending.Usage(m.t.Context(), store.UsageFilter{Session: key})
	Must(m.t, err)
	summed, err := m.Spending.Usage(m.t.Context(), store.UsageFilter{Session: key, Until: time.UnixMilli(1<<52 + 1)})
	Must(m.t, err)
	if !slices.Equal(kept, summed) {
		m.t.Errorf("%v has the spending %v, and its calls add up to %v", key, kept, summed)
	}
	return kept
}

// WantClean checks that the archive is sound, and equal to a new index of the same home.
func (m *Machine) WantClean() {
	m.t.Helper()
	Must(m.t, m.Health.Check(m.t.Context()))
	clean := Open(m.t, m.Home, filepath.Join(m.t.TempDir(), "clean.db"))
	clean.CatchUp()
	WantSame(m.t, m.Fingerprint(), clean.Fingerprint())
}

// WantSame checks that two fingerprints are equal.
func WantSame(t testing.TB, got, want []string) {
	t.Helper()
	if slices.Equal(got, want) {
		return
	}
	only := func(lines, other []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(other, line) }), "\n")
	}
	t.Errorf("the archives differ; got:\n%.3000s\nwant:\n%.3000s", only(got, want), only(want, got))
}
