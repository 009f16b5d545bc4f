//go:build e2e

package others

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"reins/internal/proc"
	"reins/test/e2e/rig"
)

// story follows one pane through the sessions that it has.
type story struct {
	*rig.Other
	pane    rig.Pane
	session string
	// channel is the one that should carry a steer, an interrupt and an answer.
	channel string
}

// unique returns a trigger that no other step has, and no screen shows by chance.
func unique(name string) string { return name + " " + rand.Text()[:12] }

func (s *story) equal(what string, got, want any) {
	s.T.Helper()
	if got != want {
		s.T.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// begin runs a command in a shell, with a first prompt as its last word.
func begin(lab *rig.Other, channel, command string) *story {
	lab.T.Helper()
	s := &story{Other: lab, pane: lab.Shell(), channel: channel}
	prompt := unique("BEGIN")
	s.pane.Keys(command+" '"+prompt+"'", "Enter")
	s.session = s.SessionWith(prompt)
	s.AwaitState(s.session, "idle")
	return s
}

type checkup struct {
	PID     int
	Pane    struct{ ID string }
	Request struct{ ID, Kind, Text string }
}

func (s *story) doctor() checkup {
	return rig.Lines[checkup](s.Lab, s.Reins("doctor", s.session, "--json"))[0]
}

// process waits until reins ties the session to a process in the story's pane.
func (s *story) process() proc.ID {
	s.T.Helper()
	s.Until("the session is in its pane", func() bool { return s.doctor().Pane.ID == s.pane.ID })
	info, err := proc.Find(s.doctor().PID)
	s.Must(err)
	return info.ID
}

func (s *story) act(verb string, args ...string) rig.Action {
	s.T.Helper()
	action := s.Act(append([]string{verb, s.session}, args...)...)
	if slices.Contains([]string{"steer", "interrupt", "approve", "deny"}, verb) {
		s.equal("the channel of "+verb, action.Channel, s.channel)
	}
	return action
}

func (s *story) arrivedOnce(text string) {
	s.T.Helper()
	s.Model.Await(text)
	s.AwaitState(s.session, "idle")
	s.equal("times that the model got "+text, s.Model.Count(text), 1)
}

// steerAndInterrupt sends text that looks like a command, cuts a turn short, and steers the next.
func (s *story) steerAndInterrupt() {
	text := "/clear is not meant; $(touch pwned)\n\n" + unique("second line")
	s.act("steer", text)
	s.arrivedOnce(text)
	if s.channel == "tmux" {
		s.abandonedPaste("")
		s.abandonedPaste(strings.Repeat("\nAnother line, so that the paste is shown as a placeholder.", 30))
	}

	endless := unique("THINK")
	s.Model.On(endless, rig.Reply{Text: "Never said.", Hold: make(chan struct{})})
	s.act("steer", endless)
	s.Model.Await(endless)
	s.AwaitState(s.session, "working")
	s.act("interrupt")
	s.AwaitState(s.session, "idle")

	slow, release := unique("PONDER"), make(chan struct{})
	s.Model.On(slow, rig.Reply{Text: "Pondered.", Hold: release})
	s.act("steer", slow)
	s.Model.Await(slow)
	s.AwaitState(s.session, "working")
	late := unique("Meanwhile")
	sent := s.leave(late)
	s.equal("a steer during a turn stays queued", sent.Status == "queued", s.channel == "tmux")
	close(release)
	s.Act("actions", "--wait", fmt.Sprint(sent.ID))
	s.arrivedOnce(late)
}

// abandonedPaste has another process submit what a killed sender left in the input box.
func (s *story) abandonedPaste(more string) {
	text := unique("Left in the box")
	s.Act("actions", "--wait", s.KilledBeforeEnter(s.session, text+more))
	s.arrivedOnce(text)
}

// leave steers without waiting for the proof.
func (s *story) leave(text string) rig.Action {
	return rig.Lines[rig.Action](s.Lab, s.Try("steer", s.session, text, "--json", "--timeout", "1s").Stdout)[0]
}

// dialog shows that a steer leaves an approval dialog alone, and that approve and deny answer it.
func (s *story) dialog() {
	ask, refusal := unique("TOUCH"), unique("No, do not run that")
	first, second := "first-"+s.channel, "second-"+s.channel
	s.Model.On(ask, rig.Bash("touch "+first))
	s.Model.On(refusal, rig.Bash("touch "+second))
	s.act("steer", ask)
	s.awaitRequest("touch " + first)
	before := s.doctor().Request

	steer := s.leave(refusal)
	s.equal("a steer during a dialog", steer.Status, "queued")
	s.equal("the request", s.doctor().Request, before)
	s.equal("the command ran", s.Exists(first), false)

	s.act("approve")
	s.Until("the approved command has run", func() bool { return s.Exists(first) })
	s.Act("actions", "--wait", fmt.Sprint(steer.ID))
	s.awaitRequest("touch " + second)
	s.act("deny")
	s.arrivedOnce(refusal)
	s.equal("the denied command ran", s.Exists(second), false)
}

func (s *story) awaitRequest(command string) {
	s.T.Helper()
	s.Until("reins shows a request for "+command, func() bool {
		request := s.doctor().Request
		return request.Kind == "permission" && strings.Contains(request.Text, command)
	})
}

// succeed checks that a successor has a fresh context in the same pane, and goes on with it.
func (s *story) succeed(action rig.Action, old proc.ID, prompt string) rig.Request {
	s.T.Helper()
	request := s.Model.Await(prompt)
	s.equal("the successor has the old context", strings.Contains(request.Text, "BEGIN "), false)
	s.equal("the old process runs", old.Alive(), false)
	successor := s.Session(action.Successor)
	s.equal("the link", successor.Relation+" of "+successor.Parent, action.Action+" of "+s.session)
	s.AwaitState(s.session, "exited")
	s.session = action.Successor
	s.AwaitState(s.session, "idle")
	s.process()
	return request
}

// reset has the agent write a handoff.
func (s *story) reset() {
	const request = "Write a handoff file at "
	s.Write("handoff", "#!/bin/sh\necho 'Next: the refund path.' >\"$1\"\n")
	s.Model.OnFunc(request, func(r rig.Request) rig.Reply {
		if _, rest, asked := strings.Cut(r.Latest, request); asked {
			return rig.Bash("./handoff " + strings.Fields(rest)[0])
		}
		return rig.Reply{Text: "Written."}
	})
	old := s.process()
	reset := s.act("reset", "--yes")
	s.succeed(reset, old, "First read the handoff file "+reset.Handoff)
	s.equal("the handoff is the agent's", strings.Contains(s.Read(reset.Handoff), "Next: the refund path."), true)
}

// restart replaces an agent that is in the middle of a tool, and returns the successor's first request.
func (s *story) restart() rig.Request {
	tool, work, prompt := s.NewTool("build"), unique("BUILD"), "--"+unique("Start over")
	s.Model.On(work, rig.Bash(tool.Command))
	s.act("steer", work)
	building, old := tool.AwaitRunning(), s.process()
	request := s.succeed(s.act("restart", "--yes", "--prompt="+prompt), old, prompt)
	s.equal("the old tool runs", building.Alive(), false)
	return request
}

// resume brings the session back after a crash, with its context.
func (s *story) resume() {
	s.Must(s.process().Signal(syscall.SIGKILL))
	s.AwaitState(s.session, "exited")
	s.Until("the shell has the pane again", func() bool {
		return strings.Contains(s.Reins("doctor", s.session), "it carries on in its pane")
	})
	prompt := unique("Carry on")
	s.act("resume", "--prompt", prompt)
	s.equal("it has its context", strings.Contains(s.Model.Await(prompt).Text, "Start over"), true)
	s.AwaitState(s.session, "idle")
	s.process()
}

// guard has a breaker stop an agent that would repeat a failing command for ever.
func (s *story) guard() {
	s.Write("fail", "#!/bin/sh\nsleep 0.2\necho no such table\nexit 1\n")
	loop := unique("LOOP")
	s.Model.OnFunc(loop, func(rig.Request) rig.Reply { return rig.Bash("./fail") })
	s.Reins("guard", s.session, "--on-repeats", "interrupt")
	watcher := s.Start(s.Command("reins", "watch"))
	s.act("steer", loop)
	s.Until("the guard has interrupted the turn", func() bool {
		return slices.ContainsFunc(rig.Lines[rig.Action](s.Lab, s.Try("actions", "--json").Stdout), func(a rig.Action) bool {
			return a.Origin == "guard" && a.Action == "interrupt" && a.Status == "delivered"
		})
	})
	s.AwaitState(s.session, "idle")
	s.Must(watcher.Signal(syscall.SIGTERM))
}

// run drives the agent without a terminal, beside the one in the pane. A steer that cannot wait
// ends the first process, and a second carries its session on.
func (s *story) run(agent string, more ...string) {
	task, correction := unique("TASK"), unique("Call the script")
	s.Write("TASK.md", task)
	s.Write("finish", "#!/bin/sh\ntouch finished\n")
	s.Model.On(task, rig.Reply{Text: "Never said.", Hold: make(chan struct{})})
	s.Model.On(correction, rig.Bash("./finish"))
	driver := s.Command("reins", append([]string{"run", "--agent", agent, "--prompt-file", "TASK.md", "--done", "test -e finished",
		"--max-iterations", "1"}, more...)...)
	var output strings.Builder
	driver.Stdout, driver.Stderr = &output, &output
	s.Must(driver.Start())

	session := s.SessionWith(task)
	s.AwaitState(session, "working")
	s.Act("steer", session, correction, "--now")
	s.equal("it has its context", strings.Contains(s.Model.Await(correction).Text, task), true)
	if err := driver.Wait(); err != nil {
		s.T.Fatalf("reins run: %v\n%s", err, &output)
	}
	s.equal("the session in the pane", s.Session(s.session).State, "idle")
}
