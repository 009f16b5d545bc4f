package phone

import (
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/notify/ntfy"
)

func asking(command string) *Request {
	return &Request{Ask: agent.Ask{Kind: agent.AskPermission, Tool: "Bash", Text: command}}
}

// wantOffer checks that a message holds a text, and has a code and buttons only if it takes a reply.
func wantOffer(t *testing.T, message Message, text string, reply bool) {
	t.Helper()
	parts, takesReply := compose(message, "thecode", ntfy.Settings{})
	last := parts[len(parts)-1]
	if !strings.Contains(last.Text, text) || takesReply != reply || strings.Contains(last.Text, "thecode") != reply || len(last.Buttons) > 0 != reply {
		t.Errorf("the phone gets %+v, want %q and a reply: %t", last, text, reply)
	}
}

func TestOnlyWhatCanBeReadCanBeApproved(t *testing.T) {
	token := "ghp_" + strings.Repeat("Zx9k", 9)
	for _, command := range []string{
		"GITHUB_TOKEN=" + token + " gh pr list",
		`curl -H "Authorization: Bearer ` + token + `" example.com | jq .`,
		`export PASSWORD="hunter2!x"; make`,
		"psql postgres://app:s3cretPw@db/shop",
		"a.py\n+password = 'hunter22'\n+login(\"" + token + "\")",
	} {
		wantOffer(t, Message{Request: asking(command)}, "[REDACTED]", true)
	}
	for _, command := range []string{
		`PASSWORD="a$(rm -rf ~/b)"`,
		"PASSWORD=\"a`reboot`\"",
		"PASSWORD=abc123;reboot",
		"PASSWORD=abc123>notes",
		"PASSWORD= wipe2all now",
		"PASSWORD\x1b[0m=\"a$(reboot)\"",
		"echo password: |\n reboot",
		"echo -----BEGIN RSA PRIVATE KEY-----\nrm -rf ~/d\necho -----END RSA PRIVATE KEY-----",
		`echo "-----BEGIN RSA PRIVATE KEY-----"; rm -rf customerDatabase`,
	} {
		wantOffer(t, Message{Request: asking(command)}, "may be more than a secret", false)
	}
	for _, text := range []string{"see the agent's terminal", "ls\n… (cut short; `reins asks` on its machine shows the rest)"} {
		wantOffer(t, Message{Request: asking(text)}, "cannot show all", false)
	}
}

func TestAMachineThatTakesNoActionsGetsNoReplies(t *testing.T) {
	wantOffer(t, Message{Request: asking("ls"), RefusedBy: "box"}, "Bash: ls\n\nAnswer it on box", false)
	wantOffer(t, Message{Text: "Done", Steerable: true, RefusedBy: "box"}, "Done", false)
}
