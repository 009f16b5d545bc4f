package rig

import "strings"

// Ask is a line of `reins asks`.
type Ask struct {
	Session, Request, Kind, Text, Host string
	Options                            []string
	Questions                          []struct {
		Options  []string
		Multiple bool
	}
}

// AwaitAsk waits until the one thing that any agent waits on is of this kind, and holds the text.
func (l *Lab) AwaitAsk(kind, text string) Ask {
	l.T.Helper()
	var asks []Ask
	l.Until("reins shows a "+kind+" with "+text, func() bool {
		asks = Lines[Ask](l, l.Reins("asks", "--json"))
		return len(asks) == 1 && asks[0].Kind == kind && strings.Contains(asks[0].Text, text)
	})
	return asks[0]
}

// Question is an item of the input of a tool that asks questions, without what only one agent needs.
func Question(name string, labels ...string) map[string]any {
	var options []object
	for _, label := range labels {
		options = append(options, object{"label": label, "description": "About " + label})
	}
	return object{"question": "Which " + name + "?", "header": name, "options": options}
}
