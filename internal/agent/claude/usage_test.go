package claude_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/price"
	"reins/store"
)

// These records count only output, in thousands of tokens. A thousand costs $0.015 with Sonnet 4.6.
const sonnet = "claude-sonnet-4-6"

func stamp(minute int) string {
	return fmt.Sprintf(`"timestamp":"2026-11-10T09:%02d:00Z"`, minute)
}

func call(session string, minute int, model string, output int) string {
	return fmt.Sprintf(`{"type":"assistant","parentUuid":null,"uuid":"u%[2]d","sessionId":%[1]q,%[3]s,"message":{"id":"m%[2]d","model":%[4]q,`+
		`"content":[{"type":"text","text":"ok"}],"usage":{"output_tokens":%[5]d000}}}`+"\n", session, minute, stamp(minute), model, output)
}

func costState(startMinute int, model string, output int, usd float64) string {
	return fmt.Sprintf(`{"type":"cost-state","startTime":%d,"modelUsage":{%q:{"outputTokens":%d000,"costUSD":%v}},"hasUnknownModelCost":false}`+"\n",
		1794301200000+startMinute*60_000, model, output, usd)
}

func TestCostsThatAreNotInACallsUsage(t *testing.T) {
	const a, b, c = "aaaaaaaa-0000-4000-8000-000000000000", "bbbbbbbb-0000-4000-8000-000000000000", "cccccccc-0000-4000-8000-000000000000"
	const helper, unlisted = a + "/subagents/agent-helper", "claude-next-9"
	search := `{"type":"user","uuid":"s","sessionId":"` + a + `",` + stamp(2) +
		`,"message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"found"}]},"toolUseResult":{"searchCount":3}}` + "\n"
	for name, test := range map[string]struct {
		logs map[string]string
		want string
	}{
		"a compaction in each of two processes, and an exit that is logged twice": {map[string]string{
			a: call(a, 1, sonnet, 100) + costState(0, sonnet, 200, 3) + call(a, 3, sonnet, 100) + strings.Repeat(costState(0, sonnet, 400, 6), 2),
		}, "a $6.00"},
		"a subagent is in its parent's total, also after the parent's last record": {map[string]string{
			a: call(a, 1, sonnet, 100) + costState(0, sonnet, 400, 6), helper: call(a, 2, sonnet, 200),
		}, "a $3.00, h $3.00"},
		"a fork and a fork of that inherit the total": {map[string]string{
			a: call(a, 1, sonnet, 100) + costState(0, sonnet, 400, 6), helper: call(a, 2, sonnet, 200),
			b: call(a, 1, sonnet, 100) + call(b, 3, sonnet, 100) + costState(0, sonnet, 600, 9),
			c: call(b, 1, sonnet, 100) + call(b, 3, sonnet, 100) + costState(0, sonnet, 600, 9),
		}, "a $3.00, b $3.00, c $0.00, h $3.00"},
		"a session is parked while a subagent works on": {map[string]string{
			a: call(a, 1, sonnet, 100) + costState(0, sonnet, 100, 1.5) +
				`{"type":"continued-in","sessionId":"` + a + `","continuedInSessionId":"` + b + `"}` + "\n",
			helper: call(a, 2, sonnet, 200),
			b:      call(b, 1, sonnet, 100) + call(b, 3, sonnet, 100) + costState(0, sonnet, 400, 6),
		}, "a $1.50, b $1.50, h $3.00"},
		"a parent goes on after a fork": {map[string]string{
			a: call(a, 1, unlisted, 100) + costState(0, unlisted, 100, 1) + call(a, 5, unlisted, 100) + costState(0, unlisted, 200, 2),
			b: call(a, 1, unlisted, 100) + call(b, 3, unlisted, 400) + costState(0, unlisted, 500, 5),
		}, "a $2.00, b $4.00"},
		"a branch starts a total of its own": {map[string]string{
			a: call(a, 1, sonnet, 100) + costState(0, sonnet, 100, 1.5),
			b: call(a, 1, sonnet, 100) + call(b, 3, sonnet, 100) + costState(2, sonnet, 200, 3),
		}, "a $1.50, b $3.00"},
		"a killed process is in no total": {map[string]string{
			a: call(a, 1, sonnet, 100) + costState(0, sonnet, 100, 1.5) + call(a, 2, sonnet, 100) + call(a, 3, sonnet, 100) + costState(0, sonnet, 200, 3),
		}, "a $4.50"},
		"an unlisted model's cost is shared out, until the last total": {map[string]string{
			a: call(a, 1, unlisted, 100) + costState(0, unlisted+"[1m]", 400, 8) + call(a, 5, unlisted, 100), helper: call(a, 2, unlisted, 200),
		}, "a $4.00+, h $4.00"},
		"Claude Code's own guess is no price": {map[string]string{
			a: call(a, 1, unlisted, 100) + strings.Replace(costState(0, unlisted, 100, 2), "false", "true", 1),
		}, "a $?"},
		"a gateway answers with another model": {map[string]string{
			a: call(a, 1, "glm-5.3", 1000) + costState(0, sonnet, 2000, 30),
			b: call(b, 2, "home-made", 1000) + costState(2, sonnet, 1000, 15),
		}, "a $8.80, b $?"},
		"searches while the agent runs": {map[string]string{a: call(a, 1, sonnet, 100) + search}, "a $1.53"},
		"searches are not counted again from the total": {map[string]string{
			a: call(a, 1, sonnet, 100) + search + strings.Replace(costState(0, sonnet, 100, 1.5), `"modelUsage":{`,
				`"modelUsage":{"claude-haiku-4-5":{"outputTokens":20000,"webSearchRequests":4,"costUSD":0.14},`, 1),
		}, "a $1.64"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(min(len(test.logs), 3)) {
				m := New(t)
				growInTurns(m, test.logs, rand.New(rand.NewPCG(seed, 1)))
				sessions, err := m.Sessions.List(t.Context(), store.SessionFilter{})
				Must(t, err)
				var costs []string
				for _, s := range sessions {
					costs = append(costs, s.Key.ID[:1]+" "+price.New(nil).Cost(s.Usage).String())
				}
				slices.Sort(costs)
				if got := strings.Join(costs, ", "); got != test.want {
					t.Errorf("the costs are %s, want %s", got, test.want)
				}
				m.WantClean()
			}
		})
	}
}

// growInTurns writes and reads the logs a line at a time, in a random order.
func growInTurns(m *Machine, logs map[string]string, random *rand.Rand) {
	var turns []string
	for _, name := range slices.Sorted(maps.Keys(logs)) {
		turns = append(turns, slices.Repeat([]string{name}, strings.Count(logs[name], "\n"))...)
	}
	random.Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
	written := map[string]int{}
	for _, name := range turns {
		written[name] += strings.IndexByte(logs[name][written[name]:], '\n') + 1
		m.Write(".claude/projects/-shop/"+name+".jsonl", []byte(logs[name][:written[name]]))
		m.CatchUp()
	}
}
