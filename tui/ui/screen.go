// Package ui is what the screens of the terminal UI are made of: the Screen interface, key records,
// messages, loading, and the list, pager, form and dialogs that they share.
//
// A screen's methods run on the UI's goroutine and do no I/O. They ask for it with Load.
package ui

import (
	"math"

	tea "github.com/charmbracelet/bubbletea"

	"reins/tui/look"
)

// Feature is what a screen's package adds to the UI. Its keys open the screen, and work it.
type Feature struct {
	Keys []Key
	// Handle, if set, is given every message, whether or not the screen is open.
	Handle func(Message)
	// Unsent, if set, names what the operator has written there and would lose by quitting.
	Unsent func() []string
}

// Screen is anything that the shell draws in a box. It may also be any of the interfaces below.
type Screen interface {
	Kind() Kind
	// Arrange fits the screen to its area after each message, so that View changes nothing.
	Arrange(area look.Rect)
	View(area look.Rect) look.Box
}

// Kind says where a screen is drawn, and which of the shared keys it has. Kinds combine as a set.
type Kind uint

const (
	// Welcome stands in for the panes while there is no session.
	Welcome Kind = 1 << iota
	// Pane is the list of sessions, the timeline, or the event beside it.
	Pane
	// Page covers the panes.
	Page
	// TypingPage is a page on which letters are text, not keys.
	TypingPage
	// TypingDialog is a box over all else, in which letters are text.
	TypingDialog
	// ChoiceDialog is a box over all else, in which letters are choices.
	ChoiceDialog
	// Steerable is added to a page from which the open session can be steered.
	Steerable
)

// Sets of kinds.
const (
	Browsing = Pane | Page
	Typing   = TypingPage | TypingDialog
	Dialog   = TypingDialog | ChoiceDialog
	Anywhere = ^Kind(0)
)

// Is reports whether a screen is of any of the kinds.
func Is(s Screen, kinds Kind) bool { return s.Kind()&kinds != 0 }

// WideScreen is the width from which there is room for two columns.
const WideScreen = 120

// Farthest is a move to the end of anything, and -Farthest to its start.
const Farthest = math.MaxInt32

// Mover has a cursor, or scrolls. It gets the keys for moving, and the wheel.
type Mover interface {
	Move(by int)
	PageSize() int
}

// Opener is a page whose selected item leads to the timeline. Enter calls Open.
type Opener interface {
	Open()
	Empty() bool
}

// Clicker selects what is at a cell of its area. If that was selected already, the shell presses enter.
type Clicker interface {
	Click(x, y int) (wasSelected bool)
}

// Typist takes the keys that are not bound.
type Typist interface{ Type(key tea.KeyMsg) }

// Handler is given every message while it is open.
type Handler interface{ Handle(Message) }

// Closer is told that it was closed, so that it can cancel its loads or keep a draft.
type Closer interface{ Closed() }

// NoticeBoard lists what agents need or have finished, so the footer need not announce it.
type NoticeBoard interface{ ShowsNotices() }

// Docked is a dialog that stands at the bottom instead of in the middle.
type Docked interface{ Height() int }

// Legend has signs that the help explains, above the keys.
type Legend interface{ Signs() []Sign }

// Sign is a short mark on a screen, and what it means.
type Sign struct{ Mark, Meaning string }
