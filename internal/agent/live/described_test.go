package live_test

import (
	"database/sql"
	"fmt"
	"os"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/event"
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
	db, err := sql.Open("sqlite", l.home+"/.hermes/state.db")
	must(t, err)
	defer db.Close()
	now := time.Now().Unix() + 1
	_, err = db.Exec(fmt.Sprintf(`CREATE TABLE sessions (id, source, started_at); INSERT INTO sessions VALUES ('s', 'cli', %d);
		CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp);
		INSERT INTO messages VALUES (1, 's', 'user', 'Port the billing code', %[1]d)`, now))
	must(t, err)
	l.expectTyping(session, false)
	_, err = db.Exec(`INSERT INTO messages VALUES (2, 's', 'assistant', 'Done.', ?)`, now)
	must(t, err)
	l.expectTyping(session, true)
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
