package soak

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
	"reins/test/need"
)

func (l *lab) addLog(seed int, prompt string) {
	log := NewLog(seed)
	Must(l, log.Append(l.home, log.Prompt(prompt)))
}

func wantAll(t *testing.T, out []byte, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err != nil || !strings.Contains(string(out), part) {
			t.Fatalf("got %v and %s, want %q", err, out, part)
		}
	}
}

func TestAnArchiveThatCannotBeWrittenIsStillRead(t *testing.T) {
	if out, err := exec.Command("unshare", "-rm", "true").CombinedOutput(); err != nil {
		t.Skipf("this system gives no user namespaces: %v %s", err, out)
	}
	archives := map[string]func(*lab) (search string){
		"closed": func(l *lab) string {
			l.addLog(1, "refund")
			l.run("index")
			return "refund"
		},
		"with a write-ahead log": func(l *lab) string {
			l.addLog(1, "refund")
			p := l.start("watch")
			l.awaitSaying(p, "reins: watching")
			p.kill()
			Must(l, os.Remove(l.archive+"-shm"))
			return "refund"
		},
		"of schema 1": func(l *lab) string {
			Must(l, os.CopyFS(filepath.Dir(l.archive), os.DirFS("../../store/testdata/v1")))
			return "kind:prompt"
		},
	}
	disks := map[string]string{
		"read-only file system":   `mount -o remount,ro "$DISK"`,
		"no space left on device": `{ cat /dev/zero > "$DISK/filler" 2> /dev/null || true; }`,
	}
	for archive, prepare := range archives {
		for fault, spoil := range disks {
			t.Run(archive+", "+fault, func(t *testing.T) {
				l, disk, scratch := newLab(t), t.TempDir(), t.TempDir()
				search := prepare(l)
				if archive != "closed" { // a pid that no process has
					Must(t, os.Mkdir(scratch+"/reins-copy-4194305-1", 0o700))
				}
				l.addLog(2, "not yet archived")
				command := reins.Command(l.home, disk+"/reins.db")
				script := `mount -t tmpfs -o size=16m tmpfs "$DISK" && cp "$FROM"/reins.db* "$DISK" && ` + spoil +
					` && "$0" search "$1" --json && ! "$0" forget --older-than 1s --yes && "$0" sessions --json`
				run := exec.Command("unshare", "-rm", "sh", "-c", script, command.Path, search)
				run.Dir, run.Env = command.Dir, command.Env
				run.Env = append(run.Env, "DISK="+disk, "FROM="+filepath.Dir(l.archive), "TMPDIR="+scratch)
				out, err := run.CombinedOutput()
				wantAll(t, out, err, "may be out of date", fault, `"snippet"`, `"title"`)
				if left, _ := os.ReadDir(scratch); len(left) > 0 {
					t.Errorf("a copy was left: %v", left)
				}
			})
		}
	}
}

func TestAReadNamesTheWriterThatItDoesNotWaitFor(t *testing.T) {
	l := newLab(t)
	l.addLog(1, "refund")
	l.run("index")
	l.addLog(2, "not yet archived")
	db, err := sql.Open("sqlite", "file:"+l.archive+"?_txlock=immediate")
	Must(t, err)
	defer db.Close()
	_, err = db.BeginTx(t.Context(), nil)
	Must(t, err)
	out, err := reins.Command(l.home, l.archive, "search", "refund", "--json").CombinedOutput()
	wantAll(t, out, err, "may be out of date", fmt.Sprintf("locked by process %d ", os.Getpid()), `"snippet"`)
}

func TestAWriteNamesTheSuspendedProgramThatHasTheLock(t *testing.T) {
	need.Program(t, "python3")
	l := newLab(t)
	l.run("index")
	l.addLog(1, "not yet archived")
	holder := l.launch(exec.Command("python3", "-c", `import os, signal, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("BEGIN IMMEDIATE")
print("locked", file=sys.stderr, flush=True)
os.kill(os.getpid(), signal.SIGSTOP)`, l.archive))
	l.awaitSaying(holder, "locked")
	out, err := reins.Command(l.home, l.archive, "index").CombinedOutput()
	if err == nil {
		t.Errorf("it succeeded, saying %s", out)
	}
	wantAll(t, out, nil, fmt.Sprintf("locked by process %d ", holder.Process.Pid), "suspended")
}

func TestWatchEndsWhenItsArchiveIsDeleted(t *testing.T) {
	l := newLab(t)
	_, err := loggen.Home(l.home, 1, 0)
	Must(t, err)
	first := l.start("watch")
	l.awaitSaying(first, "reins: watching")
	second := l.start("watch")
	l.awaitSaying(second, "standing by")
	Eventually(t, "the folder is gone", func() bool { return os.RemoveAll(filepath.Dir(l.archive)) == nil })
	for _, p := range []*process{first, second} {
		Eventually(t, "it says why it ends", func() bool { return strings.Contains(p.said(), "was deleted") })
		if <-p.done; p.ProcessState.ExitCode() != 1 {
			t.Errorf("it ended with %s", p.ProcessState)
		}
	}
}
