// Command reins supervises long-running AI agents from the terminal beside them.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"reins/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal asks for a clean stop; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:]))
}
