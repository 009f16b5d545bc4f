package tail

import (
	"context"
	"errors"

	"reins/internal/event"
	"reins/store"
)

// The reasons for which bytes are left out of the archive. Neither is a failure.
var (
	errWithheld = errors.New("the session is forgotten or excluded, or has yet to say where it runs")
	errHeld     = errors.New("the session that decides whether this is excluded has not been read")
)

// admit returns nil if more of a stream may be archived. For a session that is new, it may call
// probe, which decodes the start of the stream and keeps nothing. moreToCome says that other logs
// are being read, among which a subagent's parent may be.
func admit(ctx context.Context, archive *store.Store, stream store.Stream, moreToCome bool, probe func() (store.Clues, error)) error {
	if stream.Size > 0 && !archive.Privacy.HasExclusions() {
		return nil
	}
	if withheld, err := archive.Privacy.Withheld(ctx, stream.Session); err != nil {
		return err
	} else if withheld {
		return errWithheld
	}
	if known, err := archive.Sessions.Get(ctx, stream.Session); err == nil && archive.Privacy.Excludes(known.Cwd) {
		return errWithheld
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	// Without exclusions only a forgotten parent matters, and in most archives there is none.
	if erasures, err := archive.Privacy.Erasures(ctx); err != nil || erasures == 0 && !archive.Privacy.HasExclusions() {
		return err
	}
	clues, err := probe()
	if err != nil {
		return err
	}
	return admitNew(ctx, archive, stream, clues, moreToCome)
}

func admitNew(ctx context.Context, archive *store.Store, stream store.Stream, clues store.Clues, moreToCome bool) (err error) {
	parent, isSubagent := event.SessionKey{Agent: stream.Session.Agent, ID: clues.Parent}, clues.Relation == event.RelationSubagent
	withheld := archive.Privacy.Excludes(clues.Cwd) || archive.Privacy.Excludes(stream.Path)
	if isSubagent && !withheld {
		if withheld, err = archive.Privacy.Withheld(ctx, parent); err != nil {
			return err
		}
	}
	switch {
	case withheld:
		if err := archive.Privacy.Withhold(ctx, stream.Session); err != nil {
			return err
		}
		return errWithheld
	case !archive.Privacy.HasExclusions():
		return nil
	case isSubagent:
		return admitSubagent(ctx, archive, parent, moreToCome || clues.Cwd == "")
	case clues.Cwd != "":
		return nil
	case stream.Side:
		return errHeld
	case !clues.Conversation && !stream.Rows && stream.Framing != event.FramingLines:
		return errWithheld // a log may open with records that name no directory, and quote the prompt
	}
	return nil
}

// admitSubagent goes by the parent, since a subagent may run in a folder of its own.
func admitSubagent(ctx context.Context, archive *store.Store, parent event.SessionKey, awaitParent bool) error {
	known, err := archive.Sessions.Get(ctx, parent)
	switch {
	case errors.Is(err, store.ErrNotFound) && awaitParent:
		return errHeld
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err == nil && archive.Privacy.Excludes(known.Cwd):
		return errWithheld
	}
	return err
}

// probe decodes what next gives until it tells where the session runs, or shows that it will not.
func probe(ctx context.Context, archive *store.Store, stream store.Stream, next func() (data []byte, atEnd bool, _ error)) (clues store.Clues, _ error) {
	appender, err := archive.Ingest.Append(ctx, stream)
	if err != nil {
		return clues, err
	}
	for {
		data, atEnd, err := next()
		if err != nil {
			return clues, err
		}
		batch, err := appender.Prepare(store.Input{Data: data, AtEnd: atEnd})
		if err != nil {
			return clues, err
		}
		found := batch.Clues()
		clues.Merge(found.Facts)
		clues.Conversation = found.Conversation
		if atEnd || found.Cwd != "" || found.Conversation || stream.Attachment != "" || stream.Framing == event.FramingLines {
			return clues, nil
		}
	}
}

// admit leaves the content where it was: only a stream with no bytes yet is probed.
func (r *fileReader) admit(ctx context.Context, stream store.Stream) error {
	return admit(ctx, r.store, stream, !r.log.lastTry, func() (store.Clues, error) {
		if stream.Size > 0 {
			return store.Clues{}, store.ErrConflict // it was forgotten just now
		}
		clues, err := probe(ctx, r.store, stream, func() ([]byte, bool, error) { return r.fill(r.buffer) })
		return clues, errors.Join(err, r.rewind())
	})
}

// admit remembers what it holds back, so that a session's later rows are not taken for its first.
func (f *feed) admit(ctx context.Context, stream store.Stream, lines []byte) (bool, error) {
	if f.held[stream.Session.ID] {
		return false, nil
	}
	err := admit(ctx, f.store, stream, f.moreToCome, func() (store.Clues, error) {
		return probe(ctx, f.store, stream, func() ([]byte, bool, error) { return lines, true, nil })
	})
	switch {
	case errors.Is(err, errHeld):
		f.held[stream.Session.ID] = true
	case !errors.Is(err, errWithheld):
		return err == nil, err
	}
	return false, nil
}

// name is what the feed's stamp and checkpoint go by. Those made under exclusions pass over sessions,
// so they hold only for the same exclusions.
func (f *feed) name() string {
	if f.store.Privacy.HasExclusions() {
		return f.store.Privacy.Veiled(f.path)
	}
	return f.path
}
