package tui

import (
	"strings"
	"testing"

	"reins/internal/archivetest"
)

func TestSearchAsYouType(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24).press("/").see("prefix*").press("idempo").at("Use the idempotency key").see("1 of 1", "bash…go vet")
	if !strings.Contains(o.styled(), "48;5;215midempo") {
		t.Errorf("the match is not highlighted: %q", o.styled())
	}
	o.press("enter").at("you    Use the idempotency key").see("paused").press("esc").see("/ idempo").press("esc").see("following")

	o.press("/").at("↺ idempo").press("enter").see("1 of 1").press("ctrl+u", "other", "ctrl+p").see("/ idempo").press("ctrl+n").see("/ other")
}

func TestSearchScopesAndOrders(t *testing.T) {
	d := newDesk(t)
	here, neighbour, far := archivetest.NewLog(24), archivetest.NewLog(12), archivetest.NewLog(1)
	d.write(far, far.Prompt("walrus walrus walrus"))
	d.write(neighbour, neighbour.Prompt("a walrus next door to the others"))
	d.write(here, here.Prompt("one walrus among a good many other words"))
	o := d.open(80, 24).press("/", "walrus").see("[all]", "1 of 3").at("one walrus")
	o.press("ctrl+o").see("best").at("walrus walrus walrus")
	o.press("tab").see("[project]", "1 of 2").press("tab").see("[session]", "1 of 1").at("one walrus")
	o.press("tab", "enter").see("╭ walrus walrus walrus").press("esc", "esc").see("╭ one walrus")
}

func TestASearchWithNoHitsOffersAScan(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24).press("/", "potency").see("No match. Press ctrl+r to scan").press("ctrl+r").see("regex").at("idempotency")
	o.press("(").see("✗ …missing closing )")
}

func TestASearchNamesTheFilterThatIsWrong(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(130, 30).press("/", "kind:promt").see("No match. kind:promt is searched as text", "tool_call")
	o.press("ctrl+u", "tool:shell").see("tool:shell was never called")
	o.press("ctrl+u", "idempotency -kind:banana").see("-kind:banana is searched as text · 1 of 1")
}

func TestSearchReadsMoreAsYouScroll(t *testing.T) {
	d := newDesk(t)
	d.numbered(archivetest.NewLog(0), 1, 85)
	o := d.open(130, 30).press("/", "step ").see("1 of 40+")
	for range 9 {
		o.press("pgdown")
	}
	o.see("85 of 85").at("step-001")
}

func TestSearchChart(t *testing.T) {
	d := newDesk(t)
	d.story()
	o := d.open(80, 24).press("/", "kind:tool_call go ", "ctrl+t").see("Matches ·", "Mon 2 Mar  matches 1")
	o.press("h").see("Sun 1 Mar  matches …").press("l", "enter").at("go vet")
}

func TestTheBestSessionsStandAboveTheHits(t *testing.T) {
	d := newDesk(t)
	here, far := archivetest.NewLog(24), archivetest.NewLog(1)
	d.write(far, far.Prompt("Migrate the ledger"), far.Reply("It now rounds to cents"))
	d.write(here, here.Prompt("Tidy up"), here.Reply("The ledger is unchanged"))
	o := d.open(80, 24).press("/", "ledger").see("Best sessions", "◆ Migrate the ledger", "Events").at("ledger is unchanged")
	o.press("up").at("◆ Tidy up").press("up").at("◆ Migrate the ledger").press("down", "down").at("ledger is unchanged")
	o.press("ctrl+u", "rounding the cnets").see("No event has all of it").at("◆ Migrate the ledger")
	o.press("enter").see("╭ Migrate the ledger").at("rounds to cents")
}
