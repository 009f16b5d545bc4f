package tail_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

func TestAChangedFileLosesNothingAndDoublesNothing(t *testing.T) {
	t.Parallel()
	log := NewLog(1)
	one, two, six := log.Prompt("one"), log.Prompt("two"), log.Prompt("six")
	packer, _ := zstd.NewWriter(nil)
	for name, change := range map[string]struct {
		apply       func(m *Machine, path string) error
		generations int
	}{
		"appended to":    {func(m *Machine, _ string) error { return log.Append(m.Home, six) }, 1},
		"to same size":   {func(_ *Machine, path string) error { return os.WriteFile(path, slices.Concat(one, six), 0o600) }, 2},
		"to larger size": {func(_ *Machine, path string) error { return os.WriteFile(path, slices.Concat(two, six, one), 0o600) }, 2},
		"truncated":      {func(_ *Machine, path string) error { return os.WriteFile(path, six, 0o600) }, 2},
		"replaced":       {func(m *Machine, path string) error { return os.Rename(m.Write("new", one, two, six), path) }, 1},
		"moved": {func(m *Machine, path string) error {
			m.Write(filepath.Join(".claude/projects/другой проект", filepath.Base(path)), one, two, six)
			return os.Remove(path)
		}, 1},
		"packed": {func(m *Machine, path string) error {
			m.Write(path+".zst", packer.EncodeAll(slices.Concat(one, two, six), nil))
			return os.Remove(path)
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := New(t)
			m.Append(log, one, two)
			m.CatchUp()
			Must(t, change.apply(m, log.Path(m.Home)))
			m.CatchUp()
			m.WantTexts(Key(log), "one", "two", "six")
			if streams, err := m.Ingest.Streams(t.Context(), Key(log)); err != nil || len(streams) != change.generations {
				t.Errorf("%d streams, want %d: %v", len(streams), change.generations, err)
			}
			if report := m.CatchUp(); report.Bytes != 0 {
				t.Errorf("a second pass read %d bytes", report.Bytes)
			}
		})
	}
}

func TestAnEditInTheMiddleOfALargeFileIsNoticed(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	padding := []byte(strings.Repeat(" ", 600_000) + "\n")
	m.Append(log, padding, log.Prompt("old"), padding)
	m.CatchUp()
	m.Write(log.Path(m.Home), padding, bytes.Replace(NewLog(1).Prompt("old"), []byte("old"), []byte("new"), 1), padding)
	m.CatchUp()
	m.WantTexts(Key(log), "new")
	if stale := m.Find("old"); stale != nil {
		t.Errorf("the index still finds %q", stale)
	}
}

func TestADeletedLogCanStillBeBrowsedAndSearched(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	m.Append(log, log.Prompt("remember this"))
	m.CatchUp()
	Must(t, os.RemoveAll(filepath.Join(m.Home, ".claude")))
	m.CatchUp()
	m.WantTexts(Key(log), "remember this")
	if hits := m.Find("remember"); len(hits) != 1 {
		t.Errorf("found %q", hits)
	}
}

func TestDamageIsNamedAndItsBytesAreKept(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	content := slices.Concat(bytes.TrimSpace(log.Prompt("one")), log.Prompt("two"), []byte("garbage\n"+`{"type":"novel","timestamp":"noon"}`+"\n"),
		log.Prompt("three"), []byte("\x00\x00\x00"))
	m.Append(log, content)
	m.CatchUp()
	m.WantTexts(Key(log), "one", "two", "type: novel\ntimestamp: noon", "three")
	problems, err := m.Health.Problems(t.Context())
	Must(t, err)
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprintf("%d %s: %s", p.Line, p.Kind, p.Detail))
	}
	if want := []string{"1 damaged: two records on one line", "2 damaged: not valid JSON", "3 not_understood: a timestamp that is not RFC 3339", `3 not_understood: type "novel"`,
		"5 damaged: the log ends in NUL bytes"}; !slices.Equal(got, want) {
		t.Errorf("the problems are %q", got)
	}
	streams, _ := m.Ingest.Streams(t.Context(), Key(log))
	var raw bytes.Buffer
	if Must(t, m.Events.WriteStream(t.Context(), streams[0], &raw)); !bytes.Equal(raw.Bytes(), content) {
		t.Errorf("the archive holds %q", raw.Bytes())
	}
}

