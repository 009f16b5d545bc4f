package actions

import "reins/internal/event"

func denyVerb() Verb {
	return answeringVerb(event.VerbDeny, "Refuse what a blocked agent asks for",
		Flag{Name: "reason", Help: "tell the agent why, in this `TEXT`, and let it go on; - reads it from stdin", Field: func(r *Request) *string { return &r.Text }})
}
