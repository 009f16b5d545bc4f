package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// What stands in a request's text for all of it, or for its end.
const (
	unreadAsk = "see the agent's terminal"
	cutShort  = "\n… (cut short; `reins asks` on its machine shows the rest)"
)

// Incomplete reports whether some of what a request asks for is missing from its text.
func Incomplete(ask agent.Ask) bool {
	return ask.Text == unreadAsk || strings.HasSuffix(ask.Text, cutShort)
}

// readDialog reads a blocked agent's pane, unless its finder has. A poll reads a request that it knows only once.
func (o *Observer) readDialog(ctx context.Context, key event.SessionKey, seen *Sighting, polling bool) {
	const rereadAfter = 2 * time.Second
	before := o.last.seen[key]
	switch {
	case seen.State != event.StateBlocked || seen.Doubt != "":
	case seen.Screen.Text != "" || seen.NoPane != nil:
		seen.dialog = seen.Screen
	case polling && seen.Ask.ID == before.Ask.ID && (before.Ask.Options != "" || before.Ask.QuestionsJSON != "" || time.Since(before.dialogAt) < rereadAfter):
		seen.dialog, seen.dialogAt = before.dialog, before.dialogAt
	default:
		seen.dialog, _ = seen.Pane.Read(ctx) // the log still says what is asked
		seen.dialogAt = time.Now()
	}
}

// describeAsk fills in from the log and the screen what the finder could not say of a request.
func (o *Observer) describeAsk(ctx context.Context, key event.SessionKey, seen *Sighting) error {
	ask, control := &seen.Ask, o.agents[key.Agent].Controller
	if ask.Kind != agent.AskDialog && ask.Kind != agent.AskTrust && (ask.Text == "" || ask.ID == "") {
		if err := o.describeCall(ctx, key, ask); err != nil {
			return err
		}
	}
	if screen := strings.Trim(seen.dialog.Text, "\n"); ask.Text == "" || ask.Kind == agent.AskDialog && screen != "" {
		ask.Text = cmp.Or(screen, unreadAsk)
	}
	if ask.ID == "" { // only the screen shows it
		ask.ID = fmt.Sprintf("%d-%s-%08x", seen.Process.PID, ask.Kind, crc32.ChecksumIEEE([]byte(seen.dialog.Dialog().Question)))
	}
	if control.Terminal != nil && ask.Kind.Approvable() && agent.AskShown(control.Terminal.Recognise(seen.dialog)) == ask.Kind {
		always, _ := control.Terminal.Dialogs.Always.OptionOn(seen.dialog)
		ask.Options, ask.Always = strings.Join(seen.dialog.Dialog().Texts(), "\n"), always.Text()
	}
	if ask.Kind == agent.AskTrust {
		ask.Text = "Trust the folder " + seen.Cwd + "? Files there can make the agent run code."
	}
	return nil
}

// describeCall describes a request by the log's open tool call.
func (o *Observer) describeCall(ctx context.Context, key event.SessionKey, ask *agent.Ask) error {
	calls, err := o.OpenCalls(ctx, key)
	if err == nil && len(calls) == 0 && ask.Kind == agent.AskPlan {
		return o.describePlan(ctx, key, ask)
	}
	if err != nil || len(calls) == 0 {
		return err
	}
	if at := slices.IndexFunc(calls, func(c store.Event) bool { return c.Class == event.ToolQuestion }); at >= 0 && ask.Kind == agent.AskQuestion {
		calls = calls[at : at+1]
	}
	ask.ID = cmp.Or(ask.ID, fmt.Sprintf("%s#%d", calls[0].Session.ID, calls[0].Seq))
	if ask.Text != "" {
		return nil
	}
	body, err := o.store.Events.Body(ctx, calls[0])
	ask.Tool, ask.Text = calls[0].Tool, cmp.Or(body.Subject, body.Text)
	var input struct {
		Questions json.RawMessage
		Plan      string
	}
	_ = json.Unmarshal([]byte(body.Asked), &input) // most calls ask nothing
	switch {
	case ask.Kind == agent.AskQuestion && len(input.Questions) > 0:
		ask.QuestionsJSON = string(input.Questions)
		var texts []string
		for _, question := range ask.Questions() {
			texts = append(texts, question.Text)
		}
		ask.Text = strings.Join(texts, "\n")
	case ask.Kind == agent.AskPermission && ask.Tool != "" && ask.Tool == o.agents[key.Agent].Controller.PlanTool:
		ask.Kind, ask.Text = agent.AskPlan, input.Plan
	case ask.Kind == agent.AskPermission:
		ask.Text = agent.CallText(calls[0].Class, body)
	}
	// The log does not say which of several calls asks, so none is hidden.
	for _, call := range calls[1:] {
		other, err := o.store.Events.Body(ctx, call)
		if err != nil {
			return err
		}
		ask.Text += fmt.Sprintf("\n(or this open call: %s %s)", call.Tool, agent.CallText(call.Class, other))
	}
	return err
}

// describePlan is for a plan that no tool call holds, and so is the last reply.
func (o *Observer) describePlan(ctx context.Context, key event.SessionKey, ask *agent.Ask) error {
	replies, err := o.store.Events.List(ctx, key, store.EventFilter{Limit: 1, Last: true, Kinds: []event.Kind{event.KindReply}})
	if err != nil || len(replies) == 0 {
		return err
	}
	body, err := o.store.Events.Body(ctx, replies[0])
	ask.ID, ask.Tool, ask.Text = fmt.Sprintf("%s#%d", key.ID, replies[0].Seq), "plan", body.Text
	return err
}

// OpenCalls returns the latest calls that have no result, of the session and then of its subagents.
func (o *Observer) OpenCalls(ctx context.Context, key event.SessionKey) ([]store.Event, error) {
	children, err := o.store.Sessions.Children(ctx, key)
	if err != nil {
		return nil, err
	}
	keys := []event.SessionKey{key}
	for _, child := range children {
		if !child.TopLevel() && child.Turn == event.TurnOpen {
			keys = append(keys, child.Key)
		}
	}
	var open []store.Event
	for _, key := range keys {
		const recent = 30
		events, err := o.store.Events.List(ctx, key, store.EventFilter{Limit: recent, Last: true,
			Kinds: []event.Kind{event.KindToolCall, event.KindInterrupt, event.KindPrompt}})
		if err != nil {
			return nil, err
		}
		var calls []store.Event
		for _, e := range slices.Backward(events) {
			if e.Kind != event.KindToolCall {
				break
			}
			if e.Outcome == nil && e.Class != event.ToolSubagent {
				calls = slices.Insert(calls, 0, e)
			}
		}
		open = append(open, calls...)
	}
	return open, nil
}
