//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

// fleet is a hub and three machines, each in a network namespace of its own. The operator sits at the laptop.
type fleet struct {
	*testing.T
	laptop, build, sandbox *rig.Claude
	// sandboxLink is the sandbox's place on the network, and sandboxWatch all that runs there of reins.
	sandboxLink  rig.Machine
	sandboxWatch rig.Daemon
	ui           rig.UI
}

func TestAFleet(t *testing.T) {
	t.Parallel()
	network := rig.NewNetwork(t)
	hub, address := network.Machine().Hub()
	laptop, build, sandbox := network.Machine(), network.Machine(), network.Machine()
	f := fleet{T: t, laptop: laptop.WithClaude(), build: build.WithClaude(), sandbox: sandbox.WithClaude(), sandboxLink: sandbox}
	laptop.Join(address, "laptop")
	build.Join(address, "build-1", "--accept-actions")
	build.Daemon("watch")
	sandbox.Env = append(sandbox.Env, "REINS_FLEET="+address, "REINS_HOST=sandbox")
	f.sandboxWatch = sandbox.Daemon("watch")
	f.ui = laptop.UI()

	f.steerAndAnswerOnTheBuildMachine()
	agent := f.sandbox.Start()
	f.sandbox.Turn(agent, "Port the parser")
	f.beRefusedByTheSandbox(agent)
	f.throwTheSandboxAway(agent)
	f.resumeOnTheLaptop(agent)
	f.startOnTheBuildMachine()

	f.ui.Press("H", "Connected to the hub", "● laptop", "● build-1", "sandbox")
	laptop.Must(hub.Process.Signal(syscall.SIGKILL))
	f.ui.See("✗ hub away", "The hub has been away since")
}

func (f fleet) steerAndAnswerOnTheBuildMachine() {
	f.build.Model.On("CHOOSE", asking(rig.Question("database", "Postgres", "SQLite")))
	agent := f.build.Start()
	f.build.Turn(agent, "Migrate the ledger")
	f.laptop.AwaitState(agent.Session, "idle")
	equal(f.T, "the session's host", f.laptop.Session(agent.Session).Host, "build-1")

	steer := f.laptop.Act("steer", agent.Session, "CHOOSE a database")
	equal(f.T, "the steer's host", steer.Host, "build-1")
	contains(f.T, "the steered request", f.build.Model.Await("CHOOSE a database").Text, "Migrate the ledger")

	ask := f.laptop.AwaitAsk("question", "Which database?")
	equal(f.T, "the question's host", ask.Host, "build-1")
	f.ui.Press("!", "@build-1", "Which database?", "2  SQLite")
	f.ui.Keys("2")
	f.build.Model.Await(`"Which database?"="SQLite"`)
	f.laptop.Until("the answer is proved", func() bool {
		last := rig.Lines[rig.Action](f.laptop.Lab, f.laptop.Reins("actions", agent.Session, "--json", "--limit", "1"))[0]
		return last.Action == "answer" && last.Status == "delivered"
	})
	equal(f.T, "how often the steer arrived", f.build.Model.Count("CHOOSE a database"), 1)
	contains(f.T, "a search from the laptop", f.laptop.Reins("search", "ledger host:build-1", "--json"), agent.Session, `"host":"build-1"`)
}

func (f fleet) beRefusedByTheSandbox(agent rig.Agent) {
	f.laptop.AwaitState(agent.Session, "idle")
	refused := f.laptop.Try("steer", agent.Session, "UNWANTED")
	equal(f.T, "the exit code of a refused steer", refused.Code, 1)
	contains(f.T, "the refusal", refused.Stdout+refused.Stderr, "sandbox", "--accept-actions")
}

// throwTheSandboxAway has its last turn happen while its link is cut, so that the turn is still to be sent at SIGTERM.
func (f fleet) throwTheSandboxAway(agent rig.Agent) {
	f.sandboxLink.Cut()
	f.sandbox.Model.On("LAST", rig.Reply{Text: "The lexer is next."})
	f.sandbox.Turn(agent, "One LAST thing")
	logs, _ := filepath.Glob(f.sandbox.Home + "/.claude/projects/*/" + agent.Session + ".jsonl")
	f.sandbox.Until("the last reply is logged", func() bool { return strings.Contains(f.sandbox.Read(logs[0]), "The lexer is next.") })
	f.sandbox.Must(agent.Process.Signal(syscall.SIGKILL))
	f.sandbox.Until("the agent has ended", func() bool { return !agent.Process.Alive() })
	equal(f.T, "the exit code of a search for what is not sent yet", f.laptop.Try("search", "lexer").Code, 1)

	f.sandbox.Must(f.sandboxWatch.Process.Signal(syscall.SIGTERM))
	f.sandboxLink.Mend()
	equal(f.T, "the exit code of the sandbox's reins", f.sandboxWatch.ExitCode(), 0)
	equal(f.T, "how often the refused steer arrived", f.sandbox.Model.Count("UNWANTED"), 0)
	log := f.sandbox.Read(logs[0])
	f.sandbox.Must(os.RemoveAll(f.sandbox.Home + "/.claude"))
	f.laptop.Until("the laptop has the log byte for byte", func() bool { return f.laptop.Try("export", agent.Session, "--format", "raw").Stdout == log })
}

func (f fleet) resumeOnTheLaptop(agent rig.Agent) {
	f.laptop.AwaitState(agent.Session, "unknown")
	f.laptop.Reins("restore", agent.Session, "--dir", f.laptop.Dir)
	f.laptop.Act("resume", agent.Session)
	f.laptop.Act("steer", agent.Session, "Where were we?")
	contains(f.T, "the resumed agent's request", f.laptop.Model.Await("Where were we?").Text, "Port the parser", "One LAST thing")
	f.build.Until("the build machine sees that it has moved", func() bool { return f.build.Session(agent.Session).Host == "laptop" })
}

func (f fleet) startOnTheBuildMachine() {
	f.ui.Press("Escape", "following")
	f.ui.Press("Tab", "Sessions", "@build-1")
	f.ui.Press("N", "Start an agent", "laptop")
	f.ui.Paste("Tidy the imports")
	f.ui.Keys("Down", "Down", "Tab")
	f.ui.See("host                 build-1", "~/project")
	f.ui.Keys("Enter")
	f.build.Model.Await("Tidy the imports")
	f.ui.See("build-1 · claude", "Tidy the imports", "Done.")
}
