package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
	"reins/tui/ui"
	"reins/tui/uitest"
)

func TestLiveAgents(t *testing.T) {
	d := demoDesk(t, false)
	o := d.open(100, 30).see("need you", "╭ billing-migration…● working", "todo …▸").press("tab").see("▲ slow-orders-query…blocked")
	if o.lineOf("slow-orders-query") > o.lineOf("● billing-migration") {
		t.Errorf("the blocked agent is not first:\n%s", o.screen())
	}
	o.see("slow-orders-query ▸ Add the index", "├ · Review")
	o.press("j").at("└ · before reset: billing…+1").press(" ").see("└ · Find every writer").press("k")

	o.press("enter", "f", "t", "ctrl+u", "TodoWrite", "enter", "enter").see("╭ TodoWrite", "│ ✓ ", "│ ▸ ").press("esc", "esc", "tab")

	// Into a subagent and back.
	o.press("enter", "f", "u").see("spawn  Find every writer").press("l").see("╭ ↳ Find every writer").at("task   List all code")
	o.press("esc").see("╭ billing-migration")

	// The todo list stands under the latest event, until a row is selected.
	o.resize(150, 32)
	o.see("│ ✓ Post ", "│ ▸ ").press("g").seeNo("│ ▸ ").press("G").resize(100, 30)

	// Seeing what is asked comes before approving it.
	o.choose("slow-orders-query").press("tab", "a").see("╭ Needs you", "Asks for permission", "psql staging -f").press("enter")
	o.see("asks for permission", "psql staging -f migrations/0042_orders.sql", "a approve  d deny").press("a").see("approve: …✓ delivered", "2 ms")
	o.wantSent("\a\x1b]9;reins: slow-orders-query")

	o.choose("billing-migration").press("i").see("you    interrupt…✓ delivered", "○ idle")
	o.press("i").see("✗ Not done").press("enter")

	o.choose("upgrade-gradle").see("✗ crashed", "u resume").press("r").see("l  reset with a handoff built").seeNo("ask the agent")
	o.press("l").see("── reset · fresh context").press("u").see("✗ Not done").press("esc")
	o.press("T").see("not running in a tmux pane")
}

func TestComposerResetAndRestart(t *testing.T) {
	d := demoDesk(t, false)
	d.env["EDITOR"] = `sh -c 'printf ", edited" >>"$0"'`
	o := d.open(100, 30).choose("翻译用户手册")

	o.press("s").see("[next step]", "as a message from you (channel: demo)").press("first line", "ctrl+j", "second line", "tab").see("[now]").press("tab").see("[after the turn]")
	o.press("esc").seeNo("second line").press("s").see("first line", "second line").press("ctrl+g").see("second line, edited")
	o.press("enter").see("you    first line…✓ delivered", "Understood")
	if strings.Count(o.screen(), "you    first line") != 1 {
		t.Errorf("the steer and its proof are both shown:\n%s", o.screen())
	}
	o.press("P").at("first line…✓ delivered").press("P").at("把 guide").press("p").at("first line").press("G")
	o.press("s", "up").see("│ second line, edited").press("down").seeNo("│ second line").press("esc")

	o.press("r").see("Reset 翻译").press("enter").see("Reset 翻译").press("n").seeNo("Reset 翻译")
	o.press("r", "y").see("you    reset…✓ delivered", "── reset · fresh context", "I have read the handoff").seeNo("[reins")

	o.press("RBe brief. ") // typed before the dialog opens
	o.see("Restart with this prompt", "把 guide/install.md", "- first line").press("enter").see("Restart 翻译")
	o.press("e").see("Be brief. 把").press("enter", "y").see("── restarted · fresh context", "you    Be brief. 把")
}

func TestNeedsYouAnswersEachAndThenShowsFinishedTurns(t *testing.T) {
	o := demoDesk(t, false).open(80, 24).see("need you").press("!").see("╭ Needs you", "psql staging -f", "a approve")
	o.press("a").see("Which database should the ledger use?", "no server to run")
	o.press("2").see("carry out this plan", "space more").press(" ").see("with the flag on and off")
	o.press("a").seeNo("carry out this plan")
	o.press("G").see("finished").until("no agent is blocked", func(m *model) bool {
		for _, s := range m.env.Catalog.Active {
			if s.Status.State == event.StateBlocked {
				return false
			}
		}
		return true
	})
	o.press("esc").choose("refund-ledger").see("answer…✓ delivered", "the database that you chose")
}

func TestDenyCancelAndGuard(t *testing.T) {
	d := demoDesk(t, false)
	o := d.open(100, 30).press("!").see("Asks for permission").press("enter").see("╭ slow-orders-query")
	o.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("a"), Paste: true}) // pasted text is not a key
	o.press("s", "Later", "tab", "tab", "enter").see("you    Later…queued", "X cancel").press("X").see("Later…cancelled")
	o.see("▲ blocked").press("d").see("deny: …✓ delivered").seeNo("asks for permission")

	o.press("$").at("budget…off (default)").press("lots", "enter").see("✗ ").press("ctrl+u", "25", "down", "down", "down", "down", "tab").at("on-limit…notify")
	o.press("enter").see("$0.… of $25").press("$").at("budget…25")
}

func TestReadOnlyLeavesActionsUnbound(t *testing.T) {
	d := demoDesk(t, true)
	o := d.open(100, 30).press("!").see("Asks for permission").seeNo("a approve").press("enter").see("read-only", "asks for permission").seeNo("a approve", "s steer")
	before := o.entries(d)
	for _, key := range strings.Fields("a d s i r R u F $") {
		o.press(key).until("nothing opens", func(m *model) bool { return m.Focused() == ui.Screen(m.timeline) })
	}
	o.press("i").see("read-only, so i is off")
	if o.press("?").see("go to the agent's tmux pane").seeNo("interrupt"); o.entries(d) != before {
		t.Error("an action was journalled")
	}
}

func (o *operator) entries(d *desk) int {
	entries, err := d.app.Store.Journal.List(o.Context(), store.EntryFilter{})
	archivetest.Must(o, err)
	count := 0
	for _, e := range entries {
		if e.Verb != event.VerbNotice {
			count++
		}
	}
	return count
}

func TestARefusedSteerKeepsItsText(t *testing.T) {
	d := newDesk(t)
	d.story()
	d.open(80, 24).press("s", "Anyone there?", "enter").see("✗ the session has exited", "reins resume", "Anyone there?")
}

func TestQuittingAsksBeforeItLosesWhatWasWritten(t *testing.T) {
	o := demoDesk(t, false).open(80, 24).choose("翻译用户手册")
	o.press("s").see("[next step]").press("half a thought", "esc", "q").see("Quit?", "a steer for 翻译用户手册")
	o.press("esc", "s").see("half a thought").press("esc", "q").see("Quit?")
	o.program.Send(uitest.Key("y")) // press would wait for a screen that is gone
	<-o.ended
}
