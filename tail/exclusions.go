package tail

import (
	"cmp"
	"context"
	"errors"

	"reins/internal/event"
	"reins/store"
)

// The reasons for which bytes are left out of the archive. Neither is a failure.
var (
	errWithheld    = errors.New("the session is forgotten or excluded, or has yet to say where it runs")
	errAwaitsOther = errors.New("the session that decides whether this is excluded has not been read")
)

// admit returns nil if more of a stream may be archived. For a session that is new, it may call
// probe, which decodes the start of the stream and keeps nothing. moreToCome says that other logs
// are being read, among which a subagent's parent may be.
func admit(ctx context.Context, a archive, stream store.Stream, moreToCome bool, probe func() (store.Preview, error)) error {
	if stream.Size > 0 && !a.Privacy.HasExclusions() {
		return nil
	}
	if withheld, err := a.Privacy.Withheld(ctx, stream.Session); err != nil {
		return err
	} else if withheld {
		return errWithheld
	}
	if stream.Known.Relation == event.RelationSubagent {
		if withheld, err := a.Privacy.Withheld(ctx, stream.Namesake()); err != nil || withheld {
			return cmp.Or(err, errWithheld)
		}
	}
	// Without exclusions only a forgotten parent matters, and in most archives there is none.
	if erasures, err := a.Privacy.Erasures(ctx); err != nil || erasures == 0 && !a.Privacy.HasExclusions() {
		return err
	}
	if known, err := a.Sessions.Get(ctx, stream.Session); err == nil && a.Privacy.Excludes(known.Cwd) {
		return errWithheld
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	preview, err := probe()
	if err != nil {
		return err
	}
	return admitNew(ctx, a, stream, preview, moreToCome)
}

func admitNew(ctx context.Context, a archive, stream store.Stream, preview store.Preview, moreToCome bool) (err error) {
	parent, isSubagent := event.SessionKey{Agent: stream.Session.Agent, ID: preview.Parent}, preview.Relation == event.RelationSubagent
	withheld := a.Privacy.Excludes(preview.Cwd) || a.Privacy.Excludes(stream.Path)
	if isSubagent && !withheld {
		withheld, err = a.Privacy.Withheld(ctx, parent)
		if err != nil {
			return err
		}
	}
	switch {
	case withheld:
		if err := a.Privacy.Withhold(ctx, stream.Session); err != nil {
			return err
		}
		return errWithheld
	case !a.Privacy.HasExclusions():
		return nil
	case isSubagent:
		return admitSubagent(ctx, a, parent, moreToCome || preview.Cwd == "")
	case preview.Cwd != "":
		return nil
	case stream.Side:
		return errAwaitsOther
	case !preview.Conversation && !stream.Rows && stream.Framing != event.FramingLines:
		return errWithheld // a log may open with records that name no directory, and quote the prompt
	}
	return nil
}

// admitSubagent goes by the parent, since a subagent may run in a folder of its own.
func admitSubagent(ctx context.Context, a archive, parent event.SessionKey, awaitParent bool) error {
	known, err := a.Sessions.Get(ctx, parent)
	switch {
	case errors.Is(err, store.ErrNotFound) && awaitParent:
		return errAwaitsOther
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err == nil && a.Privacy.Excludes(known.Cwd):
		return errWithheld
	}
	return err
}

// probe decodes what next gives until it tells where the session runs, or shows that it will not.
func probe(ctx context.Context, a archive, stream store.Stream, next func() (data []byte, atEnd bool, _ error)) (preview store.Preview, _ error) {
	appender, err := a.Ingest.Append(ctx, stream)
	if err != nil {
		return preview, err
	}
	for {
		data, atEnd, err := next()
		if err != nil {
			return preview, err
		}
		batch, err := appender.Prepare(store.Input{Data: data, AtEnd: atEnd})
		if err != nil {
			return preview, err
		}
		found := batch.Preview()
		preview.Merge(found.Facts)
		preview.Conversation = found.Conversation
		if atEnd || found.Cwd != "" || found.Conversation || stream.Attachment != "" || stream.Framing == event.FramingLines {
			return preview, nil
		}
	}
}

// admit leaves the content where it was: only a stream with no bytes yet is probed.
func (r *fileReader) admit(ctx context.Context, stream store.Stream) error {
	return admit(ctx, r.store, stream, !r.log.lastTry, func() (store.Preview, error) {
		if stream.Size > 0 {
			return store.Preview{}, store.ErrConflict // it was forgotten just now
		}
		preview, err := probe(ctx, r.store, stream, func() ([]byte, bool, error) { return r.fill(r.buffer) })
		return preview, errors.Join(err, r.rewind())
	})
}

// admit remembers what it holds back, so that a session's later rows are not taken for its first.
func (f *feed) admit(ctx context.Context, stream store.Stream, lines []byte) (bool, error) {
	if f.held[stream.Session.ID] {
		return false, nil
	}
	err := admit(ctx, f.store, stream, f.moreToCome, func() (store.Preview, error) {
		return probe(ctx, f.store, stream, func() ([]byte, bool, error) { return lines, true, nil })
	})
	switch {
	case errors.Is(err, errAwaitsOther):
		f.held[stream.Session.ID] = true
	case !errors.Is(err, errWithheld):
		return err == nil, err
	}
	return false, nil
}

// name is the key of the feed's stamp and checkpoint. Excluded sessions were skipped on the way to
// those, so the name changes with the exclusions.
func (f *feed) name() string {
	if f.store.Privacy.HasExclusions() {
		return f.store.Privacy.HashedName(f.path)
	}
	return f.path
}
