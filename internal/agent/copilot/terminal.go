package copilot

import "reins/internal/tmux"

// The input box lies between two lines, or between half blocks once Copilot knows the terminal's
// background. Every dialog replaces it. With the side bar open it is indented, and no rule takes it for a box.
const (
	boxTop = `(?m)^(?:─+\n❯|╻▄+\n┃)`
	// The footer is indented. What a shell has printed below means that the process has ended.
	boxEnd   = `\n(?:─+|╹▀+)\n(?: .*\n){0,3}`
	boxRest  = `.*(?:\n(?:[ ┃].*)?)*` + boxEnd
	emptyBox = boxTop + boxEnd
	below    = `.*(?:\n .*){0,3}\z`
	// The footer names the mode only while a prompt would be taken as one: not in shell mode, and not while loading.
	atRest  = ` (?:.* · )?(?:Interactive|Plan|Autopilot)\b` + below
	working = ` .*\besc (?:esc|again|(?:to )?(?:interrupt|cancel|stop))\b` + below

	frameRest = `.*\n(?:│.*\n)*╰─+╯\z`
	option    = `(?m)^│ [❯ ] ?\d\. `
	form      = `(?m)^─+\n Copilot needs information\.\n((?:(?: .*)?\n)+)─+(?:\n.*){0,12}\z`
	// A field shows its own words in place of these, once it has any.
	reasonField = `^(?:No, and tell Copilot|Suggest changes)`
)

func terminal() *tmux.Profile {
	overDraft := tmux.Key{Name: "Escape", If: boxTop + boxRest + working, Unless: emptyBox + working}
	inForm := tmux.Key{Name: "Escape", If: form, Unless: boxTop + boxRest + working} // the first only closes the form
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "trust", View: tmux.ViewDialog, Asks: tmux.AsksTrust, Text: `(?m)^│ Do you trust the files in this folder\?` + frameRest},
			{Name: "plan", View: tmux.ViewPermission, Asks: tmux.AsksPlan, Text: option + `Accept plan and ` + frameRest},
			{Name: "permission", View: tmux.ViewPermission, Text: `(?m)^│ Do you want to .*\n(?:│.*\n){1,4}` + option + `Yes  ` + frameRest},
			{Name: "framed dialog", View: tmux.ViewDialog, Text: `(?m)^╰─+╯\z`},
			{Name: "interrupt hint", View: tmux.ViewWorking, Text: boxTop + boxRest + working},
			{Name: "compacting", View: tmux.ViewWorking, Text: `(?m)^\S Compacting conversation.*\n(?: .*\n){1,2}` + boxTop + boxRest + atRest},
			{Name: "empty box", View: tmux.ViewReady, Text: emptyBox + atRest},
			{Name: "draft", View: tmux.ViewDraft, Text: boxTop + boxRest + atRest},
			{Name: "question", View: tmux.ViewDialog, Asks: tmux.AsksQuestion, Text: form},
			{Name: "picker", View: tmux.ViewDialog, Text: `(?m)^ .*\besc\s+to\s+(?:cancel|close)\z`},
		},
		Blank: tmux.Rule{Text: `\A.*\n(?:(?: {1,2}[^❯ \n].*|   .*)?\n)*.*(?:Copilot v\S+ uses AI|Started a (?:new|fresh) session).*\n` +
			`(?:(?: {1,2}[^❯ \n].*|   .*)?\n)*` + boxTop},
		// Ctrl+C would clear a draft. Escape must be pressed twice, and a busy Copilot can read the two as one.
		Interrupt: []tmux.Key{{Name: "C-c", If: emptyBox + working}, overDraft, overDraft,
			{Name: "Escape", If: `(?m)^╰─+╯\z`}, inForm, inForm, inForm},
		Approve: []tmux.Key{{Option: `^Yes$|^Accept plan and continue in Interactive`}},
		Deny:    []tmux.Key{{Name: "Escape"}},
		Dialogs: tmux.Dialogs{
			// For an edit, the like option allows all edits.
			Always: tmux.Key{Option: "^Yes, and don't ask again for `"},
			// A plain yes lasts for one process, so that every successor would ask again.
			Trust: `^Yes, and remember`, Distrust: `^No`,
			Refuse: reasonField, SendBack: reasonField, EmptyField: reasonField,
			Questions: true, Form: form, Toggle: "Space",
		},
		Erase: "C-u",
	}
}
