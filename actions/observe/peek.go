package observe

import "context"

// Peek is Observe for a process that looks once and must be quick. It journals nothing, and knows only
// the processes that were journalled last. The observer is of no other use afterwards.
func (o *Observer) Peek(ctx context.Context) (*Snapshot, error) {
	o.peeking, o.mostRecords = true, 64
	return o.Observe(ctx)
}
