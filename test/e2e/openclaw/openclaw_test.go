//go:build e2e && openclaw

// Package openclaw drives the real reins binary beside a real OpenClaw gateway. That is slow to
// install and to start, so it has a make target of its own.
package openclaw

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.OpenClawCLI) }

func TestOpenClaw(t *testing.T) {
	o := rig.NewOpenClaw(t)
	o.Write("big", "#!/bin/sh\nseq 1 900\necho the last line\nexit 3\n") // long enough to be stored compressed
	o.Model.On("KICKOFF", rig.Bash("./big"))
	gateway := o.Pane("openclaw", "gateway", "run")
	gateway.Await("[gateway] ready")
	o.Run(o.Command("openclaw", "gateway", "call", "chat.send", "--timeout", "60000",
		"--params", `{"sessionKey":"agent:main:main","message":"KICKOFF","idempotencyKey":"first"}`))
	session := o.SessionWith("KICKOFF")
	o.Model.Await("the last line")
	o.AwaitState(session, "idle")

	release := make(chan struct{})
	o.Model.On("PONDER", rig.Reply{Text: "Pondered.", Hold: release})
	o.Model.On("Meanwhile", rig.Reply{Text: "Never said.", Hold: make(chan struct{})})
	if steer := o.Act("steer", session, "PONDER"); steer.Channel != "gateway" {
		t.Errorf("the steer went by %s", steer.Channel)
	}
	o.Model.Await("PONDER")
	o.AwaitState(session, "working")
	steer := rig.Lines[rig.Action](o.Lab, o.Try("steer", session, "/new Meanwhile", "--json", "--timeout", "0").Stdout)[0]
	close(release)
	o.Act("actions", "--wait", fmt.Sprint(steer.ID))
	o.Model.Await("Meanwhile")
	o.Act("interrupt", session)
	o.AwaitState(session, "idle")

	type logged struct {
		Kind, Text string
		Error      bool
	}
	events := rig.Lines[logged](o.Lab, o.Reins("events", session, "--json"))
	for _, want := range []logged{{"prompt", "KICKOFF", false}, {"tool_call", "./big", false}, {"tool_result", "the last line", true},
		{"reply", "Pondered.", false}, {"prompt", "/new Meanwhile", false}, {"interrupt", "", false}} {
		matching := slices.DeleteFunc(slices.Clone(events), func(e logged) bool {
			return e.Kind != want.Kind || e.Error != want.Error || !strings.Contains(e.Text, want.Text)
		})
		if len(matching) != 1 {
			t.Errorf("%d events are like %+v, of:\n%s", len(matching), want, o.Reins("events", session))
		}
	}
	type usage struct {
		Calls  int `json:"model_calls"`
		Tokens struct {
			Input, Output int
			CacheRead     int `json:"cache_read"`
		}
	}
	used, answered := rig.Lines[usage](o.Lab, o.Reins("usage", "--json"))[0], len(o.Model.Requests())-1
	if used.Tokens.Input != 600*answered || used.Tokens.CacheRead != 400*answered || used.Tokens.Output != 50*answered {
		t.Errorf("%d answered calls used %+v", answered, used)
	}
	if report := o.Reins("doctor"); !strings.Contains(report, "Nothing is damaged") {
		t.Error(report)
	}
}
