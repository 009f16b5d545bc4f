package tail_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
)

const otherLogs = 30

// besideWatcher returns a watched machine with some logs, and a command's view of it.
func besideWatcher(t *testing.T) (command *Machine, settle func()) {
	t.Helper()
	m := New(t)
	_, err := loggen.Home(m.Home, otherLogs, 0)
	Must(t, err)
	m.Watch()
	command = Open(t, m.Home, m.Path())
	settle = func() {
		Eventually(t, "a command passes over the logs", func() bool { return command.CatchUp().Files < otherLogs })
	}
	settle()
	return command, settle
}

func TestACommandBesideAWatcherMissesNoLine(t *testing.T) {
	t.Parallel()
	m, _ := besideWatcher(t)
	for i := range 40 {
		log := NewLog(100 + i)
		log.Cwd = fmt.Sprintf("/work/new-%d", i/2) // every other one is in a new folder
		m.Append(log, log.Prompt("first"))
		m.CatchUp()
		m.WantTexts(Key(log), "first")
		m.Append(log, log.Reply("second"))
		m.CatchUp()
		m.WantTexts(Key(log), "first", "second")
	}
	report, err := m.Tailer.ReadAll(t.Context(), nil)
	if Must(t, err); report.Files != otherLogs+40 {
		t.Errorf("ReadAll looked at %d logs", report.Files)
	}
}

func TestACommandBesideAWatcherSeesWhatNoEventTells(t *testing.T) {
	t.Parallel()
	for name, link := range map[string]func(from, to string) error{"symbolic link": os.Symlink, "hard link": os.Link} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, settle := besideWatcher(t)
			log := NewLog(100)
			target := m.Write("elsewhere/log", log.Prompt("first"))
			Must(t, link(target, log.Path(m.Home)))
			Must(t, os.Symlink("..", filepath.Join(filepath.Dir(log.Path(m.Home)), "loop")))
			settle()
			Eventually(t, "the log has settled", func() bool { return m.CatchUp().Changed == 0 })
			Must(t, loggen.AppendFile(target, log.Reply("second")))
			m.CatchUp()
			m.WantTexts(Key(log), "first", "second")
		})
	}
}

func TestACommandBesideAWatcherFollowsARenamedFolder(t *testing.T) {
	t.Parallel()
	m, settle := besideWatcher(t)
	child, key := NewLog(100), event.SessionKey{Agent: "claude", ID: "a1"}
	projects := filepath.Join(m.Home, ".claude", "projects")
	m.Write(filepath.Join(projects, "old", child.ID, "subagents", "agent-a1.jsonl"), child.Prompt("first"))
	await(t, m, key, "first")
	Must(t, os.Rename(filepath.Join(projects, "old"), filepath.Join(projects, "new")))
	settle()
	other := NewLog(101)
	m.Write(filepath.Join(projects, "new", child.ID, "subagents", "agent-a2.jsonl"), other.Prompt("second"))
	m.CatchUp()
	m.WantTexts(event.SessionKey{Agent: "claude", ID: "a2"}, "second")
}

func TestACommandBesideAWatcherReadsANewRoot(t *testing.T) {
	t.Parallel()
	m, _ := besideWatcher(t)
	_, err := m.Tailer.Remember(t.Context(), m.Write("elsewhere/app.log", []byte("xylocarp\n")))
	Must(t, err)
	if m.CatchUp(); len(m.Find("xylocarp")) != 1 {
		t.Error("the new path was not read")
	}
}
