package rig

import (
	"slices"
	"strings"
	"sync"
)

// Reply is one scripted answer of the model.
type Reply struct {
	Text string
	// Reasoning comes before the text. Only OpenAI's older API sends it.
	Reasoning string
	// Tool, with its Input, is called after the text.
	Tool  string
	Input map[string]any
	// Script is JavaScript for Codex's code mode to run.
	Script string
	// Usage replaces the made-up token counts, by their names in the API, such as "input_tokens".
	Usage map[string]int
	// Hold, if set, keeps the answer back until it is closed.
	Hold <-chan struct{}
	// Status, if set, answers with this HTTP error, with ErrorType and Headers.
	Status    int
	ErrorType string
	Headers   map[string]string
}

// Bash is a reply that runs a command.
func Bash(command string) Reply {
	return Reply{Tool: "Bash", Input: map[string]any{"command": command}}
}

// Request is one call of an agent's loop to the model. Calls for titles and the like are left out.
type Request struct {
	Session  string
	Subagent bool
	Model    string
	// System is the system prompt.
	System string
	// Text is all in the conversation that is not the model's own: prompts, tool results and reminders.
	Text string
	// Latest is the part of Text that follows the model's last message.
	Latest string
}

// Model is a mock of the model APIs of Anthropic, OpenAI and Google. It says "Done." unless a script applies.
type Model struct {
	URL string

	lab      *Lab
	mu       sync.Mutex
	calls    int
	scripts  map[string]func(Request) Reply
	requests []Request
}

// On scripts the replies to a trigger, one for each request. Of several triggers, the one that
// occurs last in Request.Text applies. Write them in capitals: the agent adds text of its own.
func (m *Model) On(trigger string, replies ...Reply) {
	m.OnFunc(trigger, func(Request) Reply {
		if len(replies) == 0 {
			return Reply{Text: "Done."}
		}
		next := replies[0]
		replies = replies[1:]
		return next
	})
}

// OnFunc is On with replies that depend on the request. The function must not call the model.
func (m *Model) OnFunc(trigger string, reply func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[trigger] = reply
}

// Requests returns the requests so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Await waits for the first request that holds the text.
func (m *Model) Await(text string) Request {
	m.lab.T.Helper()
	first := -1
	m.lab.Until("the model gets "+text, func() bool {
		first = slices.IndexFunc(m.Requests(), func(r Request) bool { return strings.Contains(r.Text, text) })
		return first >= 0
	})
	return m.Requests()[first]
}

// Count returns how often the text occurs in the request that holds it most often.
func (m *Model) Count(text string) int {
	most := 0
	for _, request := range m.Requests() {
		most = max(most, strings.Count(request.Text, text))
	}
	return most
}

func (m *Model) answer(request Request) Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	script, latest := func(Request) Reply { return Reply{Text: "Done."} }, -1
	for trigger, reply := range m.scripts {
		if at := strings.LastIndex(request.Text, trigger); at > latest {
			script, latest = reply, at
		}
	}
	return script(request)
}
