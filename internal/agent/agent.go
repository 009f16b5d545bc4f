// Package agent holds the interfaces that each supported agent implements. All that reins knows of
// an agent is in its package below this one; package all lists them.
package agent

import (
	"cmp"
	"path/filepath"
	"strings"

	"reins/internal/event"
)

// Agent is one kind of agent.
type Agent struct {
	Name event.Agent
	// Title is the product's name, as people write it.
	Title   string
	Sources []Source
	Format  event.Format
	// Controller is zero for an agent that can only be read.
	Controller Controller
}

// Release is one version of the program that a command runs.
type Release struct {
	Command, Version string
	// NextMajor is the checked version of a second line of releases under the same command, if there is one.
	NextMajor string
}

// Env is the environment in which agents are looked for.
type Env struct {
	Home   string
	Getenv func(name string) string
	// Remote names the agents that the config lets reins reach over the network.
	Remote []event.Agent
}

// DataFolder returns where reins keeps its own files.
func (e Env) DataFolder() string { return filepath.Join(e.DataHome(), "reins") }

// DataHome returns the folder in which programs keep their data.
func (e Env) DataHome() string { return e.Folder("XDG_DATA_HOME", ".local/share") }

// Folder returns the value of a variable, or else a path under the home folder.
func (e Env) Folder(variable, usual string) string {
	return cmp.Or(e.Getenv(variable), filepath.Join(e.Home, usual))
}

// ExpandHome replaces a leading "~/".
func (e Env) ExpandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(e.Home, rest)
	}
	return path
}

// Names lists the agents' names.
func Names(agents []Agent) []event.Agent {
	names := make([]event.Agent, len(agents))
	for i, known := range agents {
		names[i] = known.Name
	}
	return names
}
