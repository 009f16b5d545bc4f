package rig

import (
	"slices"
	"strings"
)

// UI is the terminal UI of reins in a pane of 80 by 24.
type UI struct{ Pane }

// UI opens it.
func (l *Lab) UI() UI {
	l.T.Helper()
	return UI{Pane{l, l.Tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "80", "-y", "24", "-c", l.Dir, "env", "reins")}}
}

// See waits until one screen shows all the texts, and logs it for `go test -v`.
func (u UI) See(texts ...string) {
	u.lab.T.Helper()
	var screen string
	u.lab.Until("the UI shows "+strings.Join(texts, " and "), func() bool {
		screen = u.Screen()
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
	u.lab.T.Log("\n" + screen)
}

// Press presses a key, and waits to see the texts.
func (u UI) Press(key string, texts ...string) {
	u.lab.T.Helper()
	u.Keys(key)
	u.See(texts...)
}

// Comment writes a remark on the last line of the open review, which is at the place, and sends it.
func (u UI) Comment(place, remark string) {
	u.lab.T.Helper()
	u.Keys("G")
	u.Press("c", "Comment on "+place)
	u.Say(remark)
	u.See("1 comment to send")
	u.Press("S", "Steer ·", place+": "+remark)
	u.Keys("Enter")
}
