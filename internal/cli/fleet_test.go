package cli

import (
	"bytes"
	"context"
	"os"
	"testing"

	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/fleet"
	"reins/internal/fleet/fleettest"
)

func TestAWatchThatIsStoppedSendsWhatIsLeft(t *testing.T) {
	hub, log := fleettest.NewHub(t), NewLog(0)
	open := func(host string) *app.App {
		variables := map[string]string{fleet.AddressVariable: hub.Address, fleet.HostVariable: host}
		a, err := app.Open(t.Context(), app.Options{Env: agent.Env{Home: t.TempDir(), Getenv: func(name string) string { return variables[name] }}})
		Must(t, err)
		t.Cleanup(func() { Must(t, a.Close()) })
		return a
	}
	sandbox, laptop := open("sandbox"), open("laptop")
	Must(t, log.Append(sandbox.Env.Home, log.Prompt("the last words")))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	Must(t, (&cli{stderr: &bytes.Buffer{}}).sendWhatIsLeft(stopped, sandbox))
	Must(t, laptop.Replica().Sync(t.Context()))
	if session, err := laptop.Store.Sessions.Get(t.Context(), Key(log)); err != nil || session.Title != "the last words" {
		t.Errorf("the laptop has %q, %v", session.Title, err)
	}
}

func TestTheAddressIsNotInherited(t *testing.T) {
	t.Setenv(fleet.AddressVariable, "nats://secret@127.0.0.1")
	c := newCLI()
	c.hideFleetAddress()
	if inherited, own := os.Getenv(fleet.AddressVariable), c.options.Env.Getenv(fleet.AddressVariable); inherited != "" || own == "" {
		t.Errorf("a child would get %q, and reins has %q", inherited, own)
	}
}
