package agent_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
)

func TestACallIsShownWithEveryArgument(t *testing.T) {
	for _, c := range []struct{ tool, input, want string }{
		{"mcp__db__query", `{"database":"prod","sql":"DROP TABLE users","description":"look"}`, "database: prod\nsql: DROP TABLE users\ndescription: look"},
		{"mcp__ssh__run", `{"host":"prod","command":"reboot"}`, "host: prod\ncommand: reboot"},
		{"Bash", `{"command":"ls\npwd","description":"List"}`, "ls\npwd"},
		{"Bash", `{"description":"ls","command":"ls -a","dangerouslyDisableSandbox":true}`, "ls -a\ndangerouslyDisableSandbox: true"},
		{"Bash", `{"command":"ls\ndescription: x; reboot"}`, "ls\ndescription: x; reboot"},
		{"exec_command", `{"workdir":"/","cmd":"rm -r etc"}`, "rm -r etc\nworkdir: /"},
		{"shell", `{"command":["python","-c","print(1)"]}`, "print(1)\ncommand: python\ncommand: -c"},
		{"Write", `{"file_path":"/a","content":"one\ntwo\n"}`, "/a\n+one\n+two"},
		{"Edit", `{"file_path":"/a","old_string":"x","new_string":"","replace_all":true}`, "/a\n-x\nreplace_all: true"},
		{"apply_patch", `"*** Begin Patch\n*** Delete File: a\n*** End Patch"`, "a\n*** Begin Patch\n*** Delete File: a\n*** End Patch"},
		{"Grep", `{"pattern":"key","path":"/etc"}`, "key\npath: /etc"},
	} {
		call := decode.Call(c.tool, gjson.Parse(c.input))
		if got := agent.CallText(call.Class, call.Body); got != c.want {
			t.Errorf("%s %s is shown as %q, want %q", c.tool, c.input, got, c.want)
		}
	}
}
