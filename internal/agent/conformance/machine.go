package conformance

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
	"reins/tail"
)

// machine is a home directory and the reins that watches it.
type machine struct {
	t       testing.TB
	suite   Suite
	home    string
	env     agent.Env
	served  bool
	named   []string
	clock   time.Time
	decoded *decodeLog

	archivePath string
	archive     *store.Store
	tailer      *tail.Tailer
}

func (s Suite) newMachine(t testing.TB, f fixture, homeName string) *machine {
	home := filepath.Join(t.TempDir(), homeName)
	must(t, os.Mkdir(home, 0o700))
	env, serve := envAt(home), s.Servers[f.agent]
	if serve != nil {
		env = serve(t, home)
	}
	m := s.start(t, env)
	m.home, m.served = home, serve != nil
	return m
}

// Index reads a home directory and the named paths into a new archive. It fails the test if a file
// cannot be read or a decoder breaks its contract.
func (s Suite) Index(t testing.TB, home string, paths ...string) *store.Store {
	m := s.start(t, envAt(home))
	m.named = paths
	m.catchUp()
	return m.archive
}

func envAt(home string) agent.Env {
	return agent.Env{Home: home, Getenv: func(string) string { return "" }}
}

func (s Suite) start(t testing.TB, env agent.Env) *machine {
	m := &machine{t: t, suite: s, env: env, archivePath: filepath.Join(t.TempDir(), "reins.db"),
		clock: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), decoded: &decodeLog{texts: map[string]bool{}}}
	m.open()
	t.Cleanup(func() { must(t, m.archive.Close()) })
	return m
}

func (m *machine) open() {
	agents, formats := m.suite.Agents(m.env), store.Formats{}
	for _, a := range agents {
		formats[a.Name] = watchedFormat{a.Format, m.decoded}
	}
	var err error
	m.archive, err = store.Open(m.t.Context(), m.archivePath, formats)
	must(m.t, err)
	m.tailer = tail.New(m.archive, agents)
}

// restart leaves nothing in memory for the next read to lean on.
func (m *machine) restart() {
	must(m.t, m.archive.Close())
	m.open()
}

func (m *machine) path(f file) string { return filepath.Join(m.home, f.name) }

func (m *machine) read() error {
	_, unnamed := m.tailer.Remember(m.t.Context(), m.named...)
	report, err := m.tailer.CatchUp(m.t.Context(), nil)
	must(m.t, err)
	for _, failure := range report.Failures {
		err = errors.Join(err, failure)
	}
	return errors.Join(unnamed, err)
}

func (m *machine) catchUp() {
	m.t.Helper()
	must(m.t, m.read())
	for _, fault := range m.decoded.faults {
		m.t.Errorf("%.400s", fault)
	}
}

// sort tells the files that were archived from those that only lie beside them, and notes in files
// what each was taken for.
func (m *machine) sort(files []file) (logs, beside []file) {
	for i := range files {
		f := &files[i]
		stream, found, err := m.archive.Ingest.LastStream(m.t.Context(), m.path(*f), "")
		must(m.t, err)
		f.side, f.attachment = stream.Side, stream.Attachment != ""
		if found || m.served {
			logs = append(logs, *f)
		} else {
			beside = append(beside, *f)
		}
	}
	return logs, beside
}

// wasDecoded reports whether a decoder gave this text, or it is the whole of an attachment.
func (m *machine) wasDecoded(key event.SessionKey, text string) bool {
	if m.decoded.has(text) {
		return true
	}
	streams, err := m.archive.Ingest.Streams(m.t.Context(), key)
	must(m.t, err)
	return slices.ContainsFunc(streams, func(s store.Stream) bool {
		content, err := os.ReadFile(s.Path)
		return s.Attachment != "" && err == nil && string(content) == text
	})
}
