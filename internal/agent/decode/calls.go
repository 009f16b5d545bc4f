package decode

import (
	"slices"
	"strings"

	"reins/internal/event"
)

// Calls pairs results with their calls where a model may use one call id again. It is part of a
// decoder's state.
type Calls []openCall

type openCall struct {
	ID  string `json:"id"`
	Key string `json:"key"`
}

// Open remembers a call's key. The oldest calls that never got a result are forgotten.
func (c *Calls) Open(id, key string) {
	const most = 128
	*c = AppendRecent(*c, most, openCall{strings.Clone(id), key})
}

// Close returns the key of the latest open call with this id, or "".
func (c *Calls) Close(id string) string {
	for i, call := range slices.Backward(*c) {
		if call.ID == id {
			*c = slices.Delete(*c, i, i+1)
			return call.Key
		}
	}
	return ""
}

// Pair gives an event its identity, and a result its call.
func (c *Calls) Pair(e *event.Event, identity event.Identity) {
	switch e.Kind {
	case event.KindToolCall:
		c.Open(e.Key, identity.Key)
	case event.KindToolResult:
		e.Call = c.Close(e.Call)
	}
	e.Identity = identity
}
