package agent

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/tmux"
)

// AskKind is what sort of answer a blocked agent needs.
type AskKind string

// The kinds of request.
const (
	AskPermission AskKind = "permission"
	AskPlan               = AskKind(tmux.AsksPlan)
	AskQuestion           = AskKind(tmux.AsksQuestion)
	AskTrust              = AskKind(tmux.AsksTrust)
	AskDialog     AskKind = "dialog" // one that reins does not know, and never answers
)

// Approvable reports whether approve and deny answer it.
func (k AskKind) Approvable() bool { return k == AskPermission || k == AskPlan || k == AskTrust }

// AskShown returns the kind of request on a screen that a rule takes for a dialog.
func AskShown(rule tmux.Rule) AskKind {
	if rule.View == tmux.ViewPermission {
		return cmp.Or(AskKind(rule.Asks), AskPermission)
	}
	return cmp.Or(AskKind(rule.Asks), AskDialog)
}

// Ask is what a blocked agent waits for. It holds no slice, so that two can be compared with ==.
type Ask struct {
	// ID differs from one request to the next, so that an answer never lands on a later one.
	ID   string  `json:"id"`
	Kind AskKind `json:"kind"`
	// Tool and Text say what is asked. If Text is empty, both come from the log's open tool call.
	Tool string `json:"tool,omitempty"`
	Text string `json:"text,omitempty"`
	// QuestionsJSON is the list of questions as the agent wrote it.
	QuestionsJSON string `json:"-"`
	// Options are the labels on the agent's screen, one a line. Always is the one that `approve --always` picks.
	Options string `json:"-"`
	Always  string `json:"-"`
}

// Question is one question of an Ask.
type Question struct {
	// ID is the agent's own name for it, if it has one.
	ID, Text string
	Options  []Option
	Multiple bool
}

// Option is an answer that a question offers.
type Option struct{ Label, Description string }

// Labels returns the labels of the options.
func (q Question) Labels() []string {
	labels := make([]string, len(q.Options))
	for i, option := range q.Options {
		labels[i] = option.Label
	}
	return labels
}

// Questions reads QuestionsJSON, which has much the same shape in every agent.
func (a Ask) Questions() (questions []Question) {
	for _, asked := range gjson.Parse(a.QuestionsJSON).Array() {
		question := Question{ID: asked.Get("id").Str, Text: asked.Get("question").Str,
			Multiple: asked.Get("multiSelect").Bool() || asked.Get("multiple").Bool()}
		for _, option := range asked.Get("options").Array() {
			question.Options = append(question.Options, Option{cmp.Or(option.Get("label").Str, option.Str), option.Get("description").Str})
		}
		questions = append(questions, question)
	}
	return questions
}

// WithQuestions returns the request as one that asks these questions, unless the list is empty.
func (a Ask) WithQuestions(list gjson.Result) Ask {
	var texts []string
	for _, text := range list.Get("#.question").Array() {
		texts = append(texts, text.Str)
	}
	if len(texts) > 0 {
		a.Kind, a.QuestionsJSON, a.Text = AskQuestion, list.Raw, strings.Join(texts, "\n")
	}
	return a
}

// Answer is the operator's answer to an Ask: a yes, a no, or one choice for each question.
type Answer struct {
	Approve bool
	// Always also approves later requests like this one. It never changes the agent's mode.
	Always bool
	// Reason goes to the model with a no.
	Reason  string
	Choices []Choice
}

// Choice answers one question with some of its options, or else with the operator's own words.
type Choice struct {
	Labels []string `json:"labels,omitempty"`
	Text   string   `json:"text,omitempty"`
}

// Values returns the labels, or the words.
func (c Choice) Values() []string {
	if c.Text != "" {
		return []string{c.Text}
	}
	return c.Labels
}

func (c Choice) String() string { return strings.Join(c.Values(), ", ") }

// AnswerParts says which parts of an Answer a channel carries, beyond a plain yes or no.
type AnswerParts struct{ Always, Reason, Choices bool }

const processPrefix = "pid-"

// ProcessSession is the id of a process that waits in a dialog before it has a session.
func ProcessSession(pid int) string { return processPrefix + strconv.Itoa(pid) }

// IsProcessSession reports whether an id is from ProcessSession, and so will never have a log.
func IsProcessSession(id string) bool { return strings.HasPrefix(id, processPrefix) }
