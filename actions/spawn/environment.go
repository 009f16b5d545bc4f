package spawn

import (
	"os"
	"path"
	"slices"
	"strings"

	"reins/actions/spawn/envpipe"
	"reins/internal/agent"
	"reins/internal/proc"
)

// Environment is all that is journalled of a process's variables.
type Environment struct {
	// Locators has the value of each variable that says where the log is, and "" for one that was not set.
	Locators map[string]string `json:"locators,omitempty"`
	// Providers has only the names of those that choose the provider, since their values are secrets.
	Providers []string `json:"providers,omitempty"`
}

// Remember picks from a process's variables what may be journalled.
func Remember(from agent.Inheritance, env proc.Environ) Environment {
	if len(env) == 0 {
		return Environment{}
	}
	e := Environment{Locators: map[string]string{"HOME": env.Get("HOME")}}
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

// Restore makes up a program's environment when its predecessor's has ended with it.
func (e Environment) Restore(from agent.Inheritance, program *envpipe.Program) {
	for name, value := range e.Locators {
		program.Unset = append(slices.Clip(program.Unset), name)
		if value != "" {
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

// Lacking returns the providers' variables that neither reins nor the successor's terminal has.
func (e Environment) Lacking(terminal proc.Environ) []string {
	return slices.DeleteFunc(slices.Clone(e.Providers), func(name string) bool { return os.Getenv(name) != "" || terminal.Get(name) != "" })
}
