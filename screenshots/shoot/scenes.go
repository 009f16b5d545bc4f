package main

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
}

func press(until string, keys ...string) step { return step{keys: keys, until: until} }

// firstScreen matches once the demo is up, with its sparklines.
const firstScreen = `billing-migration(?s:.*)[▂-▇]`

var scenes = []scene{
	{"timeline", nil},
	{"sessions", []step{press("slow-orders-query", "Tab")}},
	{"blocked", []step{press("psql staging -f", "!"), press("asks for permission", "Enter")}},
	{"asks", []step{press("psql staging -f", "!"), press("no server to run", "Down")}},
	{"expanded", []step{press("IdempotencyKey =", "x", "e")}},
	{"reply", []step{press("", "C", "Up", "Enter")}},
	{"compaction", []step{press("replaced", "C", "Enter")}},
	{"search", []step{press("", "/"), {text: "idempotency key", until: "1 of "}}},
	{"digest", []step{press("Commits", "w")}},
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
