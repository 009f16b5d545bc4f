package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reins/internal/proc"
)

// patience is how long a condition may take on a heavily loaded machine.
const patience = 90 * time.Second

// Lab is a scratch home with its own tmux server. All that it starts ends with the test.
type Lab struct {
	T    *testing.T
	Home string
	// Dir is the project, where commands and panes start.
	Dir string
	// Env is the whole environment of what the lab starts. Add to it before the first pane.
	Env []string

	started []proc.ID
	// namespace is the path of the lab's own network namespace, if it has one.
	namespace string
	// listen opens a port on the lab's loopback.
	listen func(network, address string) (net.Listener, error)
}

// New makes a lab. `reins` is on its PATH, and a plain `tmux` reaches its own server.
func New(t *testing.T) *Lab {
	t.Helper()
	if os.Getenv(insideVar) == "" {
		t.Fatal("TestMain must call rig.Main")
	}
	home, err := os.MkdirTemp("", "") // short, because it holds Unix sockets
	l := &Lab{T: t, Home: home, Dir: filepath.Join(home, "project"), listen: net.Listen}
	l.Must(err)
	for _, dir := range []string{"project", "bin", "tmp", "run"} {
		l.Must(os.Mkdir(filepath.Join(home, dir), 0o700))
	}
	l.Env = []string{"HOME=" + home, "PATH=" + home + "/bin:" + os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm-256color",
		"SHELL=/bin/bash", "TMPDIR=" + home + "/tmp", "TMUX_TMPDIR=" + home + "/run", "XDG_RUNTIME_DIR=" + home + "/run"}
	l.Link("reins", Binary())
	t.Cleanup(l.close)
	return l
}

// Link puts a program on the lab's PATH.
func (l *Lab) Link(name, program string) {
	l.T.Helper()
	l.Must(os.Symlink(program, filepath.Join(l.Home, "bin", name)))
}

// Must ends the test on an error.
func (l *Lab) Must(err error) {
	l.T.Helper()
	if err != nil {
		l.T.Fatal(err)
	}
}

// Path returns a path in the project. An absolute one stays as it is.
func (l *Lab) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.Dir, name)
}

// Write writes a file, with its folders.
func (l *Lab) Write(name, content string) {
	l.T.Helper()
	l.Must(os.MkdirAll(filepath.Dir(l.Path(name)), 0o700))
	l.Must(os.WriteFile(l.Path(name), []byte(content), 0o700))
}

// Read returns a file's content.
func (l *Lab) Read(name string) string {
	l.T.Helper()
	data, err := os.ReadFile(l.Path(name))
	l.Must(err)
	return string(data)
}

// Exists reports whether a file exists.
func (l *Lab) Exists(name string) bool {
	_, err := os.Stat(l.Path(name))
	return err == nil
}

// Until waits for a condition, and ends the test if it never holds.
func (l *Lab) Until(what string, holds func() bool) {
	l.T.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.T.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Command prepares a program from the lab's PATH to run in the project.
func (l *Lab) Command(name string, args ...string) *exec.Cmd {
	if linked := filepath.Join(l.Home, "bin", name); l.Exists(linked) {
		name = linked
	}
	if l.namespace != "" { // nsenter becomes the program, so a signal reaches that
		name, args = "nsenter", append([]string{"--net=" + l.namespace, "--", name}, args...)
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = l.Dir, l.Env, time.Second
	return cmd
}

// Start starts a command in the background.
func (l *Lab) Start(cmd *exec.Cmd) proc.ID {
	l.T.Helper()
	l.Must(cmd.Start())
	info, _ := proc.Find(cmd.Process.Pid) // zero if it has ended already
	go func() { _ = cmd.Wait() }()
	l.started = append(l.started, info.ID)
	return info.ID
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end, whatever its exit status.
func (l *Lab) Run(cmd *exec.Cmd) Result {
	l.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		l.T.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Try runs reins, whatever its exit status.
func (l *Lab) Try(args ...string) Result {
	l.T.Helper()
	return l.Run(l.Command("reins", args...))
}

// Reins runs reins, which must succeed, and returns its output.
func (l *Lab) Reins(args ...string) string {
	l.T.Helper()
	result := l.Try(args...)
	if result.Code != 0 {
		l.T.Fatalf("reins %q exited with %d:\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Lines decodes JSON Lines.
func Lines[T any](l *Lab, text string) []T {
	l.T.Helper()
	var values []T
	for line := range strings.Lines(text) {
		var value T
		l.Must(json.Unmarshal([]byte(line), &value))
		values = append(values, value)
	}
	return values
}

func (l *Lab) close() {
	if l.T.Failed() {
		for id := range strings.FieldsSeq(l.Run(l.Command("tmux", "list-panes", "-a", "-F", "#{pane_id}")).Stdout) {
			l.T.Logf("pane %s:\n%s", id, Pane{l, id}.Screen())
		}
		l.T.Logf("actions:\n%s\n%s", l.Try("actions").Stdout, l.Try("doctor", ".").Stdout)
	}
	// Detached tools and runs are no one's children, but they keep the lab's home.
	all, _ := proc.All()
	for _, info := range all {
		if env, _ := info.Environ(); env.Get("HOME") == l.Home {
			l.started = append(l.started, info.ID)
		}
	}
	if err := proc.Stop(context.Background(), 0, l.started, nil); err != nil {
		l.T.Error(err)
	}
	_ = os.RemoveAll(l.Home)
}
