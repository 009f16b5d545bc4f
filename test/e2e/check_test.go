//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

// arrivedOnce lets the agent come to rest, so that a second copy would have arrived too.
func arrivedOnce(c *rig.Claude, agent rig.Agent, text string) {
	c.T.Helper()
	c.Model.Await(text)
	c.AwaitStatus(agent, "idle")
	equal(c.T, "times that the model got "+text, c.Model.Count(text), 1)
}

// writesHandoff makes the model answer a request for a handoff by writing this text.
func writesHandoff(c *rig.Claude, text string) {
	const request = "Write a handoff file at "
	c.Model.OnFunc(request, func(r rig.Request) rig.Reply {
		_, rest, asked := strings.Cut(r.Latest, request)
		if !asked {
			return rig.Reply{Text: "Written."}
		}
		return rig.Reply{Tool: "Write", Input: map[string]any{"file_path": strings.Fields(rest)[0], "content": text}}
	})
}