func TestOddFilesAndFoldersDoNotStopAPass(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	m.Append(log, log.Prompt("fine"))
	folder := filepath.Dir(log.Path(m.Home))
	Must(t, syscall.Mkfifo(filepath.Join(folder, "x.jsonl"), 0o600))
	Must(t, os.Symlink("..", filepath.Join(folder, "up")))
	Must(t, os.Symlink("self.jsonl", filepath.Join(folder, "self.jsonl")))
	Must(t, os.Symlink("nowhere", filepath.Join(folder, "dangling.jsonl")))
	m.Write(filepath.Join(folder, "broken.jsonl.zst"), []byte("not packed at all"))
	report, err := m.Tailer.CatchUp(t.Context(), nil)
	Must(t, err)
	var failed []string
	for _, failure := range report.Failures {
		failed = append(failed, filepath.Base(failure.Path))
	}
	if slices.Sort(failed); !slices.Equal(failed, []string{"broken.jsonl.zst", "self.jsonl", "x.jsonl"}) {
		t.Errorf("the failures are %v", report.Failures)
	}
	m.WantTexts(Key(log), "fine")
}

func TestClocksThatJumpKeepTheLogsOrder(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(1)
	for _, year := range []int{2099, 1970, 2026} {
		log.Now = time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
		m.Append(log, log.Prompt(fmt.Sprint("year ", year)))
		Must(t, os.Chtimes(log.Path(m.Home), log.Now, log.Now))
		m.CatchUp()
	}
	m.WantTexts(Key(log), "year 2099", "year 1970", "year 2026")
	if got := m.Find("year until:2030-01-01"); !slices.Equal(got, []string{"year 2026", "year 1970"}) {
		t.Errorf("found %q", got)
	}
	m.WantClean()
}

func TestATextLogKeepsEqualLinesAndShowsItsUnfinishedOne(t *testing.T) {
	t.Parallel()
	m := New(t)
	path := m.Write("build.log", []byte("ok\nok\nfail"))
	_, err := m.Tailer.Remember(t.Context(), path)
	Must(t, err)
	m.CatchUp()
	key := onlySession(t, m)
	m.WantTexts(key, "ok", "ok", "fail")
	m.Write(path, []byte("ok\nok\nfailure\nok\n"))
	m.CatchUp()
	m.WantTexts(key, "ok", "ok", "failure", "ok")
	m.Write(path, []byte("ok\nfailure\nok\nok\nrotated\n"))
	m.CatchUp()
	m.WantTexts(key, "ok", "ok", "failure", "ok", "rotated")
	if stale := m.Find("fail"); stale != nil {
		t.Errorf("the index still finds %q", stale)
	}
}

func onlySession(t *testing.T, m *Machine) event.SessionKey {
	sessions, err := m.Sessions.List(t.Context(), store.SessionFilter{})
	if err != nil || len(sessions) != 1 {
		t.Fatalf("the sessions are %+v: %v", sessions, err)
	}
	return sessions[0].Key
}

func TestOnlyLogsAreTakenFromANamedFolder(t *testing.T) {
	t.Parallel()
	home, log := t.TempDir(), NewLog(1)
	m := Open(t, home, filepath.Join(home, "project", "reins.db"))
	m.Write("project/README.md", []byte("# Title\n"))
	m.Write("project/deep/copy of a session.jsonl", log.Prompt("found"))
	_, err := m.Tailer.Remember(t.Context(), filepath.Join(home, "project"))
	Must(t, err)
	m.CatchUp()
	if key := onlySession(t, m); key != Key(log) {
		t.Errorf("the session is %v", key)
	}
}

func TestANamedFileThatCannotBeReadIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	m := New(t)
	for path, want := range map[string]string{
		filepath.Join(m.Home, "missing"):                  "no such file",
		m.Write("a.png", bytes.Repeat([]byte{1, 2}, 100)): "neither an agent's format nor text",
		m.Path():   "the archive itself",
		os.DevNull: "not a regular file",
	} {
		if _, err := m.Tailer.Remember(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
	if paths, err := m.Ingest.Paths(t.Context()); len(paths) > 0 || err != nil {
		t.Errorf("remembered %q: %v", paths, err)
	}
}
