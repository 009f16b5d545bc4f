package mcp

import (
	"context"
	"fmt"
	"time"
)

// usualPatience is how long a call waits for the logs. Clients give up on a call after about a minute.
const usualPatience = 20 * time.Second

// backgroundIndexer reads the logs in the background, so that neither the handshake nor a call's time limit
// depends on the size of a first index.
type backgroundIndexer struct {
	logs     logReader
	requests chan chan<- string
}

func newBackgroundIndexer(logs logReader) *backgroundIndexer {
	return &backgroundIndexer{logs: logs, requests: make(chan chan<- string)}
}

// run makes one pass at once, and one more for each request.
func (c *backgroundIndexer) run(ctx context.Context) {
	c.pass(ctx) // the first request's own pass reports whatever is wrong
	for {
		select {
		case notice := <-c.requests:
			notice <- c.pass(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (c *backgroundIndexer) pass(ctx context.Context) (notice string) {
	switch report, err := c.logs.CatchUp(ctx, nil); {
	case err != nil:
		return "This may be out of date, because the logs could not be archived: " + clip(err.Error(), longestLabel)
	case report.Outdated > 0:
		return fmt.Sprintf("reins is catching up after an upgrade, so %d of the sessions are still as the earlier version read them.", report.Outdated)
	case len(report.Failures) > 0:
		return fmt.Sprintf("%d of this machine's logs could not be read; `reins doctor` says which.", len(report.Failures))
	}
	return ""
}

// await waits for a pass that starts after now. Its notice says why a reply may be incomplete.
func (c *backgroundIndexer) await(ctx context.Context, patience time.Duration) (notice string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	outcome := make(chan string, 1)
	for requests := c.requests; ; requests = nil {
		select {
		case requests <- outcome:
		case notice := <-outcome:
			return notice
		case <-ctx.Done():
			return "reins is still indexing logs, the newest first, so this may be incomplete. Ask again shortly."
		}
	}
}
