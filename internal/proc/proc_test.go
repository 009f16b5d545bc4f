package proc

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"
)

func start(t *testing.T, script string, children int) (ID, []ID) {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "COLOUR=a=b"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	info, err := Find(cmd.Process.Pid)
	var below []ID
	for ; err == nil && len(below) < children && info.Alive(); time.Sleep(10 * time.Millisecond) {
		below, err = Descendants([]ID{info.ID}, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, id := range append(below, info.ID) {
			_ = id.Signal(syscall.SIGKILL)
		}
		_ = cmd.Wait()
	})
	return info.ID, below
}

func TestAReusedPIDIsAnotherProcess(t *testing.T) {
	id, _ := start(t, "sleep 600; :", 1)
	env, _ := id.Environ()
	if args, err := id.Args(); err != nil || !slices.Equal(args, []string{"sh", "-c", "sleep 600; :"}) || env.Get("COLOUR") != "a=b" {
		t.Errorf("got args %q (%v) and environment %q", args, err, env)
	}
	if line := id.Lineage(); len(line) < 2 || line[1].PID != os.Getpid() {
		t.Errorf("lineage: got %v", line)
	}
	earlier := ID{PID: id.PID, Start: id.Start - 1}
	if _, err := earlier.Args(); !errors.Is(err, ErrGone) {
		t.Errorf("args: got %v", err)
	}
	if err := earlier.Signal(syscall.SIGKILL); !errors.Is(err, ErrGone) || !id.Alive() {
		t.Errorf("signal: got %v", err)
	}
}

func TestStopEndsAStubbornTreeButSparesADaemon(t *testing.T) {
	root, below := start(t, "trap '' TERM; sleep 600 & sleep 600 & wait", 2)
	if err := Stop(t.Context(), 10*time.Millisecond, []ID{root}, below[:1]); err != nil {
		t.Fatal(err)
	}
	if root.Alive() || !below[0].Alive() || below[1].Alive() {
		t.Errorf("alive: root %v, spared %v, tool %v", root.Alive(), below[0].Alive(), below[1].Alive())
	}
}
