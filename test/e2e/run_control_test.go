//go:build e2e

package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"reins/internal/wire"
	"reins/test/e2e/rig"
)

func TestRunSurvivesAKillMidIteration(t *testing.T) {
	p := newRunProject(t)
	slow := p.NewTool("slow")
	p.Model.On("Iteration 1:", rig.Bash("./build one"), rig.Bash(slow.Command), rig.Bash("./build two"))
	p.Model.On("Iteration 2:", rig.Bash("./build three"))
	first := p.background(p.runArgs())
	tool := slow.AwaitRunning()
	p.Must(first.cmd.Process.Kill())
	first.ends(-1)
	equal(t, "state", p.status().State, "abandoned")

	second := p.background([]string{"run", "--resume"})
	p.Until("the run is driven again", func() bool { return p.status().State == "running" })
	equal(t, "the agent's tool still runs", tool.Alive(), true)
	slow.Finish()
	second.ends(0, "after 2 iterations")

	sessions := map[string]bool{}
	for _, request := range p.Model.Requests() {
		sessions[request.Session] = true
	}
	equal(t, "sessions that called the model", len(sessions), 2)
	equal(t, "first prompts in a conversation", p.Model.Count("Iteration 1:"), 1)
	equal(t, "commits", p.Run(p.Command("git", "log", "--format=%s")).Stdout, "three\ntwo\none\nstart\n")
}

func TestRunIsSteeredMidIteration(t *testing.T) {
	p := newRunProject(t)
	slow := p.NewTool("slow")
	p.Model.On("Iteration 1:", rig.Bash(slow.Command))
	p.Model.On("BEGIN WITH TWO", rig.Bash("./build two"), rig.Reply{Text: "Done."}, rig.Bash("./build one three"))
	run := p.background(p.runArgs())
	slow.AwaitRunning()
	contains(t, "the report", p.Reins("steer", ".", "--pin", "BEGIN WITH TWO", "--timeout", "0"), "sent (inbox)")
	slow.Finish()
	run.ends(0, "after 2 iterations")

	equal(t, "the session that was steered", p.Model.Await("BEGIN WITH TWO").Session, p.status().Sessions[0])
	contains(t, "the second prompt", p.Model.Await("Iteration 2:").Text, "BEGIN WITH TWO")
	equal(t, "open actions", p.Reins("actions", "--open"), "")
}

// Without an inbox, the run ends the agent and resumes its session with the text.
func TestRunIsPausedSteeredAndReset(t *testing.T) {
	p := newRunProject(t)
	p.Settings(map[string]any{"crossSessionInbound": "refuse"})
	slow, never := p.NewTool("slow"), make(chan struct{})
	t.Cleanup(func() { close(never) })
	p.Model.On("Iteration 1:", rig.Bash(slow.Command))
	p.Model.On("CARRY ON", rig.Reply{Hold: never})
	p.Model.On("DO ONE FIRST", rig.Bash("./build one"), rig.Reply{Hold: never})
	p.Model.On("about to be reset", rig.Bash("./build claude-progress.txt"))
	p.Model.On("Iteration 2:", rig.Bash("./build two three"))
	run := p.background(p.runArgs())
	tool := slow.AwaitRunning()

	session := p.Act("interrupt", ".").Session
	equal(t, "state", p.status().State, "paused")
	equal(t, "the tool still runs", tool.Alive(), false)
	p.Act("steer", ".", "CARRY ON")
	equal(t, "the session that carries on", p.Model.Await("CARRY ON").Session, session)
	equal(t, "channel", p.Act("steer", ".", "DO ONE FIRST").Channel, "run")
	contains(t, "the steered context", p.Model.Await("DO ONE FIRST").Text, "Iteration 1:")
	p.Until("the first feature is built", func() bool { return p.status().Features.Passing == 1 })

	successor := p.Act("reset", ".", "--yes").Successor
	run.ends(0, "after 2 iterations")
	equal(t, "the handoff was written", p.Exists("claude-progress.txt"), true)
	equal(t, "the successor", p.Model.Await("Iteration 2:").Session, successor)
}

