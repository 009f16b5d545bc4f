package loop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"reins/actions/loop/keeper"
	"reins/internal/lease"
	"reins/internal/poll"
	"reins/internal/proc"
)

// tokenVariable marks all that an agent or a check starts.
const tokenVariable = "REINS_RUN_TOKEN"

// process is a keeper (see that package). It leads a session of its own, so that it outlives reins and its terminal.
type process struct {
	proc.ID
	Token string `json:"token"`
}

// program is what a keeper runs.
type program struct {
	token         string
	args, env     []string
	stdin, output *os.File
}

// start calls record with the keeper, and only then lets the program start.
func (d *Driver) start(p program, record func(process) error) error {
	gate, opener, err := os.Pipe()
	if err != nil {
		return err
	}
	defer gate.Close()
	defer opener.Close()
	kept := process{Token: p.token}
	cmd := proc.Detached(append([]string{keeper.Command, d.statusFile(kept)}, p.args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = d.run.Spec.Dir, p.output, p.output, []*os.File{gate}
	cmd.Env = slices.Concat(p.env, []string{"PWD=" + cmd.Dir, tokenVariable + "=" + d.run.Token + p.token})
	if p.stdin != nil {
		cmd.Stdin = p.stdin
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	info, err := proc.Find(cmd.Process.Pid)
	go func() {
		_ = cmd.Wait() // the status file tells
		poll.Signal(d.exits)
	}()
	if err != nil {
		return err
	}
	kept.ID = info.ID
	if err := record(kept); err != nil {
		return err
	}
	_, err = opener.WriteString("\n")
	return err
}

func (d *Driver) statusFile(p process) string {
	return filepath.Join(d.Folder(d.run), p.Token+".status")
}

// exitStatus is not known if the keeper was killed, as by a reboot.
func (d *Driver) exitStatus(p process) (status int, known bool) {
	text, _ := os.ReadFile(d.statusFile(p))
	status, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return status, err == nil
}

// running reports whether a keeper's program has yet to end. The keeper itself may stay for longer.
func (d *Driver) running(p process) bool {
	_, ended := d.exitStatus(p)
	return !ended && p.Alive()
}

// halt ends a keeper's program, then all that it left running and whatever isTool knows, and last the
// keeper. Only a daemon that serves other sessions is spared.
func (s *Service) halt(ctx context.Context, run Run, p process, isTool func(proc.Info) bool) error {
	const grace, mostRounds = 10 * time.Second, 10
	if p.IsZero() {
		return nil
	}
	// Each round finds what the last one's processes started as they ended.
	for range mostRounds {
		all, err := proc.All()
		if err = errors.Join(err, lease.Check(ctx)); err != nil {
			return err
		}
		left, spare := p.left(all, run.Token, isTool), []proc.ID(nil)
		if len(left) > 0 {
			spare = s.daemons(ctx, p)
		}
		roots := outermost(left, spare)
		if len(roots) == 0 {
			return proc.Stop(ctx, grace, []proc.ID{p.ID}, spare)
		}
		if err := proc.Stop(ctx, grace, roots, spare); err != nil {
			return err
		}
	}
	return fmt.Errorf("the processes of run %d start new ones as fast as they are ended", run.ID)
}

// left picks a keeper's processes. Where it could not adopt one, or was killed itself, the token tells.
func (p process) left(all []proc.Info, runToken string, isTool func(proc.Info) bool) []proc.Info {
	marked := func(i proc.Info) bool {
		if i.Start < p.Start {
			return false
		}
		env, _ := i.Environ()
		return env.Get(tokenVariable) == runToken+p.Token
	}
	// Without the keeper, as after a reboot, its number may be another's.
	kept := p.Alive()
	ownGroup := kept || slices.ContainsFunc(all, func(i proc.Info) bool { return i.Group == p.PID && marked(i) })
	return slices.DeleteFunc(all, func(i proc.Info) bool {
		own := kept && i.Parent == p.PID || ownGroup && i.Group == p.PID || marked(i) || isTool != nil && isTool(i)
		return !own || i.ID == p.ID || i.PID == os.Getpid()
	})
}

// outermost leaves out the spared processes, and those whose parent is listed: proc.Stop ends them
// after it, so that an agent can log its exit.
func outermost(processes []proc.Info, spare []proc.ID) (roots []proc.ID) {
	for _, info := range processes {
		if !slices.Contains(spare, info.ID) && !slices.ContainsFunc(processes, func(i proc.Info) bool { return i.PID == info.Parent }) {
			roots = append(roots, info.ID)
		}
	}
	return roots
}

// daemons lists the processes outside a keeper's group that serve the sessions of any agent.
func (s *Service) daemons(ctx context.Context, p process) []proc.ID {
	snapshot, err := s.actions.Observe(ctx)
	if err != nil {
		return nil // a limit must hold all the same
	}
	return slices.DeleteFunc(snapshot.Daemons(), func(id proc.ID) bool {
		info, _ := id.Info()
		return info.Group == p.PID
	})
}

// excerpt returns a file from an offset on, without the middle if it is longer than head and tail.
func excerpt(path string, offset, head, tail int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	text := io.Reader(io.NewSectionReader(file, offset, head+tail))
	if size-offset > head+tail {
		text = io.MultiReader(io.NewSectionReader(file, offset, head), strings.NewReader("\n[…]\n"), io.NewSectionReader(file, size-tail, tail))
	}
	data, readErr := io.ReadAll(text)
	return strings.TrimSpace(strings.ToValidUTF8(string(data), "\uFFFD")), errors.Join(err, readErr)
}
