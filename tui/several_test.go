package tui

import (
	"testing"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

func TestPalette(t *testing.T) {
	o := demoDesk(t, false).open(80, 24).see("╭ billing-migration")
	o.press(":", "enter").seeNo("╭ Commands", "╭ Steer") // enter may have been typed ahead
	o.press(":", "ste").at("steer: write to the agent…s").press("enter").see("╭ Steer").press("esc")
	o.press(":", "no such thing").see("No command here").press("esc")

	// It has the other pane's keys too.
	o.press(":", "filter title", "enter").see("╭ Filter sessions").press("esc").see("╭ Sessions")
	o.press(":", "#1").at("go to #1").press("enter").see("╭ billing-migration", " #1 ┊ out of context") // after midnight, a date comes first
}

func TestPaletteLeavesOutActionsWhenReadOnly(t *testing.T) {
	demoDesk(t, true).open(80, 24).see("╭ billing-migration").press(":", "interrupt").see("No command here")
}

func TestSteerMarkedSessions(t *testing.T) {
	d := demoDesk(t, false)
	o := d.open(100, 30).see("╭ billing-migration").press("tab", "*").see("[x] ● billing-migration").press("esc").seeNo("[x]")
	o.press("x", "G", "x").see("s steer marked").seeNo("s steer  ").press("i").see("Interrupt 2 sessions?").press("n")
	o.press("s").see("and 1 more").press("Leave payouts alone", "enter")
	o.see("╭ steer · 2 sessions", "billing-migration…✓ delivered", "✗ failed").press("esc").seeNo("[x]")

	entries, err := d.app.Store.Journal.List(t.Context(), store.EntryFilter{Last: 1})
	archivetest.Must(t, err)
	if e := entries[0]; e.Verb != event.VerbSteer || e.Text != "Leave payouts alone" {
		t.Errorf("the journal ends with %+v", e)
	}
}
