package loop_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reins/internal/cli"
	"reins/internal/proc"
	"reins/internal/wire"
)

// The tests run this program again as reins, so that it can be killed and can detach.
const beReins = "LOOP_TEST_IS_REINS"

func TestMain(m *testing.M) {
	if os.Getenv(beReins) == "" {
		os.Exit(m.Run())
	}
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	os.Exit(cli.Run(ctx, os.Args[1:]))
}

// lab is a scratch home with a git repository in it. The agent is a script, which keeps each prompt
// as ../prompt.N and adds its role and iteration to ../calls.
type lab struct {
	*testing.T
	home, dir string
}

func newLab(t *testing.T, agent string) lab {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	l := lab{t, home, filepath.Join(home, "project")}
	l.must(err)
	l.write("../TASK.md", "Build the thing.\n")
	l.write("README", "A project.\n")
	l.write("../agent", `echo "$REINS_ROLE$REINS_ITERATION" >>../calls; n=$(($(wc -l <../calls))); cat >../prompt.$n
hold() { echo $$ >../pid; mv ../pid ../held.$n; until [ -e ../go.$n ]; do sleep 0.05; done; }
`+agent)
	l.sh("git init -q . && git add -A && git commit -qm start")
	t.Cleanup(func() {
		if t.Failed() {
			l.try("runs", "stop")
		}
	})
	return l
}

func (l lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l lab) write(name, content string) {
	l.Helper()
	l.must(os.MkdirAll(filepath.Dir(filepath.Join(l.dir, name)), 0o700))
	l.must(os.WriteFile(filepath.Join(l.dir, name), []byte(content), 0o700))
}

func (l lab) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(l.dir, name))
	return string(data)
}

func (l lab) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = l.dir
	cmd.Env = []string{beReins + "=1", "HOME=" + l.home, "PATH=" + l.home + "/bin:" + os.Getenv("PATH"), "TMUX_TMPDIR=" + l.home, "REINS=" + self(),
		"GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + l.home,
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com"}
	return cmd
}

func self() string {
	path, _ := os.Executable()
	return path
}

func (l lab) sh(script string) string {
	l.Helper()
	out, err := l.command("sh", "-c", script).CombinedOutput()
	if err != nil {
		l.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// running is a reins in the background.
type running struct {
	lab
	cmd            *exec.Cmd
	stdout, stderr *bytes.Buffer
}

func (l lab) start(args ...string) running {
	l.Helper()
	r := running{l, l.command(self(), args...), &bytes.Buffer{}, &bytes.Buffer{}}
	r.cmd.Stdout, r.cmd.Stderr = r.stdout, r.stderr
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // as a shell starts a job
	l.must(r.cmd.Start())
	l.Cleanup(func() { _ = r.cmd.Process.Kill() })
	return r
}

// exits waits for this status, and for output that holds the texts. It returns stdout.
func (r running) exits(status int, texts ...string) string {
	r.Helper()
	defer time.AfterFunc(patience, func() { _ = r.cmd.Process.Kill() }).Stop()
	_ = r.cmd.Wait()
	output := r.stderr.String() + r.stdout.String()
	if got := r.cmd.ProcessState.ExitCode(); got != status {
		r.Fatalf("reins %q exited with %d, want %d:\n%s", r.cmd.Args[1:], got, status, output)
	}
	r.holds(output, texts...)
	return r.stdout.String()
}

func (r running) kill() {
	r.Helper()
	r.must(r.cmd.Process.Kill())
	r.exits(-1)
}

func (l lab) try(args ...string) { _ = l.command(self(), args...).Run() }

// run starts a run of the lab's agent.
func (l lab) run(done string, flags ...string) running {
	l.Helper()
	return l.start(append([]string{"run", "--prompt-file", "../TASK.md", "--agent-command", "sh ../agent", "--done", done}, flags...)...)
}

func (l lab) status() (run wire.Run) {
	l.Helper()
	l.must(json.Unmarshal([]byte(l.start("runs", "show", "--json").exits(0)), &run))
	return run
}

func (l lab) holds(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (l lab) lacks(text, part string) {
	l.Helper()
	if strings.Contains(text, part) {
		l.Errorf("want no %q in:\n%s", part, text)
	}
}

func (l lab) prompt(call int) string { return l.read("../prompt." + strconv.Itoa(call)) }

func (l lab) called(want string) {
	l.Helper()
	if got := strings.Join(strings.Fields(l.read("../calls")), " "); got != want {
		l.Errorf("the agent was called as %q, want %q", got, want)
	}
}

const patience = 3 * time.Minute

func (l lab) until(what string, holds func() bool) {
	l.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("gave up waiting until %s", what)
		}
	}
}

// held waits until the agent's nth call has come to its `hold`, and returns its process.
func (l lab) held(call int) proc.Info {
	l.Helper()
	name := "../held." + strconv.Itoa(call)
	l.until("the agent holds", func() bool { return l.read(name) != "" })
	pid, _ := strconv.Atoi(strings.TrimSpace(l.read(name)))
	info, err := proc.Find(pid)
	l.must(err)
	return info
}

func (l lab) release(call int) { l.write("../go."+strconv.Itoa(call), "") }
