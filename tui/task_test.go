package tui

import "testing"

func TestTheKeysForTheNextStepAreInSight(t *testing.T) {
	o := demoDesk(t, false).open(80, 24)
	o.press("$").see("↓ next field").press("esc")
	o.press("!").see("Asks for permission").press("a").see("? help…approve delivered")
}

func TestTheTimelineNamesAPlanAsOne(t *testing.T) {
	demoDesk(t, false).open(100, 30).choose("token-sessions").see("asks to carry out a plan", "ask    plan: ").seeNo("plan: #")
}
