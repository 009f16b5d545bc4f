package observe

import (
	"bytes"
	"testing"

	"reins/internal/agent"
	"reins/internal/archivetest"
	"reins/internal/event"
)

func TestARequestThatFollowsAtOnceHasItsOwnID(t *testing.T) {
	m, log := archivetest.New(t), archivetest.NewLog(1)
	ask := func(command string) (result []byte) {
		call, result, _ := bytes.Cut(log.Tool("Bash", map[string]string{"command": command}, "ok", false), []byte("\n"))
		m.Append(log, call, []byte("\n"))
		m.CatchUp()
		return result
	}
	m.Append(log, log.Prompt("go"))
	result := ask("ls")
	waiting := agent.Instance{State: event.StateBlocked, Since: log.Now, Ask: agent.Ask{ID: "7-1", Kind: agent.AskPermission}}
	id := func() string {
		seen := Sighting{Instance: waiting}
		archivetest.Must(t, New(m.Store, nil).noticeNextRequest(t.Context(), archivetest.Key(log), &seen))
		return seen.Ask.ID
	}
	first := id()
	m.Append(log, result, log.Reply("Next"))
	ask("rm -r build")
	if first != "7-1" || id() == first {
		t.Errorf("the first request is %q, and the second %q", first, id())
	}
}
