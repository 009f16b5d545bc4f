package relay_test

import (
	"fmt"
	"testing"
	"time"

	"reins/actions/observe"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/fleet/fleettest"
	"reins/store"
)

func (m *machine) awaitState(session event.Session, state event.State) (status observe.Status) {
	m.t.Helper()
	Eventually(m.t, "it is "+string(state), func() bool {
		now, err := m.Actions.Observe(m.t.Context())
		Must(m.t, err)
		status = now.Status(session)
		return status.State == state
	})
	return status
}

func TestASilentMachinesSessionsAreUnknown(t *testing.T) {
	t.Parallel()
	hub := fleettest.NewHub(t)
	laptop, box, log := join(t, hub, "laptop", false), join(t, hub, "box", false), NewLog(0)
	Must(t, log.Append(box.Cwd, log.Prompt("Port billing")))
	session := laptop.awaitSession(Key(log))
	laptop.awaitState(session, event.StateExited)
	box.stop()
	signedOff := laptop.awaitState(session, event.StateUnknown)
	holds(t, "why", signedOff.Why, "box is silent, and was last heard at")

	// Now it says that the session asks, and is cut off. A command hears that by itself.
	laptop.stop()
	state := fmt.Sprintf(`{"sees":["claude"],"sessions":[{"agent":"claude","id":%q,"state":"blocked","ask":{"id":"r1","kind":"permission","options":"Yes\nNo"}}]}`, log.ID)
	_, err := laptop.bucket("reins-state").PutString(t.Context(), "box", state)
	Must(t, err)
	Must(t, laptop.Relay.Refresh(t.Context()))
	equal(t, "its options", laptop.awaitState(session, event.StateBlocked).Ask.Options, "Yes\nNo")
	laptop.Store.Clock().Advance(store.SilentAfter + time.Second)
	if heard := laptop.awaitState(session, event.StateUnknown).LastHeard; heard.Before(signedOff.LastHeard) || heard.After(time.Now()) {
		t.Errorf("it was last heard at %v, and before that at %v", heard, signedOff.LastHeard)
	}
	Must(t, laptop.bucket("reins-state").Delete(t.Context(), "box"))
	waited, err := laptop.WaitFor(t.Context(), session, nil, time.Millisecond, func(error) {})
	Must(t, err)
	equal(t, "a wait is over", waited.Reached || waited.Ended, false)
}

func TestAMalformedStateIsCounted(t *testing.T) {
	t.Parallel()
	laptop := join(t, fleettest.NewHub(t), "laptop", false)
	states := map[string]string{"a": `{`, "b": `{"sessions":[{"agent":"claude","id":"x","state":"dancing"}]}`, "no.name": `{}`}
	for host, state := range states {
		_, err := laptop.bucket("reins-state").PutString(t.Context(), host, state)
		Must(t, err)
	}
	Eventually(t, "all are refused", func() bool { return laptop.refused("state") >= int64(len(states)) })
	machines, err := laptop.Store.Live.Machines(t.Context())
	Must(t, err)
	equal(t, "the machines", len(machines), 0)
}

func TestAMachineSignsOffOnlyIfNoReinsRunsThere(t *testing.T) {
	_, laptop, box, _ := pair(t, false)
	listed := func() bool {
		_, err := laptop.bucket("reins-state").Get(t.Context(), "box")
		return err == nil
	}
	Eventually(t, "the hub has its state", listed)
	Must(t, box.Relay.SignOff(t.Context()))
	equal(t, "listed while it runs", listed(), true)
	box.stop()
	_, err := laptop.bucket("reins-state").PutString(t.Context(), "box", `{}`) // as if the hub had been away just then
	Must(t, err)
	Must(t, box.Relay.SignOff(t.Context()))
	equal(t, "listed afterwards", listed(), false)
}
