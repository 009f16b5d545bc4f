package decode

import "testing"

func TestTypedLeavesOutWhatIsPutBeforeAPrompt(t *testing.T) {
	for _, prompt := range []string{
		"Fix the cart",
		"Fix the cart\n<system-reminder>\nBe brief\n</system-reminder>\n<system-reminder>Plan</system-reminder>\n",
		"<ide_opened_file>cart.go</ide_opened_file>\n<system-reminder>Be brief</system-reminder>Fix the cart",
		"<skill name=\"review\" location=\"/s/SKILL.md\">\nRead it all.\n</skill>\n\nFix the cart",
		"<file name=\"/shop/cart.go\">\npackage shop\n</file>\nFix the cart",
		"<user_info>Linux</user_info>\n<user_query>\nFix the cart\n</user_query>",
		"# Context from my IDE setup:\n\n## Active file: cart.go\n\n## My request for Codex:\nFix the cart\n",
		"\n# Files mentioned by the user:\n\n## cart.go: /shop/cart.go\n\n## My request:\nFix the cart",
		"Here is the user's editor context as a JSON object.\n```json\n{}\n```\nFix the cart",
		"Conversation info (untrusted metadata):\n```json\n{}\n```\n\nSender (untrusted metadata):\n```json\n{}\n```\n\nFix the cart",
	} {
		if got := Typed(prompt); got != "Fix the cart" {
			t.Errorf("%q gives %q", prompt, got)
		}
	}
	for _, prompt := range []string{"<div>Total</div> is misaligned", "<my-button> is never closed", "<ide_selection>all</ide_selection>",
		"# Files mentioned by the user are missing", "<", ""} {
		if got := Typed(prompt); got != prompt {
			t.Errorf("%q gives %q", prompt, got)
		}
	}
}
