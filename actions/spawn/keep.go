package spawn

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reins/actions/spawn/keeper"
	"reins/internal/poll"
	"reins/internal/proc"
)

// MarkVariable holds Keeper.Mark in all that a keeper's program starts.
const MarkVariable = "REINS_RUN_TOKEN"

// Keeper is the process around a program that has no terminal (see package keeper). It leads a session
// of its own, so that it outlives reins, and any reins can supervise it.
type Keeper struct {
	// ID is zero until it is started.
	proc.ID
	// Mark is unique to it.
	Mark       string
	StatusFile string
}

// Start calls record with the new keeper, and only then lets the program start. Ended is signalled when
// the keeper has ended.
func (k Keeper) Start(a Agent, output *os.File, ended chan struct{}, record func(proc.ID) error) error {
	stdin, err := unnamedFile(filepath.Dir(k.StatusFile), a.Stdin)
	if err != nil {
		return err
	}
	defer stdin.Close()
	gate, opener, err := os.Pipe()
	if err != nil {
		return err
	}
	defer gate.Close()
	defer opener.Close()
	cmd := proc.Detached(append([]string{keeper.Command, k.StatusFile}, a.Program.Args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = a.Program.Dir, stdin, output, output, []*os.File{gate}
	cmd.Env = append(a.Program.Environ(), MarkVariable+"="+k.Mark)
	if err := cmd.Start(); err != nil {
		return err
	}
	info, err := proc.Find(cmd.Process.Pid)
	go func() {
		_ = cmd.Wait() // the status file tells
		poll.Signal(ended)
	}()
	if err != nil {
		return err
	}
	if err := record(info.ID); err != nil {
		return err
	}
	_, err = opener.WriteString("\n")
	return err
}

// unnamedFile holds a program's input. A pipe would break if reins were killed before it was read.
func unnamedFile(dir, text string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "prompt")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteAt([]byte(text), 0)
	if err := errors.Join(err, os.Remove(file.Name())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Began reports whether the program was started.
func (k Keeper) Began() bool {
	_, err := os.Stat(k.StatusFile)
	return err == nil
}

// ExitStatus is not known while the program runs, or if the keeper was killed, as by a reboot.
func (k Keeper) ExitStatus() (status int, known bool) {
	text, _ := os.ReadFile(k.StatusFile)
	status, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return status, err == nil
}

// Running reports whether the program has yet to end. The keeper itself may stay for longer.
func (k Keeper) Running() bool {
	_, ended := k.ExitStatus()
	return !ended && k.Alive()
}

// Forget removes the status file, once its status is recorded elsewhere.
func (k Keeper) Forget() { _ = os.Remove(k.StatusFile) }

// keeps returns the test for a keeper's processes. Where it could not adopt one, or was killed itself, the mark tells.
func (k Keeper) keeps(all []proc.Info) func(proc.Info) bool {
	marked := func(i proc.Info) bool {
		if k.IsZero() || i.Start < k.ID.Start {
			return false
		}
		env, _ := i.Environ()
		return env.Get(MarkVariable) == k.Mark
	}
	// Without the keeper, as after a reboot, its number may be another's.
	alive := k.Alive()
	ownGroup := alive || slices.ContainsFunc(all, func(i proc.Info) bool { return i.Group == k.PID && marked(i) })
	return func(i proc.Info) bool { return alive && i.Parent == k.PID || ownGroup && i.Group == k.PID || marked(i) }
}
