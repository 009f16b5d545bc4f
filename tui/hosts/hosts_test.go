package hosts

import (
	"context"
	"testing"
	"time"

	"reins/internal/event"
	"reins/internal/fleet"
	"reins/store"
	"reins/tui/ui"
	"reins/tui/uitest"
)

func TestGapsAndRefusedMessagesAreShown(t *testing.T) {
	s := uitest.New(t, func(env *ui.Env) ui.Feature {
		return New(env, func(context.Context) (fleet.Status, error) { return fleet.Status{}, nil })
	})
	now, ledger := s.Env.Now, event.SessionKey{Agent: "test", ID: "ledger"}
	s.Env.Catalog.Put(event.Session{Key: ledger, Facts: event.Facts{Title: "Migrate the ledger"}})
	s.Press("H").See("in no fleet")

	s.Env.Fleet = fleet.Status{Membership: fleet.Membership{Host: "laptop"}, Syncing: true, Since: now.Add(-time.Hour),
		Refusals: []store.Refusal{
			{Kind: "log", Count: 3, At: now, Reason: "it is too large"},
			{Kind: "action", Count: 1, At: now, Reason: "it names \x1b[2Janother machine"}},
		Hosts: []fleet.HostStatus{
			{Host: "laptop", Self: true, Live: 1},
			{Host: "build-1", LastHeard: now.Add(-5 * time.Second), Live: 2, AcceptsActions: true,
				Missing: []store.Gap{{Session: ledger, From: 4096, To: 9000}, {Session: ledger}}},
			{Host: "build-2", LastHeard: now.Add(-2 * time.Hour), Silent: true, BehindBytes: 5000}}}
	s.See("Connected to the hub", "Refused 3 messages (log)", "it is too large", "Refused 1 message (action)", "2 gaps")
	s.Press("j").See("build-1 has been asked for them", "Migrate the ledger", "bytes 4096 to 9000", "actions or notes")
	s.Press("j").See("It is silent", "--accept-actions")
}
