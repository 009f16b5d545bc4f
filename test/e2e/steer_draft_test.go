//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestSteerWithADraft(t *testing.T) {
	for _, mode := range []string{"normal", "vim"} {
		t.Run(mode, func(t *testing.T) {
			c := rig.NewClaude(t)
			c.Settings(map[string]any{"editorMode": mode})
			agent := c.Start()
			agent.Paste("half a thought\nand its second line")
			agent.Await("and its second line")
			if mode == "vim" {
				agent.Keys("Escape")
				c.Until("vim is in normal mode", func() bool { return !strings.Contains(agent.Screen(), "INSERT") })
			}

			equal(t, "channel", c.Act("steer", ".", "dd is only text").Channel, "tmux")

			arrivedOnce(c, agent, "dd is only text")
			equal(t, "times that the model got the draft", c.Model.Count("half a thought"), 0)
			agent.Await("half a thought\n  and its second line")
		})
	}
}
