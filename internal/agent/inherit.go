package agent

import (
	"reins/internal/event"
	"reins/internal/tmux"
)

// Inheritance is what a successor takes over from its predecessor, beyond the flags that it was started with.
type Inheritance struct {
	// Shown, if set, reads the settings that the agent's screen shows. Most agents log a change late or never.
	Shown func(screen tmux.Screen) event.Settings
	// Flags, if set, changes the predecessor's flags so that the successor may do what it last could, or less.
	Flags func(flags []string, last Predecessor) []string
	// HidesFlags says that the agent overwrites its command line, so that only whoever launched it knows its flags.
	HidesFlags bool
	// Locators names the variables that say where the agent keeps its logs. Their values are remembered.
	Locators []string
	// Providers has patterns, as for path.Match, of the variables that choose the model's provider or
	// hold its keys. Only their names are remembered.
	Providers []string
}

// Predecessor is what is last known of the session that a successor follows.
type Predecessor struct {
	event.Settings
	Model string
	// Stale says that the screen was not read since the last prompt, so that what only the screen
	// tells may have changed.
	Stale bool
	// Resumed says that the successor carries the same session on.
	Resumed bool
}

// AnyProvider is Inheritance.Providers for an agent that works with many, under names that its config may choose.
func AnyProvider() []string {
	return []string{"*_KEY", "*_BASE_URL", "*_ENDPOINT", "*_AUTH_TOKEN", "*_OAUTH_TOKEN", "HF_TOKEN", "OPENAI_*", "ANTHROPIC_*",
		"AZURE_*", "AWS_*", "GOOGLE_*", "OLLAMA_HOST"}
}
