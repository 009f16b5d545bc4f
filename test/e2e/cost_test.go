//go:build e2e

package e2e

import (
	"math"
	"testing"

	"reins/internal/wire"
	"reins/test/e2e/rig"
)

func TestCostIsWhatClaudeCodeStates(t *testing.T) {
	c := rig.NewClaude(t)
	type outcome struct {
		Session string  `json:"session_id"`
		USD     float64 `json:"total_cost_usd"`
	}
	var stated outcome
	// Each process goes on with the total of the one before, so the last figure is the whole.
	ask := func(args ...string) {
		t.Helper()
		result := c.Run(c.Command("claude", append([]string{"--print", "--output-format", "json"}, args...)...))
		stated = rig.Lines[outcome](c.Lab, result.Stdout)[0]
		usage := rig.Lines[wire.Usage](c.Lab, c.Reins("usage", "--json"))[0]
		if stated.USD == 0 || usage.CostUSD == nil || math.Abs(*usage.CostUSD-stated.USD) > 1e-6 {
			t.Fatalf("after %q Claude Code states $%v, and reins %s", args, stated.USD, c.Reins("usage", "--json"))
		}
	}
	c.Model.On("DELEGATE", rig.Reply{Tool: "Agent", Input: map[string]any{"description": "help", "prompt": "Look around", "run_in_background": false}})
	ask("DELEGATE")
	ask("--resume", stated.Session, "/compact")
	c.Model.On("LONG", rig.Reply{Text: "Read.", Usage: map[string]int{"cache_read_input_tokens": 150_000}})
	ask("--resume", stated.Session, "--fork-session", "--model", "claude-haiku-5-5", "LONG")
	ask("--resume", stated.Session, "/compact")
}
