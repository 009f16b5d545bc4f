package actions

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"reins/internal/agent"
)

func TestTypedAnswersBecomeChoices(t *testing.T) {
	questions := agent.Ask{QuestionsJSON: `[
		{"question":"Workers?","options":[{"label":"2"},{"label":"1"},{"label":"Many, later"}]},
		{"question":"Checks?","multiSelect":true,"options":[{"label":"Lint"},{"label":"Unit"},{"label":"Fuzz"}]}]`}.Questions()
	workers, checks := questions[:1], questions[1:]
	for _, c := range []struct {
		questions []agent.Question
		typed     string
		ownWords  bool
		want      string
	}{
		{workers, "1", false, "[1]"}, // the label, not the first option
		{workers, "3", false, "[Many, later]"},
		{workers, "many, LATER", false, "[Many, later]"},
		{workers, "3", true, "[3]"},
		{workers, "4", false, `there is no option "4"; "Workers?" has the options 1 2, 2 1, 3 Many, later`},
		{workers, "1,2", false, "only one option"},
		{workers, " ", true, "is empty"},
		{checks, "fuzz|1|1", false, "[Lint, Fuzz]"},
		{checks, "1,", false, "there is no option"},
		{questions, "3|3, unit", false, "[Many, later Unit, Fuzz]"},
		{questions, "3|none, thanks", true, "[Many, later none, thanks]"},
		{questions, "3", false, "asks 2 questions, and you gave 1 answer"},
	} {
		choices, err := choicesFor(c.questions, Request{Answers: strings.Split(c.typed, "|"), OwnWords: c.ownWords})
		if err == nil && fmt.Sprint(choices) != c.want || err != nil && (!errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q gives %v, %v; want %s", c.typed, choices, err, c.want)
		}
	}
}
