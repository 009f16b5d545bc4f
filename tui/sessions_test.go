package tui

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/muesli/termenv"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/tail"
	"reins/tui/help"
	"reins/tui/look"
	"reins/tui/uitest"
)

var update = flag.Bool("update", false, "write docs/reference/keys.md")

func TestKeysPageIsCurrent(t *testing.T) {
	const path = "../docs/reference/keys.md"
	want := help.Markdown(newModel(t.Context(), newDesk(t).services(), nil, Options{}).keys)
	if *update {
		archivetest.Must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != want {
		t.Errorf("%s is stale (%v); run: make docs", path, err)
	}
}

func TestHelpListsTheKeysThatApply(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(250, 70).press("?").see("fold to one row a turn", "steer: write to the agent").seeNo("the bar before")
	o.press("?", "o", "?").see("the bar before").seeNo("fold to one row")
}

func TestEmptyStateSaysWhereItLookedAndOffersTheDemo(t *testing.T) {
	d := newDesk(t)
	o := d.open(80, 24).see("No agent has logged anything", "claude…~/.claude/projects", "enter demo")
	o.program.Send(uitest.Key("enter"))
	if outcome := <-o.ended; !outcome.Demo {
		t.Error("enter did not ask for the demo")
	}
}

func TestTheFirstLogToAppearIsOpened(t *testing.T) {
	d := newDesk(t)
	o := d.open(80, 24).see("No agent has logged anything")
	o.send(tail.Status{Progress: tail.Progress{Done: 42, Total: 100}})
	o.see("indexing ████░░░░░░ 42%")
	d.story()
	o.see("All done.")
}

func TestItStartsOnTheSessionOfThisDirectory(t *testing.T) {
	d := newDesk(t)
	d.story()
	newer := archivetest.NewLog(5)
	d.write(newer, newer.Prompt("Elsewhere"))
	o := d.open(80, 24).see("╭ Port the billing code").press("tab").at("Port the billing").press("k").at("Elsewhere").see("project-5 ─")
	o.press("f", "nothing like it", "enter").see("No session matches").press("esc").click("Port the billing").click("Port the billing").see("All done.")
	o.close()

	d.app.Cwd = "/nowhere"
	d.open(80, 24).see("╭ Sessions").at("Elsewhere")
}

func TestWideScreensShowTheListAndTheEventBesideTheTimeline(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(120, 30).see("╭ Sessions…╭ Port the billing").press("e").see("$ cd /a/long/way && go vet")
	o.resize(250, 70)
	o.see("╭ Sessions…╭ Port the billing…╭ Bash · #12")
	o.resize(60, 15)
	o.seeNo("Sessions").at("go vet")
	o.resize(20, 5)
	o.see("reins needs a larg")
}

func TestTheEventBesideARunningCommandIsTheOneBefore(t *testing.T) {
	d := newDesk(t)
	log := d.story()
	call, result, _ := strings.Cut(string(bash(log, "make", "built it", false)), "\n")
	d.write(log, []byte(call+"\n"))
	o := d.open(140, 30).see("bash   make", "╭ agent · #")
	d.write(log, []byte(result))
	o.see("│ $ make", "│ built it")
}

func TestColoursSuitTheTerminal(t *testing.T) {
	d := newDesk(t)
	d.story()
	basic, extended := regexp.MustCompile(`\[(1;)?3[0-7]m`), regexp.MustCompile(`38;5;`)
	frames := map[string]bool{}
	for _, c := range []struct {
		options         Options
		basic, extended bool
	}{
		{Options{termenv.Ascii, look.Dark}, false, false}, {Options{termenv.ANSI, look.Dark}, true, false},
		{Options{termenv.TrueColor, look.Dark}, false, true}, {Options{termenv.TrueColor, look.Light}, false, true},
	} {
		o := d.openWith(80, 24, c.options).press("e").at("go vet…✗")
		frame := o.styled()
		if o.close(); basic.MatchString(frame) != c.basic || extended.MatchString(frame) != c.extended || frames[frame] {
			t.Errorf("%+v: wrong colours in %q", c.options, strings.Split(frame, "\n")[:4])
		}
		frames[frame] = true
	}
}

func TestAForgottenSessionLeavesTheScreen(t *testing.T) {
	d := newDesk(t)
	secret, other := d.story(), archivetest.NewLog(5)
	d.write(other, other.Prompt("Elsewhere"))
	o := d.open(140, 30).see("╭ Port the billing code", "Elsewhere").press("w").see("Last reply")
	archivetest.Must(t, d.app.Store.Privacy.Forget(t.Context(), []event.SessionKey{archivetest.Key(secret)}))
	o.see("╭ Elsewhere").seeNo("Port the billing", "All done.")
}

func TestEndedSessionsAreGroupedByRepository(t *testing.T) {
	d := newDesk(t)
	for i := range 12 {
		log := archivetest.NewLog(i)
		log.Cwd = "/work/shop"
		if i == 5 {
			log.Cwd = "/work/blog"
		}
		d.write(log, log.Prompt(fmt.Sprintf("Task %c", 'A'+i)))
	}
	o := d.open(80, 24).see("/work/shop ─…8 of 11", "/work/blog ─…1 session", "1 of 9").at("Task L").seeNo("Task A")
	if o.lineOf("Task E") > o.lineOf("/work/blog ─") {
		t.Errorf("an older session is not with its repository:\n%s", o.screen())
	}
	o.press("k").at("Task L").press("]").at("Task F").press("k").at("Task D").press("j").at("Task F").press("[").at("Task L")
	o.press("z").see("/work/shop ─…11 sessions").click("Task A").press("z").see("9 of 11").at("Task A").seeNo("Task B")
	o.press("f", "task", "enter").see("Task B", "11 sessions")
}

func TestTheHelpOfTheListExplainsARowAndHasEachKeyOnce(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(100, 90).see("All done.").press("tab").see("╭ Sessions…state…context…cost")
	for _, c := range []struct{ key, shown, hidden string }{{"k", "interrupt the turn", "interrupt the marked"}, {"x", "interrupt the marked", "interrupt the turn"}} {
		o.press(c.key, "?").see("test?…the log lacks their result", c.shown).seeNo(c.hidden)
		for _, key := range strings.Fields("s i r u a esc") {
			if n := strings.Count(o.screen(), "│ "+key+"     "); n != 1 {
				t.Errorf("%s is listed %d times:\n%s", key, n, o.screen())
			}
		}
		o.press("?")
	}
}

func TestAKeyThatDoesNothingSaysWhy(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24).see("All done.")
	o.press("d").see("this agent asks for nothing now").press("X").see("select a note")
	o.press("w", "D").see("D is not a key of this screen; ? lists them")
}
