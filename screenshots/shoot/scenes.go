package main

import (
	"fmt"
	"time"
)

// scene is a view, and the way to it from the demo's first screen.
type scene struct {
	name  string
	steps []step
}

// step types text, presses keys by their tmux names, and waits until the screen matches a regular expression.
type step struct {
	text  string
	keys  []string
	until string
	// hold is how long a recording shows the result. A scene whose last step has one is a recording.
	hold time.Duration
}

func (s step) held(seconds float64) step {
	s.hold = time.Duration(seconds * float64(time.Second))
	return s
}

func (s scene) file(size size, theme theme) string {
	extension := "png"
	if s.steps[len(s.steps)-1].hold > 0 {
		extension = "gif"
	}
	return fmt.Sprintf("%s-%s-%s.%s", s.name, size.name, theme.name, extension)
}

func press(until string, keys ...string) step { return step{keys: keys, until: until} }

// firstScreen matches once the demo is up, with its sparklines.
const firstScreen = `billing-migration(?s:.*)[▂-▇]`

var scenes = []scene{
	{"demo", []step{
		press("slow-orders-query", "Tab").held(3),
		press("todo 4/6", "Enter").held(2.5),
		press("Start an agent", "N"), step{text: "Add tax to the receipt", until: "the receipt"}.held(1.5),
		press("start: Add tax", "Enter").held(1),
		press("asks you").held(1.5),
		press("on a line of its own", "a").held(2),
		press("psql staging", "1"), press("edit +receipt.sh", "Escape").held(1),
		press(`idle(?s:.*)The tests pass`).held(2),
		press("", "s"), step{text: "Thank the customer too", until: "customer too"}.held(1.5),
		press("customer too.*delivered", "Enter").held(1.2),
		press(`idle(?s:.*)All tests pass`).held(2),
		press("unproven claim", "w").held(3),
		press("", "Escape"), press("Thank you!", "D").held(2.5),
		press("", "Escape"), press("", "/"), step{text: "idempotency key", until: "Best sessions(?s:.*)1 of "}.held(3)}},
	{"timeline", []step{press("following")}},
	{"sessions", []step{press("slow-orders-query", "Tab")}},
	{"blocked", []step{press("psql staging -f", "!"), press("asks for permission", "Enter")}},
	{"asks", []step{press("psql staging -f", "!"), press("no server to run", "Down")}},
	{"expanded", []step{press("IdempotencyKey =", "x", "e")}},
	{"reply", []step{press("", "C", "Up", "Enter")}},
	{"compaction", []step{press("replaced", "C", "Enter")}},
	{"search", []step{press("", "/"), {text: "idempotency key", until: "1 of "}}},
	{"report", []step{press("Commits", "w")}},
	{"morning", []step{press("to look at", "M")}},
	{"chart", []step{press("context", "o")}},
	{"memory", []step{press("MEMORY.md", "m")}},
	{"review", []step{press("slow-orders-query", "Tab"), press("", "f"), {text: "csv", until: "csv"}, press("Totals have", "Enter", "Enter"),
		press("columns.go", "D"), press("", "Tab", "Tab", "]", "]"), press("Comment on", "j", "j", "j", "j", "j", "j", "j", "j", "j", "j", "c"),
		{text: "Take an iterator, not a slice. There can be millions.", until: "millions."}, press("1 comment", "Enter")}},
	{"guard", []step{press("on-limit", "$"), {text: "40", until: "budget +40"}}},
	{"palette", []step{press("Commands", ":"), {text: "go to", until: "› go to"}}},
	{"start", []step{press("Start an agent", "N"), {text: "Retry failed webhooks with a back-off", keys: []string{"Down", "Down", "Down", "Tab"}, until: "worktree +yes"}}},
	{"steer", []step{press("", "s"), {text: "Payouts go through the bank, not the gateway. Leave them out of the retries.", until: "retries."}}},
}
