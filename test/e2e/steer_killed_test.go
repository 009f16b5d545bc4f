//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestAKilledSendersPasteIsSubmittedByTheNext(t *testing.T) {
	c := rig.NewClaude(t)
	agent := c.Start()
	for text, more := range map[string]string{"A short note": "", "A long note": strings.Repeat("\nwith another line", 30)} {
		id := c.KilledBeforeEnter(".", text+more)

		equal(t, "channel", c.Act("actions", "--wait", id).Channel, "tmux")

		arrivedOnce(c, agent, text)
	}
}
