package loop_test

import (
	"syscall"
	"testing"
	"time"

	"reins/actions/loop"
)

func TestResumeAdoptsTheAgentThatSurvived(t *testing.T) {
	l := newLab(t, `[ $n = 2 ] && hold; echo $n >>work`)
	first := l.run("grep -q 3 work")
	agent := l.held(2)
	l.run("true").exits(1, "a run is going on", "run 1")
	l.run("true", "--db", "../other.db").exits(1, "a run is going on")
	first.kill()
	if state := l.status().State; state != loop.Abandoned || !agent.Alive() {
		t.Fatalf("the run is %s, and its agent alive: %v", state, agent.Alive())
	}
	l.run("true").exits(1, "has not ended", "--resume")
	second := l.start("run", "--resume")
	l.until("it is driven again", func() bool { return l.status().State == loop.Running })
	l.start("run", "--resume").exits(1, "a run is going on")
	l.release(2)
	second.exits(0)
	l.called("work1 work2 work3")
}

func TestResumeCountsAnIterationThatEndedMeanwhile(t *testing.T) {
	l := newLab(t, `hold; touch built`)
	first := l.run("test -e built")
	keeper := l.held(1).Lineage()
	first.kill()
	l.release(1)
	l.until("the agent's processes end", func() bool {
		for _, p := range keeper {
			if p.Group == keeper[0].Group && p.Alive() {
				return false
			}
		}
		return true
	})
	l.start("run", "--resume").exits(0)
	l.called("work1")
}

func TestResumeAfterARebootLosesNoIteration(t *testing.T) {
	l := newLab(t, `[ $n = 1 ] && hold; touch built`)
	first := l.run("test -e built", "--max-iterations", "1")
	agent := l.held(1)
	first.kill()
	l.must(syscall.Kill(-agent.Group, syscall.SIGKILL))
	l.start("run", "--resume").exits(0, "killed in the middle of iteration 1")
	l.called("work1 work1")
	l.holds(l.prompt(2), "was cut short")
}

func TestResumeEndsACheckThatSurvived(t *testing.T) {
	l := newLab(t, `touch built`)
	first := l.run(`[ -e ../held.9 ] || { echo $$ >../pid; mv ../pid ../held.9; sleep 600; }`)
	check := l.held(9)
	first.kill()
	l.start("run", "--resume").exits(0)
	l.called("work1")
	if check.Alive() {
		t.Error("the first check still runs")
	}
}

func TestAnAgentWithoutADriverCanBeStopped(t *testing.T) {
	l := newLab(t, `hold`)
	first := l.run("true")
	agent := l.held(1)
	first.kill()
	l.start("interrupt", l.status().Sessions[0]).exits(0, "delivered")
	if agent.Alive() {
		t.Error("the agent still runs")
	}
	l.start("runs", "stop").exits(0, "it was stopped")
}

func TestASignalStopsTheAgentToo(t *testing.T) {
	l := newLab(t, `sleep 600 & [ $n = 1 ] && hold; echo $! >../held.9; touch built`)
	first := l.run("test -e built")
	agent := l.held(1)
	l.must(first.cmd.Process.Signal(syscall.SIGTERM))
	first.exits(8, "it was stopped")
	if agent.Alive() {
		t.Error("the agent still runs")
	}
	// The check fails if what the agent left in the background still runs.
	l.run(`! ps -o stat= -p $(cat ../held.9) | grep -qv Z`, "--max-iterations", "1").exits(0)
}

