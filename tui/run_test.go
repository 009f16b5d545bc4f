package tui

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reins/actions/loop"
	"reins/internal/archivetest"
)

// run prepares `reins run` in a folder of the desk, which becomes its current one.
func (d *desk) run(task string, args ...string) *exec.Cmd {
	d.app.Cwd = filepath.Join(d.home, "project")
	d.app.Dir = d.app.Cwd
	archivetest.Must(d, os.MkdirAll(d.app.Cwd, 0o700))
	run := program.Command(d.home, d.app.Store.Path(), append([]string{"run", "--prompt-file", "-"}, args...)...)
	run.Dir, run.Stdin = d.app.Cwd, strings.NewReader(task)
	return run
}

func TestARunReadsAsOneHistory(t *testing.T) {
	d := newDesk(t)
	output, _ := d.run("Count to three", "--done", "echo counted $(wc -l <count); test $(wc -l <count) = 3", // it ends out of iterations
		"--max-iterations", "2", "--agent-command", "echo again >>count; echo working on it").CombinedOutput()
	runs, err := d.app.Runs.List(t.Context(), 0)
	if err != nil || len(runs) != 1 || runs[0].State != loop.OutOfIterations {
		t.Fatalf("runs: %+v, %v\n%s", runs, err, output)
	}
	o := d.open(100, 30).see("run out of iterations   iteration 2/2   checks ✗✗", "run    check failed with status 1")
	o.press("L").at("iteration 2…✗ check failed").press("c").see("counted …2").press("esc", "p", "Count faster", "enter").see("pinned        Count faster", "1 pinned")
	o.press("g", "X").seeNo("Count faster").press("g", "enter").seeNo("╭ Run 1").see("paused")
}

func TestARunIsAcceptedPausedAndStoppedByKeys(t *testing.T) {
	d := newDesk(t)
	run := d.run("Build both", "--done", "false", "--protect", "rules", "--features", "feature_list.json", "--agent-command",
		`echo working; test -e begun && exec sleep 600; touch begun; echo bent >rules; sed s/false/true/ feature_list.json >new; mv new feature_list.json`)
	for name, text := range map[string]string{"rules": "strict\n",
		"feature_list.json": `[{"description":"one","passes":false},{"description":"two","passes":false}]`} {
		archivetest.Must(t, os.WriteFile(filepath.Join(run.Dir, name), []byte(text), 0o600))
	}
	archivetest.Must(t, run.Start())
	t.Cleanup(func() {
		_ = run.Process.Signal(syscall.SIGTERM)
		_ = run.Wait()
	})
	o := d.open(100, 30).see("run running   iteration 2…features 1/2   1 flagged")
	o.press("L").at("▲ flagged…rules").press("A").seeNo("flagged")
	o.press("P").see("run paused", "cut short: pause").press("P").see("run running", "● at work")
	o.press("S").see("Stop the run?").press("y").see("run stopped").seeNo("S stop")
}

func TestTheRunOfAFolderOpensFromAnotherOfItsSessions(t *testing.T) {
	d := newDesk(t)
	run := d.run("Count to one", "--done", "test -e count", "--agent-command", "touch count; echo working on it")
	log := archivetest.NewLog(1)
	log.Cwd = run.Dir
	d.write(log, log.Prompt("Beside the run"))
	o := d.open(80, 24).see("╭ Beside the run").press("L").see("folder has had no run")
	if output, err := run.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	o.press("L").see("╭ Run 1", "run done").press("S").see("the run has ended")
}
