package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"reins/internal/proc"
	"reins/store"
)

// suspendBetweenWrites has Ctrl+Z wait for the end of a transaction, which would hold up every
// other reins.
func suspendBetweenWrites(archive *store.Store) (stop func()) {
	// The TUI takes its terminal back if it has not been suspended within a second.
	const longestWait = 700 * time.Millisecond
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGTSTP)
	go func() {
		for range asked {
			soon, cancel := context.WithTimeout(context.Background(), longestWait)
			archive.BetweenWrites(soon, func() {
				select {
				case <-asked: // a second Ctrl+Z meanwhile asks for the same
				default:
				}
				proc.Suspend()
			})
			cancel()
		}
	}()
	return func() {
		signal.Stop(asked)
		close(asked)
	}
}
