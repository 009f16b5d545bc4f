package all_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/event"
)

func everyAgent() []agent.Agent {
	return all.Agents(agent.Env{Home: "/nowhere", Getenv: func(string) string { return "" }})
}

func TestTheManualNamesTheVersionsThatAreChecked(t *testing.T) {
	page, err := os.ReadFile("../../../docs/agents.md")
	must(t, err)
	for _, a := range everyAgent() {
		row := regexp.MustCompile(`(?m)^\| ` + regexp.QuoteMeta(a.Title) + `.*`).FindString(string(page))
		if release, checked := all.Checked[a.Name]; checked != strings.Contains(row, "the real program, "+release.Version) {
			t.Errorf("%s is checked against %q, and its row says %s", a.Name, release.Version, row)
		}
	}
}

func TestACountThatIsNotKnownIsNamed(t *testing.T) {
	const counts = `"video":7,"inner":{"audio":3,"none":0},"unused":0,"tier":"fast"`
	records := map[event.Agent]string{
		"claude":  `{"type":"assistant","uuid":"u","message":{"id":"m","model":"x","content":[],"usage":{"input_tokens":1,` + counts + `}}}`,
		"codex":   `{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":1},"last_token_usage":{"input_tokens":1,` + counts + `}}}}`,
		"gemini":  `{"id":"m","type":"gemini","content":"Done.","tokens":{"input":1,` + counts + `}}`,
		"qwen":    `{"type":"system","subtype":"ui_telemetry","uuid":"u","systemPayload":{"uiEvent":{"event.name":"qwen-code.api_response","input_token_count":1,` + counts + `}}}`,
		"pi":      `{"type":"message","id":"m","message":{"role":"assistant","content":[],"usage":{"input":1,` + counts + `}}}`,
		"copilot": `{"type":"session.usage_record","id":"u","data":{"usage":{"inputTokens":1,"duration":9,` + counts + `}}}`,
	}
	for _, a := range everyAgent() {
		if record := records[a.Name]; record != "" {
			var out event.Changes
			a.Format.NewDecoder(event.Stream{}).Decode(record, &out)
			if !slices.Equal(out.NotUnderstood, []string{`usage field "video"`, `usage field "inner.audio"`}) || len(out.Calls) != 1 {
				t.Errorf("%s: got %q and %d calls", a.Name, out.NotUnderstood, len(out.Calls))
			}
		}
	}
}
