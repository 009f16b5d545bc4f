// Package conformance is the one test suite that every agent passes, through the real tail and store.
//
// A fixture is a folder <agent>/<case>/ that stands for a home directory, with <case>.golden beside
// it: the sessions and events that it must yield. Files below a dot-folder must be found by the
// agent's own roots; any other is named, as an operator would. A file "x.sql" is a script that makes
// the database "x". A line "-- read" in it makes reins catch up there, before the script goes on to
// change or delete rows. Run the test with -update to write the golden files, then read them.
package conformance

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reins/internal/agent"
	"reins/internal/event"
)

var (
	update = flag.Bool("update", false, "write the golden files of the conformance suite")
	seed   = flag.Uint64("pieces", 1, "seed for how the conformance suite cuts logs into pieces")
)

// Suite is the agents to test and their fixtures.
type Suite struct {
	Agents func(agent.Env) []agent.Agent
	// Fixtures is the folder that holds a folder for each agent.
	Fixtures string
	// Servers has, for an agent behind an API, a function that serves whatever a folder holds at
	// the time of each request. It returns the environment that points the agent at that server.
	Servers map[event.Agent]func(t testing.TB, folder string) agent.Env
}

// Run tests every agent. One without fixtures fails.
func (s Suite) Run(t *testing.T) {
	for _, a := range s.Agents(envAt(t.TempDir())) {
		t.Run(string(a.Name), func(t *testing.T) {
			t.Parallel()
			for _, f := range s.fixtures(t, a.Name) {
				t.Run(filepath.Base(f.folder), func(t *testing.T) { s.check(t, f) })
			}
		})
	}
}

func (s Suite) check(t *testing.T, f fixture) {
	whole := s.newMachine(t, f, "home")
	whole.install(f.files, nil)
	want := whole.snapshot()
	checkGolden(t, f.folder+".golden", want)
	logs, beside := whole.sort(f.files)
	same := func(t *testing.T, m *machine) {
		t.Helper()
		if diff := cmp.Diff(want, m.snapshot()); diff != "" {
			t.Errorf("not the same as when read whole (-whole +this):\n%s", diff)
		}
	}
	t.Run("second pass", func(t *testing.T) {
		whole.t = t
		whole.touch(f.files)
		whole.restart()
		whole.catchUp()
		same(t, whole)
	})
	t.Run("rebuild", func(t *testing.T) {
		whole.t = t
		must(t, whole.archive.Ingest.Rebuild(t.Context()))
		same(t, whole)
	})
	t.Run("pieces", func(t *testing.T) {
		m := s.newMachine(t, f, "home")
		m.install(beside, nil)
		m.install(logs, rand.New(rand.NewPCG(*seed, 0)))
		same(t, m)
	})
	if len(logs) > 1 {
		t.Run("last file first", func(t *testing.T) {
			m := s.newMachine(t, f, "home")
			m.install(beside, nil)
			for _, log := range slices.Backward(logs) {
				m.install([]file{log}, nil)
			}
			same(t, m)
		})
	}
	t.Run("saved on Windows", func(t *testing.T) {
		m := s.newMachine(t, f, "Zoë's 日志 #1 100%")
		m.install(savedOnWindows(f.files), nil)
		same(t, m)
	})
	if s.Servers[f.agent] == nil {
		t.Run("recognised", func(t *testing.T) { s.checkRecognised(t, f, logs) })
	}
}

// checkRecognised names each log alone, under a name that says nothing.
func (s Suite) checkRecognised(t *testing.T, f fixture, logs []file) {
	m := s.newMachine(t, f, "home")
	for i, log := range logs {
		if log.side {
			continue
		}
		renamed := log
		renamed.name = filepath.Join("copy", string(rune('a'+i)))
		if filepath.Ext(log.name) == ".zst" {
			renamed.name += ".zst"
		}
		m.install([]file{renamed}, nil)
		stream, found, err := m.archive.Ingest.LastStream(t.Context(), m.path(renamed), "")
		if must(t, err); !found || stream.Session.Agent != f.agent {
			t.Errorf("a copy of %s was read as %q, want %q", log.name, stream.Session.Agent, f.agent)
		}
	}
}

func checkGolden(t *testing.T, path, got string) {
	if got == "" {
		t.Fatal("the fixture yields no session")
	}
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o600))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