func TestRunWaitsOutAUsageLimit(t *testing.T) {
	p := newRunProject(t)
	var resets, carriedOn time.Time
	p.Model.OnFunc("Iteration 1:", func(rig.Request) rig.Reply {
		resets = time.Now().Add(5 * time.Second).Truncate(time.Second)
		const unified = "anthropic-ratelimit-unified-"
		return rig.Reply{Status: 429, ErrorType: "rate_limit_error", Headers: map[string]string{"x-should-retry": "false",
			unified + "status": "rejected", unified + "reset": strconv.FormatInt(resets.Unix(), 10),
			unified + "representative-claim": "five_hour", unified + "overage-status": "rejected"}}
	})
	p.Model.OnFunc("You were cut short", func(r rig.Request) rig.Reply {
		if !carriedOn.IsZero() {
			return rig.Reply{Text: "Done."}
		}
		carriedOn = time.Now()
		return rig.Bash("./build one two three")
	})
	p.Env = append(p.Env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=mock") // only a subscription has usage limits
	p.ends(p.runArgs("--max-iterations", "1"), 0, "a usage limit holds it until")
	equal(t, "it waited", carriedOn.After(resets), true)
}

func TestRunStopsAtItsBudget(t *testing.T) {
	p := newRunProject(t)
	costly := rig.Bash(p.NewTool("slow").Command)
	costly.Usage = map[string]int{"output_tokens": 1_000_000}
	p.Model.On("Iteration 1:", costly)
	p.ends(p.runArgs("--budget", "1"), 3, "of its budget of $1.00")
	equal(t, "model calls", len(p.Model.Requests()), 1)
}

func TestRunKeepsItsBudgetOnAModelWithoutAPrice(t *testing.T) {
	p := newRunProject(t)
	p.Env = append(p.Env, "ANTHROPIC_MODEL=claude-next-9")
	costly := rig.Bash(p.NewTool("slow").Command)
	costly.Usage = map[string]int{"output_tokens": 20_000}
	p.Model.On("Iteration 1:", rig.Bash("./build one"))
	p.Model.On("Iteration 2:", costly)
	p.ends(p.runArgs("--budget", "1"), 3, "claude-next-9 has no known price", "cautious estimate", "it has spent ~$1.")
	equal(t, "usage shows a cost", rig.Lines[wire.Usage](p.Lab, p.Reins("usage", "--json"))[0].CostUSD != nil, false)
}

func TestRunStopsOnRepeatedDenials(t *testing.T) {
	p := newRunProject(t)
	p.Model.On("Iteration 1:", rig.Bash("touch one"), rig.Bash("touch two"), rig.Bash("touch three"))
	p.ends(p.runArgs(), 6, "refused 3 calls", "Bash touch one")
	equal(t, "a refused call ran", p.Exists("one"), false)

	p.Model.On("Iteration 2:", rig.Bash("touch one two three"), rig.Bash("./claim one two three"))
	p.ends(strings.Fields("run --resume -- --permission-mode acceptEdits"), 0)
}

func TestRunWaitsOutAnOutage(t *testing.T) {
	p := newRunProject(t)
	p.Env = append(p.Env, "CLAUDE_CODE_MAX_RETRIES=0")
	p.Model.On("Iteration 1:", rig.Bash("./build one"))
	p.Model.OnFunc("Iteration 2:", func(rig.Request) rig.Reply { return rig.Reply{Status: 500, ErrorType: "api_error"} })
	p.Model.On("You were cut short", rig.Bash("./build two three"))
	run := p.background(p.runArgs("--max-stalled", "1"))
	p.Model.Await("Iteration 2:")
	p.Until("the run waits", func() bool { return p.status().State == "waiting" })
	p.Act("resume", ".")
	run.ends(0, "an error of the model's API holds it until", "after 2 iterations")
}

func TestRunIsPausedByAGuard(t *testing.T) {
	p := newRunProject(t)
	slow := p.NewTool("slow")
	p.Write(p.Home+"/.config/reins/config.toml", "[guard]\ntoken-budget = 100000\n")
	first, second := rig.Bash("./build one"), rig.Bash(slow.Command)
	first.Usage, second.Usage = map[string]int{"output_tokens": 60_000}, map[string]int{"output_tokens": 60_000}
	p.Model.On("Iteration 1:", first)
	p.Model.On("Iteration 2:", second)
	run := p.background(p.runArgs())
	p.Model.Await("Iteration 2:")
	p.Until("the run is paused", func() bool { return p.status().State == "paused" })
	contains(t, "the reason", p.status().Reason, "by a guard")
	p.Act("stop", ".")
	run.ends(8)
}
