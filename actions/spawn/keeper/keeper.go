// Package keeper is the process around an agent or a check that has no terminal. It starts the program only once reins
// has recorded it, so that none runs unknown to the archive. It writes down the exit status, which
// only a parent can learn. And it stays for as long as anything that the program started does, so
// that reins can find and end all of that.
package keeper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"reins/internal/proc"
)

// Command is the hidden command of reins that calls Keep.
const Command = "keep"

// Keep runs a program once a byte arrives on descriptor 3, the gate. The status file is empty while
// the program runs. If ctx ends, as at a shutdown, it stays so.
func Keep(ctx context.Context, statusFile string, program []string) error {
	gate := os.NewFile(3, "gate")
	_, err := gate.Read(make([]byte, 1))
	err = errors.Join(err, gate.Close())
	if err != nil {
		return fmt.Errorf("the program was not started, since reins did not record it: %w", err)
	}
	done := make(chan error, 1)
	go func() { done <- keep(ctx, statusFile, program) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return nil
	}
}

func keep(ctx context.Context, statusFile string, program []string) error {
	adopting := adoptOrphans()
	if err := os.WriteFile(statusFile, nil, 0o600); err != nil {
		return err
	}
	// The shell finds the program, and gives the usual status and message if it cannot.
	started, err := syscall.ForkExec("/bin/sh", append([]string{"reins", "-c", `exec "$@"`, "reins"}, program...),
		&syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	for err == nil || errors.Is(err, syscall.EINTR) {
		var status syscall.WaitStatus
		var ended int
		ended, err = syscall.Wait4(-1, &status, 0, nil)
		if ended == started && ctx.Err() == nil {
			err = os.WriteFile(statusFile, []byte(strconv.Itoa(shellStatus(status))+"\n"), 0o600)
		}
	}
	if !errors.Is(err, syscall.ECHILD) {
		return err
	}
	if !adopting {
		outlastGroup()
	}
	return nil
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// outlastGroup returns once the keeper is alone in its process group. While it lives, the group's
// number cannot have gone to strangers.
func outlastGroup() {
	other := func(p proc.Info) bool { return p.Group == os.Getpid() && p.PID != os.Getpid() }
	for all, _ := proc.All(); slices.ContainsFunc(all, other); all, _ = proc.All() {
		time.Sleep(time.Second)
	}
}