func TestOperatorActsThroughTheRun(t *testing.T) {
	l := newLab(t, `echo $n >work; hold`)
	l.run("grep -q 7 work && until [ -e ../finish ]; do sleep 0.05; done", "--detach").exits(9, "run 1 is running")
	agent := l.held(1)
	session := l.status().Sessions[0]

	l.start("interrupt", ".").exits(0, "delivered (run)")
	if state := l.status().State; state != loop.Paused || agent.Alive() {
		t.Fatalf("the run is %s, and its agent alive: %v", state, agent.Alive())
	}
	l.start("steer", session, "--pin", "USE TABS").exits(0, "delivered (run)")
	l.held(2)
	l.start("steer", session, "--now", "TRY THE OTHER WAY").exits(0)
	l.held(3)
	l.holds(l.prompt(3), "USE TABS", "TRY THE OTHER WAY")

	l.start("steer", session, "--timeout", "0", "THEN THE DOCS").exits(0, "queued")
	l.release(3)
	l.held(4)
	l.holds(l.prompt(4), "USE TABS", "THEN THE DOCS")
	l.lacks(l.prompt(4), "TRY THE OTHER WAY")

	l.start("runs", "unpin", "1").exits(0)
	l.start("restart", session, "--yes", "--prompt", "BUILD IT SMALLER").exits(0)
	l.held(5)
	l.holds(l.prompt(5), "BUILD IT SMALLER")
	l.lacks(l.prompt(5), "USE TABS")

	l.start("reset", ".", "--yes").exits(0, "delivered")
	l.held(6)
	l.start("runs", "pause").exits(0, "run 1 is paused")
	l.start("resume", ".").exits(0, "delivered")
	l.held(7)
	l.start("runs", "pause").exits(0)
	l.write("../agent", "exit 0")
	l.start("run", "--resume").exits(9, "run 1 is running")
	l.write("../finish", "") // any sooner, and the run could be done before that command looks
	l.start("runs", "wait").exits(0, "run 1 is done")
	l.called("work1 work1 work1 work2 work2 work2 work2")
}

func TestASteerDuringTheEvaluationIsNotLost(t *testing.T) {
	l := newLab(t, `[ $n = 2 ] && hold; echo '{"verdict": "pass"}'`)
	run := l.run("true", "--evaluator", "../TASK.md")
	l.held(2)
	l.start("restart", ".", "--yes", "--timeout", "0", "--prompt", "BUILD ANOTHER").exits(0)
	l.start("steer", ".", "--now", "--timeout", "0", "ONE MORE THING").exits(0, "queued")
	l.release(2)
	run.exits(0)
	l.called("work1 evaluate1 work2 evaluate2")
	l.holds(l.prompt(3), "BUILD ANOTHER", "ONE MORE THING")
}

func TestKillsAtAnyMomentLoseAndDoubleNothing(t *testing.T) {
	l := newLab(t, `mkdir ../busy || echo twice >>../calls; sleep 0.1; echo $n >work; rmdir ../busy`)
	driver := l.run("grep -q 6 work")
	// Each kill comes at another distance from the start of an agent.
	for call := 1; call <= 5; call++ {
		l.until("the next agent starts", func() bool { return l.prompt(call) != "" })
		time.Sleep(time.Duration(call*call) * 10 * time.Millisecond)
		_ = driver.cmd.Process.Kill() // it may have got to the end
		_ = driver.cmd.Wait()
		driver = l.start("run", "--resume")
	}
	driver.exits(0)
	l.called("work1 work2 work3 work4 work5 work6")
}

func TestPauseAndStopOfARunAreInTheJournal(t *testing.T) {
	l := newLab(t, `hold`)
	run := l.run("true")
	l.held(1)
	l.start("runs", "pause").exits(0, "run 1 is paused")
	l.start("run", "--resume").exits(9, "run 1 is running")
	l.held(2)
	l.start("runs", "stop").exits(0, "it was stopped")
	run.exits(8)
	l.start("runs", "stop").exits(1, "run 1 has ended (stopped)")
	l.start("actions", "--json").exits(0, `"action":"interrupt","session":"run-1"`, `"action":"resume","session":"run-1"`, `"action":"stop","session":"run-1"`)
	if open := l.start("actions", "--open").exits(0); open != "" {
		t.Errorf("still open: %s", open)
	}
}
