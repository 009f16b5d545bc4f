package proc

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// Self returns this process, or the zero ID on a system that hides it.
func Self() ID { return self() }

var self = sync.OnceValue(func() ID {
	info, _ := Find(os.Getpid())
	return info.ID
})

// Detached returns a command that runs this program again in a session of its own, where neither
// the terminal's signals nor its end reach it.
func Detached(args ...string) *exec.Cmd {
	cmd := &exec.Cmd{Args: append([]string{os.Args[0]}, args...), SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	cmd.Path, cmd.Err = os.Executable()
	if _, err := os.Stat(cmd.Path); err != nil && runtime.GOOS == "linux" {
		cmd.Path = "/proc/self/exe" // an upgrade has removed the file
	}
	return cmd
}
