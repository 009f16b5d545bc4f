package managed

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
)

const (
	running = `{"type":"session.status_running"}`
	idle    = `{"type":"session.status_idle","stop_reason":{"type":"end_turn"}}`
)

func asking(kind, id string) []string {
	return []string{`{"type":"` + kind + `","id":"` + id + `","name":"bash","input":{"command":"git push"},"evaluated_permission":"ask"}`,
		`{"type":"session.status_idle","stop_reason":{"type":"requires_action","event_ids":["` + id + `"]}}`}
}

// operator acts on a session that has had these events.
func operator(t *testing.T, events ...string) (*rig, *actions.Service) {
	t.Parallel()
	r := newRig(t, nil)
	r.server.Append(sessionID, events...)
	r.catchUp()
	return r, actions.New(actions.Options{Store: r.archive, Agents: []agent.Agent{r.agent}, CatchUp: func(ctx context.Context) error {
		_, err := r.tailer.CatchUp(ctx, nil)
		return err
	}})
}

func (r *rig) act(service *actions.Service, request actions.Request) event.Entry {
	r.t.Helper()
	request.Session = r.key
	entry, err := service.Submit(r.t.Context(), request)
	must(r.t, err)
	return r.wait(service, entry, time.Minute)
}

func (r *rig) wait(service *actions.Service, entry event.Entry, longest time.Duration) event.Entry {
	ctx, stop := context.WithTimeout(r.t.Context(), longest)
	defer stop()
	entry, err := service.Wait(ctx, entry.ID, nil)
	must(r.t, err)
	return entry
}

func (r *rig) status(service *actions.Service) observe.Status {
	snapshot, err := service.Observe(r.t.Context())
	must(r.t, err)
	session, err := r.archive.Sessions.Get(r.t.Context(), r.key)
	must(r.t, err)
	return snapshot.Status(session)
}

func (r *rig) checkDelivered(entry event.Entry, wantSent string) {
	r.t.Helper()
	if sent := r.server.Sent(); entry.Status != event.StatusDelivered || entry.Channel != channel || len(sent) != 1 || sent[0] != wantSent {
		r.t.Errorf("%s by %q (%s), and sent %q; want %s", entry.Status, entry.Channel, entry.Reason, sent, wantSent)
	}
}

func TestStates(t *testing.T) {
	limit := `{"type":"session.error","error":{"type":"model_rate_limited_error","retry_status":{"type":"exhausted"}}}`
	for want, events := range map[event.State][]string{
		event.StateWorking: {running},
		event.StateIdle:    {running, idle},
		event.StateBlocked: asking("agent.tool_use", "call"),
		event.StateLimited: {running, limit, idle},
		event.StateExited:  {`{"type":"session.status_terminated"}`},
	} {
		t.Run(string(want), func(t *testing.T) {
			r, service := operator(t, events...)
			if got := r.status(service); got.State != want {
				t.Errorf("%s: %s", got.State, got.Why)
			}
		})
	}
}

func TestASteerIsProvedByTheLog(t *testing.T) {
	r, service := operator(t, running)
	const text = "No, \"retry\" the charge\n修复"
	entry := r.act(service, actions.Request{Verb: event.VerbSteer, Text: text})
	sent := r.server.Sent()[0]
	r.checkDelivered(entry, sent)
	if said, marked := event.Unmarked(gjson.Get(sent, "content.0.text").Str); said != text || !marked {
		t.Errorf("sent %s", sent)
	}
}

func TestInterrupt(t *testing.T) {
	r, service := operator(t, running)
	r.checkDelivered(r.act(service, actions.Request{Verb: event.VerbInterrupt}), `{"type":"user.interrupt"}`)
}

func TestAnswers(t *testing.T) {
	for verb, result := range map[event.Verb]string{event.VerbApprove: "allow", event.VerbDeny: "deny"} {
		t.Run(result, func(t *testing.T) {
			r, service := operator(t, asking("agent.tool_use", "call")...)
			if ask := r.status(service).Ask; ask != (agent.Ask{ID: "call", Kind: agent.AskPermission, Tool: "bash", Text: "git push"}) {
				t.Errorf("asks %+v", ask)
			}
			r.checkDelivered(r.act(service, actions.Request{Verb: verb}), `{"type":"user.tool_confirmation","tool_use_id":"call","result":"`+result+`"}`)
		})
	}
}

func TestAnAnswerNeverLandsOnALaterRequest(t *testing.T) {
	r, service := operator(t, asking("agent.tool_use", "first")...)
	seen := r.status(service).Ask.ID
	r.server.Append(sessionID, `{"type":"user.tool_confirmation","tool_use_id":"first","result":"deny"}`, running)
	r.server.Append(sessionID, asking("agent.tool_use", "second")...)
	entry, err := service.Submit(t.Context(), actions.Request{Session: r.key, Verb: event.VerbApprove, Ask: seen})
	if err == nil && entry.Status != event.StatusFailed || len(r.server.Sent()) > 0 {
		t.Errorf("%s, and sent %q", entry.Status, r.server.Sent())
	}
}

func TestACustomToolCannotBeApproved(t *testing.T) {
	r, service := operator(t, asking("agent.custom_tool_use", "call")...)
	if _, err := service.Submit(t.Context(), actions.Request{Session: r.key, Verb: event.VerbApprove}); err == nil || len(r.server.Sent()) > 0 {
		t.Errorf("error %v, and sent %q", err, r.server.Sent())
	}
}

func TestASteerWaitsWhileARequestIsOpen(t *testing.T) {
	r, service := operator(t, asking("agent.tool_use", "call")...)
	entry, err := service.Submit(t.Context(), actions.Request{Session: r.key, Verb: event.VerbSteer, Text: "No, do not run that"})
	must(t, err)
	if entry = r.wait(service, entry, 0); entry.Status != event.StatusQueued || len(r.server.Sent()) > 0 {
		t.Fatalf("%s, and sent %q", entry.Status, r.server.Sent())
	}
	r.server.Append(sessionID, running)
	if entry = r.wait(service, entry, time.Minute); entry.Status != event.StatusDelivered {
		t.Errorf("%s: %s", entry.Status, entry.Reason)
	}
}

func TestASendIsNeverRepeated(t *testing.T) {
	for status, want := range map[int]event.Status{
		http.StatusTooManyRequests:     event.StatusFailed,
		http.StatusInternalServerError: event.StatusDelivered, // the log shows that it arrived
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			r, service := operator(t, running)
			r.server.SendStatus.Store(int64(status))
			entry := r.act(service, actions.Request{Verb: event.VerbSteer, Text: "Once"})
			if len(r.server.Sent()) != 1 || entry.Status != want {
				t.Errorf("%s (%s), and sent %q", entry.Status, entry.Reason, r.server.Sent())
			}
		})
	}
}
