package live_test

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

func (l lab) expectTyping(session event.SessionKey, want bool) {
	l.Helper()
	_, err := l.Tailer.CatchUp(l.Context(), nil)
	must(l, err)
	plan, err := l.Actions.Check(l.Context(), actions.Request{Session: session, Verb: event.VerbSteer})
	if err != nil || (plan.Channel == actions.ChannelTmux) != want {
		l.Fatalf("a steer: %+v, %v", plan, err)
	}
}

func TestHermesIsTypedIntoOnlyWhenItsLogIsIdleToo(t *testing.T) {
	l, session := newLab(t), event.SessionKey{Agent: "hermes", ID: "s"}
	const screen = "Port the billing code\n─────\n❯\n─────"
	must(t, os.MkdirAll(l.home+"/.hermes/profiles/coder", 0o700))
	l.startAs("hermes", screen, nil, []string{"-p", "coder"}) // another profile's, which must raise no doubt
	l.startAs("hermes", screen, nil, nil)
	reply := l.hermesPrompt("cli")
	l.expectTyping(session, false)
	reply()
	l.expectTyping(session, true)
}

func TestHermesIsSteeredThroughItsGatewayBetweenTurns(t *testing.T) {
	l, session := newLab(t), event.SessionKey{Agent: "hermes", ID: "s"}
	runs := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/runs" || r.Header.Get("Authorization") != "Bearer made-up" || r.Header.Get("Idempotency-Key") != "[reins-1]" {
			http.Error(w, "wrong key", http.StatusUnauthorized)
			return
		}
		runs <- string(body)
		w.WriteHeader(http.StatusAccepted)
	}))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	must(t, os.MkdirAll(l.home+"/.hermes", 0o700))
	_, gateway := l.startAs("hermes", "Gateway", []string{"API_SERVER_PORT=" + port}, []string{"gateway", "run"})
	l.hermesPrompt("api_server")()
	_, err := l.Tailer.CatchUp(l.Context(), nil)
	must(t, err)
	steer := actions.Request{Session: session, Verb: event.VerbSteer}
	if _, err := l.Actions.Check(l.Context(), steer); err == nil || !strings.Contains(err.Error(), "API_SERVER_KEY") {
		t.Fatalf("without a key: %v", err)
	}
	must(t, os.WriteFile(l.home+"/.hermes/.env", []byte("API_SERVER_KEY=old\nexport API_SERVER_KEY=\"made-up\" # ours\n"), 0o600))
	if plan, err := l.Actions.Check(l.Context(), steer); err != nil || plan.Channel != "http" {
		t.Fatalf("with a key: %+v, %v", plan, err)
	}
	if _, err := l.Actions.Check(l.Context(), actions.Request{Session: session, Verb: event.VerbStop}); err == nil {
		t.Error("stop would signal the gateway")
	}
	instance := agent.Instance{Session: "s", Address: l.home + "/.hermes", Shared: []proc.ID{gateway}}
	route := controllerOf("hermes").Routers[0].Routes(l.Context(), agent.Target{Instance: instance})[0]
	if err := route.Steer(l.Context(), "Use cents", "[reins 2]"); err == nil || !strings.Contains(err.Error(), "wrong key") {
		t.Errorf("a refusal: %v", err)
	}
	must(t, route.Steer(l.Context(), "Use cents", "[reins 1]"))
	if got := <-runs; got != `{"input":"Use cents","session_id":"s"}` || slices.Contains(route.States, event.StateWorking) {
		t.Errorf("it sent %s, and may in the states %v", got, route.States)
	}
}

func TestAScreenThatMatchesNoRuleIsToldOf(t *testing.T) {
	for screen, want := range map[string]bool{editor: false, "\nA screen of next year": true} {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			l := newLab(t)
			l.start("Port the billing code" + screen)
			l.log("a", "Port the billing code", time.Second)
			now, err := l.Actions.Observe(l.Context())
			must(t, err)
			if status := now.Status(event.Session{Key: key("a")}); status.Process.IsZero() || status.UnknownScreen != want {
				t.Errorf("got %+v for %s", status, screen)
			}
		})
	}
}

func TestHermesShowsYoloInItsStatusBar(t *testing.T) {
	const prompt = "\n─────\n❯\n─────"
	for screen, want := range map[string]string{" ⚕ model │ ⚠ YOLO" + prompt: "yolo", "⚠ YOLO is off\n ⚕ model" + prompt: "ask", "$": ""} {
		if got := controllerOf("hermes").Inheritance.Shown(tmux.ParseScreen(screen)).Mode; got != want {
			t.Errorf("got %q, want %q for\n%s", got, want, screen)
		}
	}
}

// hermesPrompt logs the session "s" with an open turn, and returns what ends that.
func (l lab) hermesPrompt(source string) (reply func()) {
	db, err := sql.Open("sqlite", l.home+"/.hermes/state.db")
	must(l, err)
	l.Cleanup(func() { _ = db.Close() })
	now := time.Now().Unix() + 1
	_, err = db.Exec(fmt.Sprintf(`CREATE TABLE sessions (id, source, started_at);
		INSERT INTO sessions (id, source, started_at) VALUES ('s', '%s', %d);
		CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp);
		INSERT INTO messages (session_id, role, content, timestamp) VALUES ('s', 'user', 'Port the billing code', %[2]d)`, source, now))
	must(l, err)
	return func() {
		_, err := db.Exec(`INSERT INTO messages (session_id, role, content, timestamp) VALUES ('s', 'assistant', 'Done.', ?)`, now)
		must(l, err)
	}
}

func TestMuseIsTypedIntoOnlyWhenItsLogIsIdleToo(t *testing.T) {
	l, session := newLab(t), event.SessionKey{Agent: "muse", ID: "00000000-0000-4000-8000-000000000001"}
	folder := l.home + "/.local/share/muse/sessions/2026/01/01/" + session.ID
	must(t, os.MkdirAll(folder, 0o700))
	l.startAs("muse", "Port the billing code\n❯\n─────\nmuse-1 · high · ~/shop", nil, nil)
	var log []byte
	for i, logged := range []string{`{"kind":"started","prompt":"Port the billing code"}`, `{"kind":"terminal","terminal":"completed"}`} {
		log = fmt.Appendf(log, `{"stream":{"kind":"session","id":%q},"sequence":%d,"recorded_at":%d,"record_type":"event",`+
			`"payload_type":"runtime.session","payload":{"kind":"run","event":%s}}`+"\n", session.ID, i, time.Now().Add(time.Second).UnixMicro(), logged)
		must(t, os.WriteFile(folder+"/session.jsonl", log, 0o600))
		l.expectTyping(session, i == 1)
	}
}
