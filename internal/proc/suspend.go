package proc

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Suspend stops this process until it is continued, for a program that catches SIGTSTP. As with that
// signal, nothing happens if there is no shell to continue it.
func Suspend() {
	if !underJobControl() {
		return
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued
	}
}

// underJobControl reports whether the process's group was started from within its session.
func underJobControl() bool {
	self, _ := Find(os.Getpid())
	for _, ancestor := range self.Lineage() {
		if ancestor.Group != self.Group {
			own, _ := unix.Getsid(0)
			session, err := unix.Getsid(ancestor.PID)
			return err == nil && session == own
		}
	}
	return false
}
