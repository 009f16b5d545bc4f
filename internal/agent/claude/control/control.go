// Package control finds running Claude Code sessions, and knows their inbox, screen and command line.
package control

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/tmux"
)

// New returns the controller of Claude Code.
func New(env agent.Env) agent.Controller {
	dir := configDir(env)
	if absolute, err := filepath.Abs(dir); err == nil { // the hooks run in other directories
		dir = absolute
	}
	return agent.Controller{Finder: registry{dir}, Routers: []agent.Router{inbox{dir}, hooks{dir}, daemon{dir}}, Terminal: Terminal(),
		Launcher: launcher, Inheritance: inheritance(), PlanTool: "ExitPlanMode", Quit: registry{dir}.quit, Hooks: hooks{dir}}
}

// setting returns the value that a session's settings give a key. Each file overrides those before it.
func setting(dir, cwd, key string) (value gjson.Result) {
	for _, path := range []string{filepath.Join(dir, "settings.json"),
		filepath.Join(cwd, ".claude", "settings.json"), filepath.Join(cwd, ".claude", "settings.local.json")} {
		settings, _ := os.ReadFile(path)
		if found := gjson.GetBytes(settings, key); found.Exists() {
			value = found
		}
	}
	return value
}

// The input box lies between two lines, of which the upper may hold the session's name. Only a
// short footer follows it. In shell mode its sign is "!", which no rule takes for an input box.
const (
	boxTop = `(?m)^─.*\n❯`
	// A draft that is taller than the box scrolls, and the lines say by how much.
	scrolledTop  = `(?m)^─+ ↑ \d+ more.*\n `
	boxBottom    = `\n─.*(?:\n.*){0,12}\z`
	subagentList = `(?m)^ +● main\n +◯ `
	ownTurn      = `esc to interrupt.*(?:\n.*){0,12}\z`
	// The first option of a plan switches to auto or bypass mode. This one asks before each edit.
	planOption = `(?m)^ +(?:❯ )?\d\. Yes,\s+(?:manually\s+approve\s+edits|and\s+switch\s+to\s+default)`
	// In a session that has a name, a line with it ends the screen below a dialog.
	nameLine  = `(?:\n─+ .* ─+)?\z`
	dialogEnd = `(?:\n(?:[^─\n].*)?)*` + nameLine
	// A list of choices with the cursor on one. It may be a prompt from earlier, so the box must not follow.
	choices = `(?m)^(?: +❯ |❯ \d+\. ).*` + dialogEnd
)

// Terminal describes Claude Code's screen.
func Terminal() *tmux.Profile {
	return &tmux.Profile{
		Rules: []tmux.Rule{
			// The question may wrap in a narrow pane.
			{Name: "permission", View: tmux.ViewPermission, Text: `(?m)^ Do you want(?:.*\n){1,6} (?:❯| ) 1\. Yes$` + dialogEnd},
			{Name: "plan", View: tmux.ViewPermission, Asks: tmux.AsksPlan, Text: planOption + `.*` + dialogEnd},
			{Name: "trust", View: tmux.ViewDialog, Asks: tmux.AsksTrust, Text: `(?m)^ (?:❯| ) (?:\d\. )?Yes, I trust this (?:folder|repository)$` + dialogEnd},
			{Name: "choices", View: tmux.ViewDialog, Text: choices},
			{Name: "dialog footer", View: tmux.ViewDialog, Text: `(?:Esc to cancel|Enter to (?:select|confirm)).*` + nameLine},
			{Name: "interrupt hint", View: tmux.ViewWorking, Text: `esc to interrupt.*\z`},
			{Name: "empty box", View: tmux.ViewReady, Text: boxTop + `.*` + boxBottom, Bright: `(?m)^❯$(?:\n.*){0,13}\z`},
			{Name: "draft", View: tmux.ViewDraft, Text: boxTop + `.*(?:\n(?:  .*)?)*` + boxBottom},
			{Name: "tall draft", View: tmux.ViewDraft, Text: scrolledTop + `.*(?:\n(?:  .*)?)*` + boxBottom},
		},
		// In vim's insert mode, the first Escape only leaves that mode.
		// Escape leaves background subagents running. Their own chord, pressed twice, is used when
		// they are all that is at work.
		Interrupt: append([]tmux.Key{{Name: "Escape", If: `-- INSERT --.*\z`}, {Name: "Escape"}},
			slices.Repeat([]tmux.Key{{Name: "C-x", If: subagentList, Unless: ownTurn}, {Name: "C-k", If: subagentList, Unless: ownTurn}}, 2)...),
		Approve: []tmux.Key{{Option: `^Yes(?:$|, manually approve edits|, and switch to default)`}},
		Deny:    []tmux.Key{{Name: "Escape"}},
		Dialogs: tmux.Dialogs{
			Always: tmux.Key{Option: `^Yes, and (?:don.t ask again|always allow access)`},
			Trust:  `^Yes, I trust this (?:folder|repository)$`, Distrust: `^No, exit$`,
			Refuse: `^No$`, SendBack: `^(?:No, and tell Claude what to do|Tell Claude what to change)`,
			EmptyField: `^(?:Type something|No, and tell Claude what to do|Tell Claude what to change)`,
			Questions:  true, Review: `^Submit answers$`,
			Held: `Send or clear\s+your\s+message\s+to\s+answer(?:.*\n){1,4}─.*\n(?:.*\n)+─.*(?:\n.*){0,12}\z`, Stashed: `stashed\n─.*\n❯.*` + boxBottom,
		},
		// There is room for one stash only.
		Stash:       []tmux.Key{{Name: "C-s", Unless: `stashed\n─`}},
		Erase:       "C-u",
		DialogDelay: time.Second,
		Clear:       "/clear",
	}
}
