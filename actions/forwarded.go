package actions

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"reins/internal/agent"
	"reins/internal/event"
)

// Forwarded is a request as it crosses to another machine. It has no process, no pane and no file's name.
type Forwarded struct {
	// ID is random. The owner journals each one once.
	ID      string      `json:"id"`
	Verb    event.Verb  `json:"verb"`
	Agent   event.Agent `json:"agent"`
	Session string      `json:"session"`
	// Withdrawn says that the sender has cancelled it.
	Withdrawn bool `json:"withdrawn,omitempty"`

	Text        string         `json:"text,omitempty"`
	Timing      Timing         `json:"timing,omitempty"`
	Ask         string         `json:"ask,omitempty"`
	Always      bool           `json:"always,omitempty"`
	Choices     []agent.Choice `json:"choices,omitempty"`
	Answers     []string       `json:"answers,omitempty"`
	OwnWords    bool           `json:"own_words,omitempty"`
	HandoffText string         `json:"handoff_text,omitempty"`
	Source      HandoffSource  `json:"source,omitempty"`
	To          string         `json:"to,omitempty"`
	Shown       string         `json:"shown,omitempty"`
	InPlace     bool           `json:"in_place,omitempty"`
	DropFlags   bool           `json:"drop_flags,omitempty"`
	Start       ForwardedStart `json:"start,omitzero"`
}

// ForwardedStart is what only a start has. The owner has the last word on its directory: see startDir.
type ForwardedStart struct {
	// Dir is absolute, or begins with ~. InHome is the same place as seen from the sender's home folder, if it is in that.
	Dir      string            `json:"dir"`
	InHome   string            `json:"in_home,omitempty"`
	Flags    []string          `json:"flags,omitempty"`
	Worktree bool              `json:"worktree,omitempty"`
	Branch   string            `json:"branch,omitempty"`
	Guard    map[string]string `json:"guard,omitempty"`
}

func forwardedOf(r Request) Forwarded {
	return Forwarded{Verb: r.Verb, Agent: r.Session.Agent, Session: r.Session.ID, Text: r.Text, Timing: r.Timing, Ask: r.Ask, Always: r.Always,
		Choices: r.Choices, Answers: r.Answers, OwnWords: r.OwnWords, HandoffText: r.HandoffText, Source: r.Source, To: r.To, Shown: r.Shown, InPlace: r.InPlace, DropFlags: r.DropFlags}
}

func (f Forwarded) key() event.SessionKey { return event.SessionKey{Agent: f.Agent, ID: f.Session} }

func (f Forwarded) request() Request {
	return Request{Session: f.key(), Verb: f.Verb, Text: f.Text, Timing: f.Timing, Ask: f.Ask, Always: f.Always, Choices: f.Choices,
		Answers: f.Answers, OwnWords: f.OwnWords, HandoffText: f.HandoffText, Source: f.Source, To: f.To, Shown: f.Shown, InPlace: f.InPlace, DropFlags: f.DropFlags}
}

// Validate refuses a message that no reins would send. One that passes can be journalled, if only as refused.
func (f Forwarded) Validate() error {
	const longestName = 500
	if matched, _ := regexp.MatchString(`^[A-Z2-7]{26,64}$`, f.ID); !matched {
		return errors.New("it has no id")
	}
	for _, name := range []string{string(f.Verb), f.Session} {
		if name == "" || len(name) > longestName || strings.ContainsRune(name, 0) {
			return errors.New("it lacks its verb or its session")
		}
	}
	if len(f.Agent) > longestName || len(f.Text) > MaxText || len(f.HandoffText) > MaxText {
		return errors.New("its text is too long")
	}
	return nil
}

// validateOptions refuses what the flags of the verb's command could not have asked for.
func (f Forwarded) validateOptions() error {
	words := slices.Concat(f.Answers, f.Start.Flags, []string{f.HandoffText, f.Start.Dir, f.Start.InHome, f.Start.Branch})
	for _, choice := range f.Choices {
		words = append(append(words, choice.Text), choice.Labels...)
	}
	switch {
	case FindVerb(f.Verb).Name == "":
		return fmt.Errorf("%w: that machine's reins has no action %q", ErrInvalid, f.Verb)
	case slices.ContainsFunc(words, func(word string) bool { return !utf8.ValidString(word) || strings.ContainsRune(word, 0) }):
		return fmt.Errorf("%w: it holds something that is not UTF-8 text", ErrInvalid)
	case !slices.Contains([]HandoffSource{FromAgent, FromAgentOrLog, FromLog}, f.Source):
		return fmt.Errorf("%w: there is no source of a handoff %q", ErrInvalid, f.Source)
	}
	// A path can stand alone, after a short option, or inside a list or a setting.
	if i := slices.IndexFunc(f.Start.Flags, regexp.MustCompile(`(^|^-\w+|[^\w./-])[/~]|\.\.`).MatchString); i >= 0 {
		return fmt.Errorf("%w: from another machine, an agent's flag cannot name a path outside its directory, as %q does", ErrInvalid, f.Start.Flags[i])
	}
	return nil
}

// Checked is the owner's word on a request that it has not been sent yet.
type Checked struct {
	Plan Plan `json:"plan"`
	// Ask is the request that an answer would be bound to, and Text what the journal would say of the action.
	Ask  string `json:"ask,omitempty"`
	Text string `json:"text,omitempty"`
	// Agent is the one that a start would launch.
	Agent event.Agent `json:"agent,omitempty"`
}
