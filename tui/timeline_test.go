package tui

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
)

func bash(log *loggen.Session, command, output string, failed bool) []byte {
	return log.Tool("Bash", map[string]string{"command": command}, output, failed)
}

// story writes two turns around a compaction, a day apart, in the desk's directory.
func (d *desk) story() *loggen.Session {
	log := archivetest.NewLog(0)
	d.write(log, log.Prompt("Port the billing code"),
		log.Tool("Edit", map[string]string{"file_path": log.Cwd + "/charge.go", "old_string": "keep\nretry(all)", "new_string": "keep\nretry(charge)"}, "ok", false),
		bash(log, "go test ./billing", "Exit code 1\nFAIL TestCharge", true),
		log.Tool("Write", map[string]string{"file_path": log.Cwd + "/CLAUDE.md", "content": "The tests are flaky.\n"}, "ok", false),
		log.Reply("## Plan\n\n- move the **retry**\n- keep `charge()`"),
		log.Compaction("We are porting billing."))
	log.Now = log.Now.Add(24 * time.Hour)
	d.write(log, log.Prompt("Use the idempotency key"), bash(log, "cd /a/long/way && go vet ./...", "Exit code 2\nvet broke", true),
		bash(log, `git commit -m "Port billing"`, "[main 1a2b3c4] Port billing\n 1 file changed", false), log.Reply("All done."))
	return log
}

func (d *desk) numbered(log *loggen.Session, from, to int) {
	var lines []byte
	for i := from; i <= to; i++ {
		lines = append(lines, bash(log, fmt.Sprintf("step-%03d", i), "ok", false)...)
	}
	d.write(log, lines)
}

func TestTimelineShowsACallAndItsResultAsOneRow(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24)
	o.see("╭ Port the billing code · claude", "context …%…$0.", "edit   charge.go…+1 −1", "bash   go test ./billing…✗ exit 1 …s", "└ FAIL TestCharge",
		"agent  Plan", "• move the retry", "bash   git commit…s ✓", "── Mon 2 Mar", "following")
	o.seeNo("**", "/a/long/way", "1 file changed")
	o.press("x").see("│ [main 1a2b3c4] Port billing", "expanded").press("g").see("│ - retry(all)", "│ + retry(charge)")
	o.press("x", "z").see("Port the billing code…✗1   3 calls", "Use the idempotency key…✗1   2 calls").seeNo("go test")
	o.press("G", "k", "z").at("compacted")
}

func TestTimelineFollowsUntilScrolled(t *testing.T) {
	d := newDesk(t)
	log := archivetest.NewLog(0)
	d.numbered(log, 1, 200)
	o := d.open(80, 24).see("step-200")
	d.numbered(log, 201, 201)
	o.see("step-201").press("k").at("step-200")
	d.numbered(log, 202, 230)
	o.see("paused · 58 new").at("step-200").seeNo("step-230")
	o.press("G").see("step-230", "following")

	o.press("g").at("step-001")
	o.press(strings.Repeat("j", 149)).at("step-150") // typed faster than windows load
	o.press("pgup").seeNo("▌…step-150").press("pgdown", "t", "#199", "enter").at("step-100")
	o.until("only a window is held", func(m *model) bool { return len(m.timeline.Rows()) < 150 })
}

func TestTimelineJumps(t *testing.T) {
	d := newDesk(t)
	log := d.story()
	o := d.open(80, 24)
	o.press("e").at("go vet").press("E").at("go test").press("E").see("no earlier errors").at("go test")
	o.press("e").at("go vet").press("P").at("Use the idem").press("[").at("Port the billing").press("c").at("compacted")
	o.press("p").at("Use the idem").press("C").at("compacted")
	o.press("g", "t", log.Now.Add(-time.Hour).Format(time.RFC3339), "enter").at("Use the idem")
	o.press("t", "noonish", "enter").see(`"noonish" is not a time`)
}

func TestTimelineFilters(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24)
	o.press("f", "e").see("go test", "go vet", "errors ·").seeNo("git commit", "charge.go")
	o.press("f", "c").see("All done.", "you    Port").seeNo("go vet")
	o.press("f", "d").see("charge.go", "CLAUDE.md").seeNo("All done.")
	o.press("f", "t", "ctrl+u", "bash", "enter").see("git commit", "go test").seeNo("charge.go")
	o.press("f", "t", "ctrl+u", "limit", "enter").see("Nothing here passes the filter")
	o.press("esc").see("charge.go", "All done.")
}

