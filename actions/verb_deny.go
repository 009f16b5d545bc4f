package actions

import "reins/internal/event"

func denyVerb() Verb { return answerVerb(event.VerbDeny, "Refuse what a blocked agent asks for") }
