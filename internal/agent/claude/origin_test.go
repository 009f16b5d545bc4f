package claude

import (
	"testing"

	"reins/internal/event"
)

func TestTypedWordsAreNotTakenForTheAgentsOwn(t *testing.T) {
	for text, want := range map[string]event.Tag{
		"<command-palette> does not open, fix it":                  "",
		"Webhook hook feedback: is broken":                         "",
		"<use-hook>x</use-hook> fix this":                          "",
		"<command-message>review</command-message>":                event.TagCommand,
		"Stop hook feedback: run the tests":                        event.TagHook,
		"NextYearsEvent hook feedback:\nRun the tests":             event.TagHook,
		"PostToolUse:Edit hook blocking error from command: lint":  event.TagHook,
		"<user-prompt-submit-hook>Hello</user-prompt-submit-hook>": event.TagHook,
	} {
		if kind, tag := classifyText(text); tag != want || (kind == event.KindPrompt) != (want == "") {
			t.Errorf("%q is a %s with the tag %q, want %q", text, kind, tag, want)
		}
	}
}
