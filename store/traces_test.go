package store

import (
	"testing"

	"reins/internal/event"
)

func TestWhichPullRequestAnEventNames(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"gh pr view 56": "#56", "gh pr view --json title,body 56": "#56", `gh pr comment -b "2 nits" '#56'`: "#56", "glab mr merge -y 9 && ls": "#9",
		"gh pr checks --watch -i 10 56": "#56", "gh pr checks -i 10": "", "gh pr list --limit 20": "", "gh pr view --web 2>&1": "",
		"gh pr checkout 12-fix-cents": "", "gh pr diff --patch | head -n 20": "",
	} {
		call := event.Event{Kind: event.KindToolCall, Class: event.ToolShell}
		call.Subject = command
		if got := tracesOf(&call).PullRequests; got != want {
			t.Errorf("%s names %q, want %q", command, got, want)
		}
	}
	for output, want := range map[string]string{
		`{"body":"After https://example.com/acme/shop/pull/3","html_url":"https://example.com/acme/shop/pull/34"}`: "acme/shop#34",
		"!9 Use cents (cents)\n https://example.com/acme/shop/-/merge_requests/9\n":                                "acme/shop#9",
		`{"items":[{"html_url":"https://example.com/acme/shop/pull/34"}]}`:                                         "",
		"commit 1a2b3c4\n\n    https://example.com/acme/shop/pull/3":                                               "",
	} {
		if got := tracesOf(&event.Event{Kind: event.KindToolResult, Body: event.Body{Text: output}}).PullRequests; got != want {
			t.Errorf("%q names %q, want %q", output, got, want)
		}
	}
}
