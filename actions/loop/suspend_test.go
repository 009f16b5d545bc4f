package loop_test

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"reins/actions/loop"
	"reins/internal/proc"
)

func (r running) signal(signal syscall.Signal) {
	r.Helper()
	r.must(r.cmd.Process.Signal(signal))
}

// suspend does what Ctrl+Z does.
func (r running) suspend() {
	r.Helper()
	r.signal(syscall.SIGTSTP)
	r.until("the run is abandoned", func() bool { return r.status().State == loop.Abandoned })
}

func (l lab) ends(p proc.Info) {
	l.Helper()
	l.until(fmt.Sprintf("process %d ends", p.PID), func() bool { return !p.Alive() })
}

func TestASuspendedRunKeepsItsTimeOutAndCarriesOnWhenWoken(t *testing.T) {
	l := newLab(t, `[ $n = 1 ] && { kill -STOP $(ps -o ppid= -p $KEEPER); hold; }; touch built`)
	driver := l.start("run", "--prompt-file", "../TASK.md", "--agent-command", "KEEPER=$PPID sh ../agent", "--done", "test -e built",
		"--iteration-timeout", "5s")
	l.until("the agent holds", func() bool { return l.read("../held.1") != "" })
	l.until("the agent is ended", func() bool {
		return l.command("sh", "-c", "ps -o stat= -p $(cat ../held.1) | grep -qv Z").Run() != nil
	})
	l.holds(l.start("runs", "wait").exits(1), "suspended or hung")
	l.called("work1")
	driver.signal(syscall.SIGCONT)
	driver.exits(0, "took over while this one was suspended", "the agent was ended after 5")
	l.called("work1 work2")
}

func TestASuspendedRunKeepsTheTimeOutOfItsCheck(t *testing.T) {
	l := newLab(t, `touch built`)
	driver := l.run(`[ -e ../held.9 ] || { kill -STOP $(ps -o ppid= -p $PPID); echo $$ >../pid; mv ../pid ../held.9; sleep 600; }`,
		"--check-timeout", "5s")
	l.ends(l.held(9))
	driver.signal(syscall.SIGCONT)
	driver.exits(0)
	l.called("work1")
}

func TestASuspendedRunCanBeStoppedAndAnotherStarted(t *testing.T) {
	l := newLab(t, `[ $n = 1 ] && hold; touch built`)
	driver := l.run("true")
	agent := l.held(1)
	driver.suspend()
	l.start("runs", "stop").exits(0, "it was stopped")
	if agent.Alive() {
		t.Error("the agent still runs")
	}
	l.run("true", "--db", "../other.db").exits(1, "a run is going on")
	l.run("true").exits(0, "run 2 is done")
	driver.signal(syscall.SIGCONT)
	driver.exits(8, "it was stopped")
	l.called("work1 work1")
}

func TestADriverThatWakesAfterATakeoverStartsNothing(t *testing.T) {
	l := newLab(t, `hold; echo $n >>work`)
	first := l.run("grep -q 2 work")
	l.held(1)
	first.suspend()
	second := l.start("run", "--resume")
	l.until("it is driven again", func() bool { return l.status().State == loop.Running })
	first.signal(syscall.SIGCONT)
	l.release(1)
	l.held(2)
	l.run("true", "--db", "../other.db").exits(1, "a run is going on")
	l.release(2)
	second.exits(0)
	first.exits(0, "took over while this one was suspended")
	l.called("work1 work2")
}

func TestAnInterruptOfASuspendedRunHoldsWhenItWakes(t *testing.T) {
	l := newLab(t, `hold`)
	driver := l.run("true")
	l.held(1)
	driver.suspend()
	l.start("interrupt", l.status().Sessions[0]).exits(0, "delivered")
	driver.signal(syscall.SIGCONT)
	l.until("it is paused", func() bool { return l.status().State == loop.Paused })
	l.start("runs", "stop").exits(0)
	driver.exits(8)
	l.called("work1")
}

func TestNoChildOutlivesARun(t *testing.T) {
	// Each child is an orphan by the time that its agent or check ends.
	const detach = `perl -MPOSIX -e 'setsid; exec @ARGV' `
	ways := []string{"", "env -i ", detach}
	if runtime.GOOS == "linux" {
		ways = append(ways, "env -i "+detach)
	}
	var script string
	for _, way := range ways {
		script += `(` + way + `/bin/sh -c 'echo $$; exec >&-; exec sleep 600' &) | head -1 >>../children; `
	}
	l := newLab(t, script+"touch built")
	l.run(script + "true").exits(0)
	children := strings.Fields(l.read("../children"))
	if len(children) != 2*len(ways) {
		t.Fatalf("%d children were started", len(children))
	}
	for i, pid := range children {
		if l.command("sh", "-c", "ps -o stat= -p "+pid+" | grep -qv Z").Run() == nil {
			t.Errorf("the child that was started with %q still runs", ways[i%len(ways)])
		}
	}
}

func TestPuttingATestBackKeepsUncommittedLines(t *testing.T) {
	l := newLab(t, `case $n in
1) echo 'check more' >tests/new.sh;;
2) rm tests/*; git commit -qam spoil;;
*) git restore --source "$(grep -o 'refs/reins/[a-z0-9/-]*' ../prompt.$n | head -1)" -- tests; touch built;;
esac`)
	l.sh(`mkdir tests; echo 'check old' >tests/t.sh; git add -A; git commit -qm t; echo 'check mine' >>tests/t.sh`)
	l.run("test -e built").exits(0)
	l.holds(l.read("tests/t.sh")+l.read("tests/new.sh"), "check mine", "check more")
	l.called("work1 work2 work3")
}
