package qwen

import "reins/internal/tmux"

// The input box lies between two lines, of which the upper may hold the session's name. Its sign is "*"
// in YOLO mode, and "!" in shell mode, which no rule takes for an input box. Every dialog replaces it.
const (
	boxTop = `(?m)^─.*\n[>*] `
	// The footer is indented. What a shell has printed below means that the process has ended.
	boxRest  = `.*(?:\n(?:  .*)?)*\n─+(?:\n(?:  .*)?){0,30}\z`
	emptyBox = boxTop + `  Type your message` + boxRest
	// A suggested prompt is told from a draft by its colour, which begins after the cursor.
	suggestion = `[>*] \x1b\[39m\x1b\[(?:48;[\d;]+|7|4)m[^\x1b](?:\x1b\[(?:0|24|27|49)m)?\x1b\[38;.*(?:\n.*){0,2}\n(?:\x1b\[[\d;]*m)*─.*(?:\n[^─\n]*)*\z`
	spinner    = `esc to\s+cancel\)\n`
	// A dialog is indented, and a scroll bar may run down its right edge.
	dialogEnd = `.*(?:\n(?: .*)?)*\z`
	option    = `(?m)^ +(?:› )?\d\. `
)

func terminal() *tmux.Profile {
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "trust", View: tmux.ViewDialog, Asks: tmux.AsksTrust, Text: `(?m)^ *│ [› ] 1\. Trust folder ` + dialogEnd},
			{Name: "question", View: tmux.ViewDialog, Asks: tmux.AsksQuestion, Text: `(?m)^ +❯ (?:\[.\] )?\d\. (?:.*\n)+ +↑/↓: Navigate \|` + dialogEnd},
			{Name: "plan", View: tmux.ViewPermission, Asks: tmux.AsksPlan, Text: option + `Yes, and manually approve edits` + dialogEnd},
			{Name: "permission", View: tmux.ViewPermission, Text: option + `Yes, allow once` + dialogEnd},
			{Name: "waiting", View: tmux.ViewDialog, Text: `Waiting for user confirmation\.\.\.\z`},
			{Name: "framed dialog", View: tmux.ViewDialog, Text: `(?m)^ *╰─+╯\z`},
			{Name: "cancel hint", View: tmux.ViewWorking, Text: spinner + `(?:(?: .*)?\n){0,12}` + boxTop + boxRest},
			{Name: "steer hint", View: tmux.ViewWorking, Text: `(?m)^─+\n(?:  .*\n){0,3}  Enter to steer` + dialogEnd},
			{Name: "loading", View: tmux.ViewUnknown, Text: `(?m)^ +(?:[⠀-⣿] )?Initializing\.\.\.(?:\n.*){0,8}\z`},
			{Name: "empty box", View: tmux.ViewReady, Text: emptyBox},
			{Name: "suggestion", View: tmux.ViewReady, Text: boxTop + `[^\x{200b}\n]*$` + boxRest, Styled: suggestion},
			{Name: "draft", View: tmux.ViewDraft, Text: boxTop + boxRest},
		},
		// Over a draft, Escape only offers to clear it.
		Interrupt: []tmux.Key{{Name: "Escape", If: emptyBox}, {Name: "Escape", Unless: boxTop + boxRest}},
		// Messages that the operator has queued stand between the spinner and the box. They come back too, and must stay.
		ClearRestored: tmux.Key{Name: "C-c", If: spinner + emptyBox},
		Approve:       []tmux.Key{{Option: `^Yes, (?:allow once|and manually approve edits)$`}},
		Deny:          []tmux.Key{{Name: "Escape"}},
		Dialogs: tmux.Dialogs{
			// For an edit, "Yes, allow always" switches to accepting all edits.
			Always: tmux.Key{Option: `^Always allow .*in this project$`},
			Trust:  `^Trust folder `, Distrust: `^Don't trust`,
			Questions: true, Review: `^Submit answers$`, EmptyField: `^(?:> )?Type something`, Toggle: "Space",
		},
		Erase: "C-u",
	}
}
