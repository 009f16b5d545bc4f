//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"reins/internal/fleet/fleettest"
	"reins/internal/proc"
	"reins/test/e2e/rig"
)

// laptopAndBox returns two machines on one hub, each with Claude Code. The box takes actions, in the reins that is returned.
func laptopAndBox(t *testing.T) (laptop, box *rig.Claude, watch proc.ID) {
	hub := fleettest.NewHub(t)
	laptop, box = rig.NewClaude(t), rig.New(t).WithClaude()
	laptop.Reins("join", hub.Address, "--name", "laptop")
	box.Reins("join", hub.Address, "--name", "box", "--accept-actions")
	watch = box.Lab.Start(box.Command("reins", "watch"))
	laptop.Until("the box answers", func() bool {
		return strings.Contains(laptop.Try("start", "--host", "box", "--dir", "/etc", "x").Stderr, "does not let others start an agent in /etc")
	})
	return laptop, box, watch
}

func TestEveryActionFromAfar(t *testing.T) {
	laptop, box, _ := laptopAndBox(t)
	laptop.Write(laptop.Home+"/.config/reins/config.toml", `notify.command = ["sh", "-c", "cat >>~/notified"]`)
	laptop.Write(laptop.Home+"/notified", "")
	ui := laptop.UI()
	box.Repository()
	box.Write("generate", "#!/bin/sh\necho made >generated.txt\n")
	slow := box.NewTool("slow")
	box.Model.On("BEGIN", asking(rig.Question("database", "Postgres", "SQLite")), rig.Bash("touch a"), rig.Bash("touch b"), rig.Bash("./generate"))
	box.Model.On("LINGER", rig.Bash(slow.Command))

	// The laptop's ~/project stands for the box's.
	id := laptop.Act("start", "--host", "box", "--dir", "~/project", "--budget", "50", "BEGIN").Session
	equal(t, "the model's session", box.Model.Await("BEGIN").Session, id)
	first := laptop.AwaitAsk("question", "Which database?")
	contains(t, "the status", laptop.Reins("status"), "1 need")
	wrong := laptop.Try("answer", id, "Oracle")
	contains(t, "a wrong answer", wrong.Stderr, "1 Postgres, 2 SQLite")
	equal(t, "its exit code", wrong.Code, 2)
	laptop.Act("answer", id, "sqlite", "--request", first.Request)
	box.Model.Await(`"Which database?"="SQLite"`)
	laptop.AwaitAsk("permission", "touch a")
	contains(t, "a late answer", laptop.Try("approve", id, "--request", first.Request).Stderr, "no longer open")
	laptop.Until("the laptop is told", func() bool { return strings.Contains(laptop.Read(laptop.Home+"/notified"), "touch a") })
	ui.Press("!", "Needs you", "touch a")
	ui.Keys("a")
	laptop.AwaitAsk("permission", "touch b")
	laptop.Act("deny", id, "--reason", "not before Monday")
	box.Model.Await("not before Monday")
	laptop.Reins("wait", id, "--timeout", "2m")
	equal(t, "what was approved, denied and run", [3]bool{box.Exists("a"), box.Exists("b"), box.Exists("generated.txt")}, [3]bool{true, false, true})

	contains(t, "the guard", laptop.Reins("guard", id, "--token-budget", "9000000", "--json"), `"enforced":true`, `"budget":"50"`)
	contains(t, "the guard there", box.Reins("guard", id, "--json"), `"token_budget":"9000000"`)
	equal(t, "the diff", laptop.Reins("diff", id, "--json"), box.Reins("diff", id, "--json"))
	contains(t, "the diff", laptop.Reins("diff", id), "+made")
	laptop.Act("undo", id, "--yes")
	equal(t, "the file after the undo", box.Exists("generated.txt"), false)
	contains(t, "attach", laptop.Try("attach", id).Stderr, "its screen is on box", "ssh -t box")
	contains(t, "a pane", laptop.Try("steer", id, "--pane", "%0", "x").Stderr, "--pane does not cross machines")

	laptop.Reins("wait", id, "--timeout", "2m")
	laptop.Act("steer", id, "LINGER a while")
	slow.AwaitRunning()
	laptop.Act("interrupt", id)
	equal(t, "how often the steer arrived", box.Model.Count("LINGER a while"), 1)
	laptop.Act("stop", id)
	laptop.AwaitState(id, "exited")
	laptop.Act("resume", id, "--prompt", "BACK again")
	equal(t, "the resumed session", box.Model.Await("BACK again").Session, id)

	laptop.Write("handoff.md", "Next: the refund path.\n")
	reset := laptop.Act("reset", id, "--yes", "--handoff", "handoff.md")
	equal(t, "the handoff's folder", filepath.Dir(reset.Handoff), box.Path(".reins"))
	contains(t, "the handoff", box.Read(reset.Handoff), "the refund path", "LINGER a while")
	laptop.Until("the successor is linked", func() bool { return laptop.Session(reset.Successor).Parent == id })
	id = laptop.Act("restart", reset.Successor, "--yes", "--prompt", "AFRESH").Successor
	equal(t, "the restarted session", box.Model.Await("AFRESH").Session, id)
	laptop.AwaitState(id, "idle")

	box.Model.On("CRASH", rig.Bash(box.NewTool("stuck").Command))
	laptop.Act("steer", id, "CRASH now")
	laptop.AwaitState(id, "working")
	box.Must(syscall.Kill(rig.Lines[struct{ PID int }](box.Lab, box.Reins("doctor", id, "--json"))[0].PID, syscall.SIGKILL))
	laptop.AwaitState(id, "crashed")
	laptop.Act("dismiss", id)
	laptop.AwaitState(id, "exited")
	equal(t, "the requests to the laptop's model", len(laptop.Model.Requests()), 0)
}

