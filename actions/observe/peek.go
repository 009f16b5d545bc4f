package observe

import "context"

// Peek is Observe for a process that looks once and must be quick. It journals nothing, and knows only
// the processes that were journalled last. The observer is of no other use afterwards.
func (o *Observer) Peek(ctx context.Context) (_ *Snapshot, err error) {
	const processes = 64
	o.peeking = true
	o.lastRecord, err = o.store.Journal.ProcessBeforeLast(ctx, processes)
	if err != nil {
		return nil, err
	}
	return o.Observe(ctx)
}
