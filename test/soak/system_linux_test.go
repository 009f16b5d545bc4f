package soak

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

// watchInNamespace runs `reins watch` after a script, both in new namespaces, so that what the
// script changes is not the machine's.
func (l *lab) watchInNamespace(flags, script string) *process {
	if out, err := exec.Command("unshare", flags, "true").CombinedOutput(); err != nil {
		l.Skipf("this system gives no user namespaces: %v %s", err, out)
	}
	watch := reins.Command(l.home, l.archive)
	command := exec.Command("unshare", flags, "sh", "-c", script+` && exec "$0" watch`, watch.Path)
	command.Env, command.Dir = watch.Env, watch.Dir
	p := l.launch(command)
	l.awaitSaying(p, "reins: watching")
	return p
}

func TestAFullDiskThenSpaceAgain(t *testing.T) {
	l := newLab(t)
	p := l.watchInNamespace("-rm", `mount -t tmpfs -o size=40m tmpfs "${REINS_DB%/*}"`)
	disk := fmt.Sprintf("/proc/%d/root%s", p.Process.Pid, filepath.Dir(l.archive))
	if err := os.WriteFile(disk+"/filler", make([]byte, 40<<20), 0o600); err == nil {
		t.Fatal("the disk did not fill")
	}
	_, err := loggen.Home(l.home, 3, 300_000)
	Must(t, err)
	l.awaitSaying(p, "disk is full")
	Must(t, os.Remove(disk+"/filler"))
	l.awaitSaying(p, "can be written again")

	var snapshot string
	l.awaitCaughtUp(func() string {
		snapshot = filepath.Join(t.TempDir(), "reins.db")
		for _, suffix := range []string{"", "-wal"} {
			content, _ := os.ReadFile(disk + "/reins.db" + suffix)
			Must(t, os.WriteFile(snapshot+suffix, content, 0o600))
		}
		return snapshot
	})
	l.wantClean(snapshot)
}

func TestNoWatchesLeft(t *testing.T) {
	for _, limit := range []string{"max_inotify_watches", "max_inotify_instances"} {
		l := newLab(t)
		logs, err := loggen.Home(l.home, 1, 0)
		Must(t, err)
		p := l.watchInNamespace("-r", "echo 0 > /proc/sys/user/"+limit)
		l.awaitSaying(p, "no file watches left")
		Must(t, logs[0].Fill(l.home, 1))
		Must(t, loggen.NewSession(7, time.Now()).Fill(l.home, 1))
		l.awaitCaughtUp(func() string { return l.archive })
		l.wantClean(l.archive)
	}
}

// A namespace that maps no user takes away root's right to read anything.
func TestAnUnreadableFileThenReadable(t *testing.T) {
	l := newLab(t)
	logs, err := loggen.Home(l.home, 2, 0)
	Must(t, err)
	Must(t, os.Chmod(logs[0].Path(l.home), 0))
	p := l.watchInNamespace("-U", "true")
	l.awaitSaying(p, logs[0].ID+".jsonl: permission denied")
	if out := l.run("sessions", "--cached", "--json"); !strings.Contains(out, logs[1].ID) {
		t.Errorf("the other log was not read: %s", out)
	}
	Must(t, os.Chmod(logs[0].Path(l.home), 0o600))
	l.awaitCaughtUp(func() string { return l.archive })
	l.wantClean(l.archive)
}
