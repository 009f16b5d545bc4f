// Package noquery keeps Bubble Tea from querying the terminal when the program starts.
//
// Bubble Tea asks for the background colour in its init, so in every command. That eats what was
// typed ahead, and waits five seconds for a terminal that does not answer. It does not ask a dumb
// terminal. Go initialises packages in the order of their paths as their imports allow, and this
// one imports only syscall, so it comes before time, which Bubble Tea needs.
package noquery

import "syscall"

var restore = hide()

func hide() func() error {
	name, set := syscall.Getenv("TERM")
	_ = syscall.Setenv("TERM", "dumb") // fails only for a malformed name
	if !set {
		return func() error { return syscall.Unsetenv("TERM") }
	}
	return func() error { return syscall.Setenv("TERM", name) }
}

// End puts TERM back. A package that imports Bubble Tea calls it while it is initialised.
func End() error { return restore() }