func TestResumeASandboxsSessionHere(t *testing.T) {
	laptop, box, watch := laptopAndBox(t)
	agent := box.Start()
	// No reins runs on the laptop, so each command finds out for itself.
	laptop.AwaitState(agent.Session, "idle")
	laptop.Act("steer", agent.Session, "REMEMBER the heron")
	laptop.Reins("wait", agent.Session, "--timeout", "2m")
	laptop.Until("the reply has arrived", func() bool {
		laptop.Reins("sync")
		return laptop.Try("events", agent.Session, "--kind", "reply").Stdout != ""
	})
	contains(t, "while it runs", laptop.Try("resume", agent.Session, "--dir", ".").Stderr, "still runs on box")

	box.Must(watch.Signal(syscall.SIGTERM))
	box.Must(agent.Process.Signal(syscall.SIGKILL))
	laptop.AwaitState(agent.Session, "unknown")
	contains(t, "without a directory", laptop.Try("resume", agent.Session).Stderr, "last heard", "--dir")
	laptop.Act("resume", agent.Session, "--dir", ".", "--prompt", "Where were we?")

	next := laptop.Model.Await("Where were we?")
	equal(t, "the session", next.Session, agent.Session)
	contains(t, "the request", next.Text, "REMEMBER the heron", laptop.Dir)
	laptop.AwaitState(agent.Session, "idle")
	laptop.Act("steer", ".", "STILL here")
	equal(t, "the prompts in the archive", len(rig.Lines[struct{}](laptop.Lab, laptop.Reins("search", "heron", "kind:prompt", "--json"))), 1)
}

func TestASteerFromAfarSurvivesItsOwnersDeath(t *testing.T) {
	laptop, box, watch := laptopAndBox(t)
	laptop.Lab.Start(laptop.Command("reins", "watch"))
	agent := box.Start()
	box.Turn(agent, "Port billing")
	id := agent.Session
	laptop.AwaitState(id, "idle")
	laptop.Until("its log has arrived", func() bool { return laptop.Try("events", id).Stdout != "" })

	// A steer outlives the reins that should have got it, and the one that is killed while it types.
	box.Must(watch.Signal(syscall.SIGKILL))
	box.Until("it has gone", func() bool { return !watch.Alive() })
	laptop.Reins("steer", id, "WHILE away", "--timeout", "0")
	tmux, err := exec.LookPath("tmux")
	box.Must(err)
	box.Write(box.Home+"/killing/tmux", "#!/bin/sh\ncase \"$*\" in *send-keys*Enter) kill -9 $PPID; exit;; esac\nexec "+tmux+" \"$@\"\n")
	killed := box.Command("reins", "watch")
	killed.Env = append(slices.Clone(killed.Env), "PATH="+box.Home+"/killing:"+os.Getenv("PATH"))
	watch = box.Lab.Start(killed)
	box.Until("it is killed before its Enter", func() bool { return !watch.Alive() })
	box.Lab.Start(box.Command("reins", "watch"))
	box.Model.Await("WHILE away")
	laptop.Until("the laptop knows", func() bool {
		return strings.Contains(laptop.Reins("actions", id, "--json", "--limit", "1"), `"status":"delivered"`)
	})
	equal(t, "how often it arrived", box.Model.Count("WHILE away"), 1)
}
