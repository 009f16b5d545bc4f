package main

// scene is a view, and the way to it from the demo's first screen.
type scene struct {
	name  string
	steps []step
}

// step types text, presses keys by their tmux names, and waits until the screen shows something.
type step struct {
	text  string
	keys  []string
	until string
}

// firstScreen is shown once the demo is up.
const firstScreen = "billing-migration"

var scenes = []scene{
	{name: "timeline"},
}
