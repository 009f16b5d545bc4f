package actions

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"reins/actions/handover"
	"reins/internal/agent"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// environment is all that is journalled of a process's variables.
type environment struct {
	// Locators has the value of each variable that says where the log is, and "" for one that was not set.
	Locators map[string]string `json:"locators,omitempty"`
	// Providers has only the names of those that choose the provider, since their values are secrets.
	Providers []string `json:"providers,omitempty"`
}

func remember(from agent.Inheritance, env proc.Environ) environment {
	if len(env) == 0 {
		return environment{}
	}
	e := environment{Locators: map[string]string{"HOME": env.Get("HOME")}}
	for _, name := range from.Locators {
		e.Locators[name] = env.Get(name)
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && slices.ContainsFunc(from.Providers, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		}) {
			e.Providers = append(e.Providers, name)
		}
	}
	slices.Sort(e.Providers)
	return e
}

// restore makes up a program's environment when its predecessor's has ended with it.
func (e environment) restore(from agent.Inheritance, program *handover.Program) {
	for name, value := range e.Locators {
		if program.Unset = append(slices.Clip(program.Unset), name); value != "" {
			program.Set = append(program.Set, name+"="+value)
		}
	}
	for _, name := range from.Locators {
		// If none were journalled, those of reins have found the log.
		if value := os.Getenv(name); value != "" && e.Locators == nil {
			program.Unset, program.Set = append(slices.Clip(program.Unset), name), append(program.Set, name+"="+value)
		}
	}
	for _, name := range e.Providers {
		if value := os.Getenv(name); value != "" {
			program.Defaults = append(program.Defaults, name+"="+value)
		}
	}
}

// lacking returns the providers' variables that neither reins nor the successor's terminal has.
func (e environment) lacking(terminal proc.Environ) []string {
	return slices.DeleteFunc(slices.Clone(e.Providers), func(name string) bool { return os.Getenv(name) != "" || terminal.Get(name) != "" })
}

// wouldLack returns the providers' variables that a successor in this place is not known to get. What
// a shell has exported since it started cannot be seen.
func (v *view) wouldLack(ctx context.Context, where place) []string {
	e := v.record.Environment
	if v.status.Process.Alive() || len(e.lacking(nil)) == 0 {
		return nil
	}
	var terminal proc.Environ
	if where.Channel == ChannelTmux {
		pane := where.pane
		if pane.IsZero() {
			pane = tmux.Pane{Server: v.record.Pane.Server}
		}
		terminal = pane.Environ(ctx)
	}
	return e.lacking(terminal)
}
