package actions

import "reins/internal/event"

func approveVerb() Verb {
	return answeringVerb(event.VerbApprove, "Allow what a blocked agent asks for: a tool, a plan or a folder",
		Flag{Name: "always", Help: "also allow requests like it from now on; this never changes the agent's mode", Set: func(r *Request) { r.Always = true }})
}
