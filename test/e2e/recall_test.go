//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"reins/test/e2e/rig"
)

func TestRecallAfterACompaction(t *testing.T) {
	const detail = "port 7431"
	c := rig.NewClaude(t)
	added := c.Run(c.Command("claude", "mcp", "add", "--scope", "user", "reins", "--", "reins", "mcp"))
	equal(t, "claude mcp add: "+added.Stderr, added.Code, 0)
	c.Settings(map[string]any{"permissions": map[string]any{"defaultMode": "default", "allow": []string{"Bash(./*)", "mcp__reins"}}})
	// The detail is too far from the searched word to be in a snippet.
	c.Write("status", "#!/bin/sh\necho heron is the staging database; seq 1000 1100; echo it listens on "+detail+"\n")
	// All prompts have the one trigger, since the replies of reins quote them.
	c.Model.On("TASK", rig.Bash("./status"))
	agent := c.Start()
	c.Turn(agent, "TASK: look at the services")
	c.Model.Await(detail)
	c.AwaitStatus(agent, "idle")
	agent.Say("/compact")
	c.Until("the log has the compaction", func() bool { return c.Reins("events", agent.Session, "--kind", "compaction") != "" })
	c.AwaitStatus(agent, "idle")

	steps := make(chan rig.Request, 3)
	c.Model.OnFunc("TASK", func(r rig.Request) rig.Reply {
		if len(steps) < cap(steps) {
			steps <- r
		}
		switch len(steps) {
		case 1:
			return rig.Reply{Tool: "mcp__reins__session_search", Input: map[string]any{"query": "heron", "session": "."}}
		case 2:
			return rig.Reply{Tool: "mcp__reins__get_events", Input: map[string]any{"session": ".", "around": recalled(r, "lineages").Get("0.hits.0.seq").Int()}}
		}
		return rig.Reply{Text: "Done."}
	})
	c.Turn(agent, "TASK: recall where the database listens")
	c.Until("the model has both results", func() bool { return len(steps) == cap(steps) })
	c.AwaitStatus(agent, "idle")

	compacted, searched, read := <-steps, <-steps, <-steps
	contains(t, "the context after the compaction", compacted.Text, "Mock summary")
	equal(t, "the model has the detail before get_events", strings.Contains(searched.Text, detail), false)
	equal(t, "the hits", recalled(searched, "lineages").Get("0.hits.#.dropped").Raw, `["compacted"]`)
	contains(t, "the result of get_events", recalled(read, "events").Raw, detail)

	// The same server follows its agent to the next session.
	agent.Say("/clear")
	c.Until("the process has a new session", func() bool { return c.Ready(agent.Pane).Session != agent.Session })
	next := c.Ready(agent.Pane)
	c.Turn(next, "Start afresh") // the mock would call reins before Claude Code has written any of the new log
	c.Model.On("TASK", rig.Reply{Tool: "mcp__reins__get_session", Input: map[string]any{}})
	next.Say("TASK: get your bearings")
	own := recalled(c.Model.Await(`"report":`), "session")
	equal(t, "the session after /clear", own.Get("id").Str+" after "+own.Get("parent").Str, next.Session+" after "+agent.Session)
}

// recalled returns the first field of the reply that the model has just got from reins.
func recalled(r rig.Request, field string) gjson.Result {
	_, rest, found := strings.Cut(r.Latest, `{"`+field+`":`)
	if !found {
		return gjson.Result{}
	}
	return gjson.Get(`{"value":`+rest, "value")
}
