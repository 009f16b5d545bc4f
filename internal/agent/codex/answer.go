package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
)

const editRequest = "item/fileChange/requestApproval"

// openRequest returns what a thread waits for. The daemon repeats it to whoever joins the thread.
func (c *connection) openRequest(ctx context.Context, thread string) (gjson.Result, error) {
	if _, err := c.call(ctx, "thread/resume", params{"threadId": thread, "excludeTurns": true}); err != nil {
		return gjson.Result{}, err
	}
	return c.await(ctx, func(m gjson.Result) bool {
		return m.Get("id").Exists() && m.Get("method").Exists() && m.Get("params.threadId").Str == thread
	})
}

// askOf leaves the text of an edit to the log, which has the patch.
func askOf(request gjson.Result) agent.Ask {
	p := request.Get("params")
	ask := agent.Ask{ID: fmt.Sprintf("%s/%s/%s", p.Get("threadId").Str, p.Get("itemId").Str, request.Get("id")), Kind: agent.AskPermission}
	switch request.Get("method").Str {
	case "item/commandExecution/requestApproval":
		ask.Tool, ask.Text = "command", cmp.Or(p.Get("command").Str, p.Get("reason").Str)
		for _, name := range []string{"cwd", "additionalPermissions", "networkApprovalContext"} {
			if value := p.Get(name).String(); value != "" && ask.Text != "" {
				ask.Text += "\n" + name + ": " + value
			}
		}
	case editRequest:
	default:
		ask.Kind, ask.Text = agent.AskDialog, cmp.Or(p.Get("reason").Str, p.Get("message").Str)
	}
	return ask.WithQuestions(p.Get("questions"))
}

func (c *connection) answer(ctx context.Context, askID string, answer agent.Answer) error {
	thread, _, _ := strings.Cut(askID, "/")
	request, err := c.openRequest(ctx, thread)
	if err != nil {
		return err
	}
	if askOf(request).ID != askID {
		return errors.New("that request is no longer open, and another is")
	}
	result, err := resultOf(request, answer)
	if err != nil {
		return err
	}
	if answer.Reason != "" { // the daemon holds it, and gives it to the model with the refusal
		if err := c.act(ctx, "turn/start", params{"threadId": thread, "input": []params{{"type": "text", "text": answer.Reason}}}); err != nil {
			return err
		}
	}
	if err := c.send(ctx, params{"id": json.RawMessage(request.Get("id").Raw), "result": result}); err != nil {
		return err
	}
	if _, err := c.await(ctx, func(m gjson.Result) bool { return m.Get("method").Str == "serverRequest/resolved" }); err != nil {
		return fmt.Errorf("%w; %w", err, agent.ErrMayHaveArrived)
	}
	return nil
}

func resultOf(request gjson.Result, answer agent.Answer) (params, error) {
	switch {
	case len(answer.Choices) > 0:
		answers := params{}
		for i, question := range askOf(request).Questions() {
			answers[question.ID] = params{"answers": answer.Choices[i].Values()}
		}
		return params{"answers": answers}, nil
	case answer.Reason != "":
		return params{"decision": "decline"}, nil
	case !answer.Approve:
		return params{"decision": "cancel"}, nil // as the dialog's "No" does, it ends the turn
	case !answer.Always:
		return params{"decision": "accept"}, nil
	case request.Get("method").Str == editRequest:
		return params{"decision": "acceptForSession"}, nil
	}
	for _, offered := range request.Get("params.availableDecisions").Array() {
		if offered.Get("acceptWithExecpolicyAmendment").Exists() || offered.Str == "acceptForSession" {
			return params{"decision": json.RawMessage(offered.Raw)}, nil
		}
	}
	return nil, errors.New("the agent offers no rule for requests like this one; approve it once")
}
