//go:build e2e

package others

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

// One daemon starts the servers of both threads, so the process tree cannot tell them apart.
func TestCodexRecallsItsOwnThread(t *testing.T) {
	t.Parallel()
	o := rig.NewCodex(t)
	if added := o.Run(o.Command("codex", "mcp", "add", "reins", "--", "reins", "mcp")); added.Code != 0 {
		t.Fatal(added.Stderr)
	}
	held := make(chan struct{})
	defer close(held)
	o.Model.On("WAIT", rig.Reply{Text: "Done.", Hold: held})
	o.Model.On("RECALL", rig.Reply{Script: `text(await tools.mcp__reins__get_events({session: ".", kinds: ["prompt"]}))`})
	o.Pane("codex", "WAIT in the other thread")
	o.Model.Await("WAIT")

	o.Pane("codex", "RECALL this thread")

	if result := o.Model.Await("Script ").Latest; !strings.Contains(result, "RECALL this thread") || strings.Contains(result, "WAIT") {
		t.Errorf("get_events gave:\n%s", result)
	}
}
