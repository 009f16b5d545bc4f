package tui

import (
	"errors"
	"testing"

	"reins/internal/archivetest"
	"reins/internal/fleet/fleettest"
)

func TestAnotherMachineIsNamedAndTheHubIsMissed(t *testing.T) {
	hub, d := fleettest.NewHub(t), newDesk(t)
	build, log := newMachine(t), archivetest.NewLog(1)
	build.write(log, log.Prompt("Migrate the ledger"), log.Reply("Done."))
	member := hub.Member("build-1")
	member.AcceptActions = true
	archivetest.Must(t, member.Save(build.app.Store.Path()))
	build.open(80, 24)

	o := d.open(80, 24)
	o.press("H")
	o.see("in no fleet")
	_, err := d.app.Join(t.Context(), hub.Member("laptop"))
	archivetest.Must(t, err)
	archivetest.Must(t, d.app.Store.Fleet.Refuse(t.Context(), "log", errors.New("it is too large")))
	o.see("Connected to the hub", "Refused 1 message", "it is too large", "● laptop", "● build-1", "accepts")
	o.press("esc")
	o.see("build-1", "Migrate the ledger")

	hub.Stop()
	o.see("✗ hub away", "H hosts")
	o.press("H")
	o.see("The hub has been away since")
}
