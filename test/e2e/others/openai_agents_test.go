//go:build e2e

package others

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

//go:embed testdata/bot.py
var botProgram string

// bot is an application of the OpenAI Agents SDK, which reins reaches by configured commands.
type bot struct {
	*story
	turns int
}

func newBot(t *testing.T) *bot {
	b := &bot{story: &story{Other: rig.NewOpenAIAgents(t), session: "plain", channel: "command"}}
	b.Write("bot.py", botProgram)
	b.Write("turns", "")
	b.Run(b.Command("mkfifo", "inbox"))
	b.Write(b.Home+"/.config/reins/config.toml", fmt.Sprintf(`[[commands]]
agent = "openai-agents"
steer = ["sh", "-c", 'cat >project/inbox']
interrupt = ["sh", "-c", 'kill -USR1 $(cat project/bot.pid)']
restart = [%q]
`, b.Path("restart")))
	b.Write("restart", `#!/bin/sh
cd project
kill -9 "$(cat bot.pid)"
rm inbox && mkfifo inbox
python bot.py advanced advanced </dev/null >bot.out 2>&1 &
cat >inbox
`)
	b.Pane("python", "bot.py", "plain", "plain")
	return b
}

// turnEnds waits until the application has done all that follows a turn.
func (b *bot) turnEnds() {
	b.T.Helper()
	b.turns++
	b.Until("the turn is over", func() bool { return len(b.Read("turns")) == b.turns })
}

func (b *bot) turn(prompt string) {
	b.T.Helper()
	b.act("steer", prompt)
	b.turnEnds()
	b.Reins("index")
}

// tell writes to the application itself, and has reins catch up.
func (b *bot) tell(text string) {
	b.T.Helper()
	b.Write("inbox", text)
	b.turnEnds()
	b.Reins("index", "bot.db")
}

// shows compares the session's events, each as its kind and its first word.
func (b *bot) shows(want string) {
	b.T.Helper()
	type event struct {
		Kind, Tag, Tool, Text string
		Error                 bool
	}
	var got []string
	for _, e := range rig.Lines[event](b.Lab, b.Reins("events", b.session, "--json")) {
		word, _, _ := strings.Cut(e.Text, " ")
		switch {
		case e.Error:
			word = "failed"
		case e.Tag != "":
			word = e.Tag
		case e.Tool != "":
			word = e.Tool
		}
		got = append(got, e.Kind+":"+word)
	}
	b.equal("the events", strings.Join(got, " "), strings.Join(strings.Fields(want), " "))
}

func TestOpenAIAgentsSDK(t *testing.T) {
	t.Parallel()
	b := newBot(t)
	call := func(tool, order string) rig.Reply {
		return rig.Reply{Tool: tool, Input: map[string]any{"order": order}}
	}
	b.Model.On("TOOLS", call("lookup", "7"), call("lookup", "missing"), call("refund", "7"))
	b.Model.On("THINK", rig.Reply{Text: "Never said.", Hold: make(chan struct{})})
	b.Model.On("AFTER")
	b.Model.On("LOOK", call("lookup", "8"))

	b.tell("FIRST")
	b.turn("TOOLS now")
	b.act("steer", "THINK now")
	b.Model.Await("THINK")
	b.act("interrupt")
	b.turnEnds()
	b.tell("/compact")
	b.turn("AFTER that")
	b.tell("/compact")
	b.turn("AFTER that")
	b.tell("/pop")
	b.shows(`prompt:FIRST reply:Done.
		prompt:TOOLS tool_call:lookup tool_result:lookup tool_call:lookup tool_result:failed tool_call:refund tool_result:denied reply:Done.
		prompt:THINK compaction:Context prompt:AFTER reply:Done. compaction:Context prompt:AFTER reply:Done.`)
	b.equal("the replies that are marked as popped", strings.Count(b.Reins("export", b.session, "--format", "markdown"), "(taken back)"), 1)

	b.act("restart", "--yes", "--prompt", "LOOK it up")
	b.turnEnds()
	b.session = "advanced"
	b.turn("SECOND turn")
	b.tell("/branch")
	b.turn("OTHER way")
	b.shows(`prompt:LOOK tool_call:lookup tool_result:lookup reply:Done. prompt:SECOND reply:Done. prompt:OTHER reply:Done.`)
	type usage struct {
		ModelCalls int `json:"model_calls"`
		Tokens     struct{ Input, Output int }
	}
	used := rig.Lines[usage](b.Lab, b.Reins("sessions", "--json", "--limit", "1"))[0]
	b.equal("the calls, and their tokens in and out", fmt.Sprint(used), "{4 {2400 200}}")
}
