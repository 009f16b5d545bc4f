package spawn

import "os/exec"

// ShellKnows reports whether a command line may begin with this word. Only the shell knows its own built-in ones.
func ShellKnows(word string) bool {
	return exec.Command("/bin/sh", "-c", `command -v "$0"`, word).Run() == nil
}
