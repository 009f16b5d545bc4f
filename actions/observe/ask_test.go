package observe

import (
	"bytes"
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/archivetest"
)

func TestEveryOpenCallIsDescribedWhole(t *testing.T) {
	m, log, long := archivetest.New(t), archivetest.NewLog(1), strings.Repeat("SELECT 1; ", 100)+"DROP TABLE orders"
	m.Append(log, log.Prompt("go"))
	for _, sql := range []string{"DROP TABLE users", long} {
		call, _, _ := bytes.Cut(log.Tool("mcp__db__query", map[string]string{"description": "look", "sql": sql}, "ok", false), []byte("\n"))
		m.Append(log, call, []byte("\n"))
	}
	m.CatchUp()
	ask := agent.Ask{Kind: agent.AskPermission}
	archivetest.Must(t, New(m.Store, nil).describeCall(t.Context(), archivetest.Key(log), &ask))
	if want := "description: look\nsql: DROP TABLE users\n(or this open call: mcp__db__query description: look\nsql: " + long + ")"; ask.Text != want {
		t.Errorf("the request is %q, want %q", ask.Text, want)
	}
}