func TestEventInFull(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24)
	o.press("g", "j", "enter").see("╭ Edit · #2", "- retry(all)", "+ retry(charge)")
	if red := o.styled(); !strings.Contains(red, "38;5;203m- retry(all)") {
		t.Errorf("the removed line is not red: %q", red)
	}
	o.press("]").see("$ go test ./billing", "── failed", "FAIL TestCharge")
	o.press("y").wantSent(ansi.SetSystemClipboard("command: go test ./billing\n\nExit code 1\nFAIL TestCharge"))
	o.press("J").see(`"type": "assistant"`).press("/", "is_error", "enter").see(`"is_error": true`, "match 1 of 1")
	o.press("J").see("── failed").press("esc").at("go test")
}

func TestContextWindow(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24).see("┊edit", "compacted…8 earlier events out of view").seeNo("┊bash…go vet")
	o.press("c", "enter").see("What the model kept…│ What it replaced · 8 events", "We are porting billing.…│ you    Port the billing")
	o.press("esc", "g", "v").at("compacted")
	o.press("g").see("#1 ┊ out of context").press("F").see("Steer ·", "I said:", "> Port the billing code")
}

func TestRewoundEventsAreMarked(t *testing.T) {
	d := newDesk(t)
	log := archivetest.NewLog(0)
	d.write(log, log.Prompt("Begin"), log.Reply("Begun."))
	rewound := *log
	d.write(log, log.Prompt("Drop the table"), log.Reply("Dropped."))
	rewound.Now = log.Now
	d.write(log, rewound.Prompt("Keep the table"))
	d.open(80, 24).see("↶you    Drop the table", "↶agent  Dropped.", " you    Keep the table").press("k").see("↶ rewound")
}

func TestAChainReadsAsOneHistoryAndTheViewFollowsIt(t *testing.T) {
	d := newDesk(t)
	first := d.story()
	o := d.open(80, 24).press("k")
	next := archivetest.NewLog(12)
	archivetest.Must(t, d.app.Store.Sessions.Link(t.Context(), archivetest.Key(next), first.ID, event.RelationContinuation))
	d.write(next, next.Prompt("After the clear"), next.Reply("Fresh."))
	o.see("╭ After the clear").press("G").see("┊agent  All done.", "── continued · fresh context", "agent  Fresh.")
	o.press("e").at("go vet").press("tab").see("After the clear…+1").press(" ").see("└ · before continuation: Port")
}

func TestSinceILeft(t *testing.T) {
	d := newDesk(t)
	log := d.story()
	o := d.open(80, 24).see("All done.").seeNo("new since you left")
	o.close()
	d.write(log, log.Prompt("Now the refunds"), bash(log, "go test ./refund", "ok  \trefund\t0.1s", false))
	o = d.open(80, 24).see("new since you left").press("'").at("Now the refunds")
	o.press("w").see("[since you left]", "3 events", "Now the refunds", "go test ./refund").seeNo("charge.go")
	o.resize(80, 30)
	o.press("tab").see("[whole session]", "charge.go", "1a2b3c4").click("charge.go").press("enter").at("edit   charge.go")
	o.press("esc").see("[whole session]").press("y").see("copied")

	o.press("esc", "G")
	o.send(tea.BlurMsg{})
	d.write(log, log.Reply("While you looked away."))
	if o.see("While you looked away."); o.lineOf("new since you left") != o.lineOf("While you looked away.")-1 {
		t.Errorf("the marker did not move to where the window lost the focus:\n%s", o.screen())
	}
}

func TestNotesAndBookmarks(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24)
	o.press("e", "n", "vet is wrong here", "enter").see("✎ note vet is wrong here")
	o.press("g", "b").see("★ mark").press("}", "}").at("vet is wrong").press("{").at("★ mark")
	o.resize(80, 30)
	o.press("/", "wrong", "enter").at("go vet").press("esc", "esc", "w").see("vet is wrong here")
	o.press("esc", "g", "b").seeNo("★ mark").press("}", "X").seeNo("vet is wrong")
}

func TestMemory(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24).press("m").at("instructions CLAUDE.md…+1 −0").see("+ The tests are flaky.")
	o.press("s").see("About what you wrote to CLAUDE.md", "> The tests are flaky.", "Correct that file:")
	o.press("esc", " ").see("╭ CLAUDE.md").press("esc", "enter").at("write  CLAUDE.md")
}

func TestMemoryShowsEarlierWritesUnderTheSelectedOne(t *testing.T) {
	d := newDesk(t)
	log := d.story()
	d.write(log, log.Tool("Write", map[string]string{"file_path": log.Cwd + "/CLAUDE.md", "content": strings.Repeat("A rule.\n", 12)}, "ok", false))
	o := d.open(80, 30).press("m").see("+ A rule.", "── CLAUDE.md · 1 Mar", "+ The tests are flaky.", "+12 −1 ", "+1  −0 ")
	o.press("j").seeNo("A rule.")
}

