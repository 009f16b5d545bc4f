package actions

import "reins/internal/event"

func approveVerb() Verb {
	return answerVerb(event.VerbApprove, "Allow what a blocked agent asks for, once")
}
