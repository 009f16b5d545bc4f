package wire

import (
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
)

// Ask is a line of `reins asks`.
type Ask struct {
	Session string        `json:"session"`
	Agent   event.Agent   `json:"agent"`
	Host    *event.Host   `json:"host"`
	Title   string        `json:"title"`
	Cwd     string        `json:"cwd"`
	Request string        `json:"request"`
	Kind    agent.AskKind `json:"kind"`
	Tool    *string       `json:"tool"`
	Text    string        `json:"text"`
	Since   time.Time     `json:"since"`
	// Options are the labels on the screen of a request that takes a yes or no.
	Options   []string   `json:"options"`
	Questions []Question `json:"questions"`
}

// Question is one question of an Ask. It has a description for each option.
type Question struct {
	Text         string   `json:"text"`
	Options      []string `json:"options"`
	Descriptions []string `json:"descriptions"`
	Multiple     bool     `json:"multiple"`
}

// NewAsk converts what a session has waited on since then.
func NewAsk(s event.Session, ask agent.Ask, since time.Time, here event.Host) Ask {
	line := Ask{Session: s.Key.ID, Agent: s.Key.Agent, Host: OrNull(s.Host.Or(here)), Title: s.Title, Cwd: s.Cwd,
		Request: ask.ID, Kind: ask.Kind, Tool: OrNull(ask.Tool),
		Text: ask.Text, Since: since.UTC(), Options: strings.FieldsFunc(ask.Options, func(r rune) bool { return r == '\n' }), Questions: []Question{}}
	for _, asked := range ask.Questions() {
		question := Question{Text: asked.Text, Options: asked.Labels(), Descriptions: []string{}, Multiple: asked.Multiple}
		for _, option := range asked.Options {
			question.Descriptions = append(question.Descriptions, option.Description)
		}
		line.Questions = append(line.Questions, question)
	}
	return line
}