func TestChart(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24).press("o").see("Over time", "context", "cost", "errors", "compact…◇", "[hour]")
	o.press("tab").see("[day]", "2 of 2", "Mon 2 Mar…errors 1").press("h").see("Sun 1 Mar…errors 1  compact 1")
	o.press("l", "enter").at("Use the idempotency key").press("esc").see("Over time")
	o.press("tab").see("[15m]", "Mon 2 Mar 12:00")
}

func TestChartOfAFewHoursFillsTheWidth(t *testing.T) {
	d := newDesk(t)
	log := archivetest.NewLog(0)
	start := time.Date(2026, time.March, 2, 3, 0, 0, 0, time.Local)
	for i := range 40 {
		log.Now = start.Add(time.Duration(i) * 15 * time.Minute)
		d.write(log, bash(log, fmt.Sprintf("step-%03d", i), "ok", false))
	}
	o := d.open(80, 24).press("o").see("[15m]", "40 of 40", "Mon 2 Mar 12:45")
	for _, width := range []int{53, 80, 92, 144, 250} {
		o.resize(width, 24)
		if axis := strings.Split(o.screen(), "\n")[o.lineOf("└")]; !strings.Contains(axis, "▲") || !strings.HasSuffix(strings.ReplaceAll(axis, "▲", "─"), "─ │") {
			t.Errorf("in %d columns the axis is %q", width, axis)
		}
	}
	o.send(tea.MouseMsg{X: 11 + 237/2, Y: 5, Button: tea.MouseButtonLeft})
	o.see("21 of 40", "Mon 2 Mar 08:00").press("enter").at("step-020")
}

func TestTheReportSharesTheScreenAmongItsSections(t *testing.T) {
	d := newDesk(t)
	log := d.story()
	for i := range 20 {
		d.write(log, log.Prompt(fmt.Sprint("prompt ", i)), bash(log, fmt.Sprint("make ", i, strings.Repeat(" target", 30)), "out of disk", true))
	}
	o := d.open(80, 24).press("w").see("Last reply", "Commits", "Test runs", "Files changed", "Errors", "Compactions", "make 19…out of disk").seeNo("prompt 5")
	o.resize(60, 15)
	o.see("tests failed", "Verdict").resize(80, 60)
	o.see("prompt 5").click("Prompts").press("enter").see("Port the billing code…Mar")
}

func TestAFailedCallShowsTheLineThatSaysWhy(t *testing.T) {
	d := newDesk(t)
	log := archivetest.NewLog(0)
	d.write(log, bash(log, "make", "Exit code 2\n"+strings.Repeat("compiling\n", 900)+"main.c:3: error: no semicolon", true))
	d.open(80, 24).see("make…✗ exit 2", "└ main.c:3: error: no semicolon")
}

func TestTheDeliveryMarkIsOnlyInTheRawRecord(t *testing.T) {
	d := newDesk(t)
	log := archivetest.NewLog(0)
	d.write(log, log.Prompt("Carry on "+event.Mark("abc123")))
	o := d.open(130, 30)
	for _, keys := range [][]string{{"G"}, {"z"}, {"enter"}, {"esc", "w"}, {"esc", "F"}, {"esc", "/", "carry"}} {
		o.press(keys...).see("Carry on").seeNo("[reins")
	}
	o.press("esc", "J").see("Carry on [reins abc123]")
}

func TestMouse(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24).click("go vet").at("go vet")
	o.send(tea.MouseMsg{X: 20, Y: 10, Button: tea.MouseButtonWheelUp})
	o.at("compacted").click("go vet").click("go vet").see("$ cd /a/long/way && go vet ./...")
}

func TestASessionOutlivesItsLog(t *testing.T) {
	d := newDesk(t)
	log := d.story()
	d.open(80, 24).close()
	archivetest.Must(t, os.Remove(log.Path(d.home)))
	d.open(80, 24).press("/", "TestCharge", "enter", "enter").see("$ go test ./billing", "FAIL TestCharge")
}

func TestEscapesInALogAreShownNotObeyed(t *testing.T) {
	d := newDesk(t)
	log := archivetest.NewLog(0)
	const hostile = "a\x1b]52;c;aGk=\ab &#27;[2J"
	d.write(log, log.Prompt(hostile), log.Reply(hostile), bash(log, hostile, hostile, true))
	o := d.open(200, 30).see("you    a␛]52;c;aGk=␇b", "agent  a␛]52;c;aGk=␇b &#27;[2J").press("enter", "J", "esc", "w")
	if o.see("a␛]52"); bytes.Contains([]byte(o.styled()), []byte("\x1b]")) {
		t.Errorf("an escape got through: %q", o.styled())
	}
}
