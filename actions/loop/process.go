package loop

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"reins/internal/proc"
)

// tokenVariable marks all that an agent or a check starts.
const tokenVariable = "REINS_RUN_TOKEN"

// keeper is the shell around an agent or a check. It starts the program only once reins has
// recorded it, so that none runs unknown to the archive, and it writes down the exit status, which
// only a parent can learn.
const keeper = `read -r go <&3 || exit; exec 3<&-; status=$1; shift; : >"$status"; "$@"; echo $? >"$status"`

// process is a keeper. It leads a session of its own, so that it outlives reins and its terminal.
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
	cmd := exec.Command("/bin/sh", append([]string{"-c", keeper, "reins", d.statusFile(kept)}, p.args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = d.run.Spec.Dir, p.output, p.output, []*os.File{gate}
	cmd.Env = slices.Concat(p.env, []string{"PWD=" + cmd.Dir, tokenVariable + "=" + d.run.Token + p.token})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if p.stdin != nil {
		cmd.Stdin = p.stdin
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	info, err := proc.Find(cmd.Process.Pid)
	go func() {
		_ = cmd.Wait() // the status file tells
		d.wake()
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

// halt ends a keeper's program, and what that left running: the rest of its process group, and
// whatever isTool knows. A daemon that left the group is spared, since others may use it.
func (r Run) halt(ctx context.Context, p process, isTool func(proc.Info) bool) error {
	const grace = 10 * time.Second
	if p.IsZero() {
		return nil
	}
	programs := func(i proc.Info) bool { return i.Parent == p.PID && p.Alive() }
	rest := func(i proc.Info) bool {
		if i.Group != p.PID {
			return isTool != nil && isTool(i)
		}
		env, _ := i.Environ() // after a reboot, the group's number is another's
		return i.ID == p.ID || env.Get(tokenVariable) == r.Token+p.Token
	}
	for _, chosen := range []func(proc.Info) bool{programs, rest} {
		all, err := proc.All()
		if err != nil {
			return err
		}
		var roots []proc.ID
		for _, info := range all {
			if chosen(info) && info.PID != os.Getpid() {
				roots = append(roots, info.ID)
			}
		}
		if len(roots) == 0 {
			continue
		}
		if err := proc.Stop(ctx, grace, roots, nil); err != nil {
			return err
		}
	}
	return nil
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
