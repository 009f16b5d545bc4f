package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/fleet/fleettest"
	"reins/store"
)

func TestResumeAndRestoreSayWhatAMoveLeavesBehind(t *testing.T) {
	ctx, hub, log, dir := t.Context(), fleettest.NewHub(t), NewLog(0), t.TempDir()
	open := func(host string) *app.App {
		variables := map[string]string{fleet.AddressVariable: hub.Address, fleet.HostVariable: host}
		a, err := app.Open(ctx, app.Options{Env: agent.Env{Home: t.TempDir(), Getenv: func(name string) string { return variables[name] }}})
		Must(t, err)
		t.Cleanup(func() { Must(t, a.Close()) })
		return a
	}
	box, laptop, key := open("box"), open("laptop"), Key(log)
	Must(t, log.Append(box.Env.Home, log.Prompt("Port billing")))
	Must(t, box.Store.Journal.Add(ctx, &event.Entry{Session: key, Verb: event.VerbStart, Origin: event.OriginOperator, Status: event.StatusDelivered,
		Progress: json.RawMessage(`{"starting":{"guard":{"budget":"3"}}}`)}))
	Must(t, (&cli{stderr: &bytes.Buffer{}}).sendWhatIsLeft(ctx, box))
	Must(t, laptop.Replica().Sync(ctx))
	session, err := laptop.Store.Sessions.Get(ctx, key)
	Must(t, err)

	for _, c := range []struct {
		state   event.State
		want    string
		refused bool
	}{{event.StateIdle, "it still runs on box", true}, {event.StateUnknown, "may still run there too", false}, {event.StateCrashed, " --budget=3` sets", false}} {
		Must(t, laptop.Store.Live.Save(ctx, store.Machine{Host: "box", HeardAt: time.Now()},
			[]store.LiveSession{{Host: "box", Session: key, State: fmt.Appendf(nil, `{"state":%q}`, c.state)}}))
		var said bytes.Buffer
		x := &actor{cli: &cli{stderr: &said}, verb: actions.FindVerb(event.VerbResume)}
		check := func(what string, err error) {
			if got := fmt.Sprint(&said, err); !strings.Contains(got, c.want) || err != nil != c.refused {
				t.Errorf("the %s of a session that is %s says %q, want %q", what, c.state, got, c.want)
			}
			said.Reset()
		}
		check("resume", x.confirmSuccessor(ctx, laptop, session, &actions.Request{Session: key, Verb: event.VerbResume, Dir: dir}))
		if c.state != event.StateUnknown { // the session can be taken only once
			_, err := x.restore(ctx, laptop, session, dir)
			check("restore", err)
		}
	}
}

func TestAStartHereKnowsTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	a, err := app.Open(t.Context(), app.Options{Env: agent.Env{Home: home, Getenv: func(string) string { return "" }}})
	Must(t, err)
	defer a.Close()
	for dir, want := range map[string]string{"~": home, "~/shop": filepath.Join(home, "shop"), "~shop": "/cwd/~shop", "/shop": "/shop"} {
		request := actions.StartRequest{Dir: "/cwd"}
		if err := placeStart(t.Context(), a, &request, "", dir); err != nil || request.Dir != want {
			t.Errorf("--dir %s is %s, want %s: %v", dir, request.Dir, want, err)
		}
	}
}
