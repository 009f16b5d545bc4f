//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"reins/test/e2e/rig"
	"reins/test/ntfytest"
)

func TestAPhoneAnswersApprovesAndSteers(t *testing.T) {
	c, phone := rig.NewClaude(t), ntfytest.Start(t)
	c.Write(c.Home+"/.config/reins/config.toml", fmt.Sprintf("[notify]\ncommand = ['sh', '-c', 'cat >> ~/told']\n"+
		"[notify.ntfy]\nserver = %q\ntopic = %q\ntoken = %q\nreply_topic = %q\nreply_token = %q\n",
		phone.Server, phone.Topic, string(phone.Token), phone.ReplyTopic, string(phone.ReplyToken)))
	c.Model.On("BEGIN", asking(rig.Question("database", "Postgres", "SQLite")), rig.Bash("touch approved"), rig.Reply{Text: "Shall I push?"})
	c.Lab.Start(c.Command("reins", "watch", "--debug", c.Home+"/debug"))
	c.Start().Say("BEGIN")
	// The outcome of a reply and the agent's next request come in either order.
	await := func(words string) ntfytest.Notification {
		for {
			if next := phone.Next(); strings.Contains(next.Message, words) {
				return next
			}
		}
	}

	phone.Tap(await("Which database?"), "SQLite")
	c.Model.Await(`"Which database?"="SQLite"`)
	phone.Tap(await("Bash: touch approved"), "Approve")
	phone.Type(await("Shall I push?").Code() + " Push it to main")
	c.Model.Await("Push it to main")
	await("Your steer is delivered")
	equal(t, "the approved command ran", c.Exists("approved"), true)
	contains(t, "what the command was told", c.Read(c.Home+"/told"), `"questions":[{"text":"Which database?","options":["Postgres","SQLite"]`)

	doctor := c.Reins("doctor")
	contains(t, "doctor", doctor, phone.Server+" takes notifications and replies", "notifications to your phone")
	equal(t, "a token shows", strings.Contains(doctor+c.Reins("doctor", "--json")+c.Read(c.Home+"/debug"), "tk_"), false)
}
