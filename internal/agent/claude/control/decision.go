package control

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
)

// decision is what the hook says to a request.
type decision struct {
	Behavior string `json:"behavior"`
	Message  string `json:"message,omitempty"`
	// Interrupt also ends the turn, as Escape does.
	Interrupt   bool              `json:"interrupt,omitempty"`
	Input       *answeredInput    `json:"updatedInput,omitempty"`
	Permissions []json.RawMessage `json:"updatedPermissions,omitempty"`
}

type answeredInput struct {
	Questions json.RawMessage   `json:"questions,omitempty"`
	Answers   map[string]string `json:"answers,omitempty"`
}

// decide words an answer. Request is what the agent told the hook.
func decide(ask agent.Ask, answer agent.Answer, request []byte) (decision, error) {
	allow := decision{Behavior: "allow"}
	switch {
	case len(answer.Choices) > 0:
		allow.Input = &answeredInput{json.RawMessage(ask.QuestionsJSON), map[string]string{}}
		for i, question := range ask.Questions() {
			allow.Input.Answers[question.Text] = answer.Choices[i].String()
		}
	case !answer.Approve:
		return decision{Behavior: "deny", Message: cmp.Or(answer.Reason, "Denied by the operator"), Interrupt: answer.Reason == ""}, nil
	case ask.Kind == agent.AskPlan:
		// A plan ignores a bare "allow". Without a mode, the agent would go back to the one from before it planned.
		allow.Input, allow.Permissions = &answeredInput{}, []json.RawMessage{[]byte(`{"type":"setMode","mode":"default","destination":"session"}`)}
	case answer.Always:
		for _, suggestion := range gjson.GetBytes(request, "permission_suggestions").Array() {
			if kind := suggestion.Get("type").Str; kind == "addRules" || kind == "addDirectories" {
				allow.Permissions = append(allow.Permissions, json.RawMessage(suggestion.Raw))
			}
		}
		if len(allow.Permissions) == 0 {
			return allow, errors.New("the agent offers no rule for requests like this one; approve it once")
		}
	}
	return allow, nil
}
