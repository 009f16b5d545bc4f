package muse

import (
	"fmt"
	"testing"

	"reins/internal/event"
)

func TestBookkeepingMakesNoEventAndNoProblem(t *testing.T) {
	run := func(kind string) string {
		return fmt.Sprintf(`"payload_type":"runtime.session","payload":{"kind":"run","event":{"kind":%q,"text":"words"}}`, kind)
	}
	fact := func(kind string) string {
		return fmt.Sprintf(`"payload_type":%q,"payload":{"record":{"text":"words"}}`, kind)
	}
	for envelope, want := range map[string]int{
		run("context_block_diagnostic"):         0,
		run("model_request_configured"):         0,
		run("goal_usage_attribution"):           0,
		run("task_stream_linked"):               0,
		run("reasoning_summary_delta"):          0,
		fact("runtime.session.route_facts"):     0,
		fact("session.startup_phases.observed"): 0,
		fact("runtime.command_intake.settled"):  0,
		`"payload_type":"runtime.session.task","payload":{"kind":"task","event":{"kind":"started"}}`: 0,
		`"payload_type":"runtime.session","payload":{"kind":"agent_tree_initialized","record":{}}`:   0,
		run("something_new"):  1,
		fact("something.new"): 1,
	} {
		var out event.Changes
		newDecoder(event.Stream{}).Decode("{"+envelope+"}", &out)
		if len(out.Events) != want || len(out.NotUnderstood) != want {
			t.Errorf("%s: got %d events and the problems %q", envelope, len(out.Events), out.NotUnderstood)
		}
	}
}
