//go:build e2e

package others

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"reins/test/e2e/rig"
)

// succeedTwice stops and resumes the agent, then restarts it, and checks each successor.
func (s *story) succeedTwice(check func(request rig.Request)) {
	s.T.Helper()
	s.process()
	s.act("stop")
	prompt := unique("Carry on")
	s.act("resume", "--prompt", prompt)
	s.arrivedOnce(prompt)
	check(s.Model.Await(prompt))
	old, prompt := s.process(), unique("Start over")
	check(s.succeed(s.act("restart", "--yes", "--prompt", prompt), old, prompt))
}

func (s *story) hasFlags(want string) {
	s.T.Helper()
	args, _ := s.process().Args()
	line := strings.Join(args, " ")
	s.equal(line+" has "+want+" and no yolo", strings.Contains(line, want) && !strings.Contains(line, "yolo"), true)
}

func TestModeOfCodex(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewCodex(t), "daemon", "codex --yolo")
	s.pane.Say("/permissions")
	s.pane.Await("4. Read Only")
	s.pane.Keys("4")
	s.Until("the change is logged", func() bool { return strings.Contains(s.Reins("export", s.session, "--format", "raw"), ":read-only") })
	s.succeedTwice(func(request rig.Request) {
		s.hasFlags("--sandbox read-only --ask-for-approval on-request")
		s.equal("the model is told of its sandbox", strings.Contains(request.System, "`read-only`"), true)
	})
}

func TestModeOfGemini(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewGemini(t), "tmux", "gemini --yolo -i")
	for _, step := range [][2]string{{"C-y", "Shift+Tab to accept edits"}, {"BTab", "Shift+Tab to plan"}, {"BTab", "plan Shift+Tab to manual"}} {
		s.pane.Keys(step[0])
		s.pane.Await(step[1])
	}
	s.succeedTwice(func(rig.Request) {
		s.hasFlags("--approval-mode plan")
		s.pane.Await("plan Shift+Tab to manual")
	})
}

func TestModeOfOpenCode(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewOpenCode(t), "tmux", "opencode --agent build --prompt")
	s.pane.Keys("Tab")
	s.pane.Await("┃  Plan · ")
	s.succeedTwice(func(rig.Request) { s.pane.Await("┃  Plan · ") })
}

func TestModeOfPi(t *testing.T) {
	t.Parallel()
	s := begin(rig.NewPi(t), "tmux", "pi --no-mcp --tools read,grep")
	s.process()
	s.refused("--drop-hidden-flags", "guard", s.session, "--resume-on-crash")
	s.Reins("guard", s.session, "--resume-on-crash", "--drop-hidden-flags")
	s.act("stop")
	s.refused("--yes", "resume", s.session)
	operator := s.Shell()
	operator.Keys("reins resume "+s.session, "Enter")
	operator.Await("[y/N]")
	s.equal("the state while reins asks", s.Session(s.session).State, "exited")
	operator.Keys("y", "Enter")
	operator.Await("delivered")
	s.succeedTwice(func(request rig.Request) {
		s.equal("it may search", strings.Contains(request.System, "- grep:"), true)
		s.equal("it may run commands", strings.Contains(request.System, "- bash:"), false)
	})
}

// refused runs a command that must fail, and name a remedy.
func (s *story) refused(remedy string, args ...string) {
	s.T.Helper()
	result := s.Try(args...)
	s.equal(args[0]+" is refused: "+result.Stderr, result.Code != 0 && strings.Contains(result.Stderr, remedy), true)
}

func TestPiKeepsTheFlagsThatReinsGaveIt(t *testing.T) {
	t.Parallel()
	s := &story{Other: rig.NewPi(t), channel: "tmux"}
	const rule = "Never touch the ledger."
	s.session = rig.Lines[rig.Action](s.Lab, s.Reins("start", "--agent", "pi", "--json", "--resume-on-crash", "BEGIN here",
		"--", "--append-system-prompt", rule))[0].Session
	s.arrivedOnce("BEGIN here")
	s.pane = s.PaneWithID(s.doctor().Pane.ID)
	keeps := func(request rig.Request) { s.equal("it has its flag", strings.Contains(request.System, rule), true) }

	endless := unique("THINK")
	s.Model.On(endless, rig.Reply{Text: "Never said.", Hold: make(chan struct{})})
	s.act("steer", endless)
	s.Model.Await(endless)
	before := len(s.Model.Requests())
	s.Must(s.process().Signal(syscall.SIGKILL))
	s.Until("the guard has resumed it", func() bool {
		return len(s.Model.Requests()) > before && slices.ContainsFunc(rig.Lines[rig.Action](s.Lab, s.Try("actions", "--json").Stdout),
			func(a rig.Action) bool { return a.Origin == "guard" && a.Action == "resume" && a.Status == "delivered" })
	})
	keeps(s.Model.Requests()[before])
	s.AwaitState(s.session, "idle")
	s.pane = s.PaneWithID(s.doctor().Pane.ID)
	old, prompt := s.process(), unique("Start over")
	keeps(s.succeed(s.act("restart", "--yes", "--prompt", prompt), old, prompt))
	s.act("stop")
	prompt = unique("Carry on")
	s.act("resume", "--prompt", prompt)
	keeps(s.Model.Await(prompt))
}

func TestPlanOfCodex(t *testing.T) {
	for channel, command := range map[string]string{"tmux": "codex", "daemon": `sh -c 'exec env -u TMUX -u TMUX_PANE script -qc "codex \"$0\"" /dev/null'`} {
		t.Run(channel, func(t *testing.T) {
			t.Parallel()
			s := begin(rig.NewCodex(t), channel, command)
			s.pane.Keys("BTab")
			s.pane.Await("Plan mode")
			answer := func(verb string) {
				prompt := unique("PLAN")
				s.Model.On(prompt, rig.Reply{Text: "<proposed_plan>\n1. Yes\n2. Do " + prompt + "\n</proposed_plan>"})
				s.Act("steer", s.session, prompt)
				s.Until("reins shows the plan", func() bool {
					request := s.doctor().Request
					return request.Kind == "plan" && strings.Contains(request.Text, "Do "+prompt)
				})
				s.equal("the state", s.Session(s.session).State, "blocked")
				s.act(verb)
				s.AwaitState(s.session, "idle")
			}
			answer("deny")
			s.equal("approvals after deny", s.Model.Count("Implement the plan."), 0)
			answer("approve")
			s.Model.Await("Implement the plan.")
			log := s.Reins("export", s.session, "--format", "raw")
			s.equal("it has left plan mode", strings.HasPrefix(log[strings.LastIndex(log, `"collaboration_mode_kind"`):], `"collaboration_mode_kind":"default"`), true)
		})
	}
}
