package agent

import (
	"context"
	"errors"

	"reins/internal/event"
)

// HeadSize is how much of a file's start a source is shown. A ".zst" file is shown unpacked.
const HeadSize = 256 << 10

// ErrNotYet says that a file is too short to tell whose it is. It is tried again when it grows.
var ErrNotYet = errors.New("the log has no header yet")

// Source says where an agent's logs are. Each is also a FileSource, a RowSource or a RemoteSource.
type Source interface {
	// Roots lists the folders that are searched by default, at any depth, and single files.
	// They need not exist.
	Roots() []string
	// Matches reports, by name alone, whether a file under a root is this source's.
	Matches(path string) bool
	// Recognises reports, by content, whether a file that the operator named is this source's.
	// The last line of head may be cut.
	Recognises(path string, head []byte) bool
}

// Places is embedded in a source whose roots are known from the start. It is empty for one that
// reads only the files that the operator names.
type Places []string

// Roots implements Source.
func (p Places) Roots() []string { return p }

// FileSource is a source whose files are archived byte for byte, each as one stream.
type FileSource interface {
	Source
	// Describe says whose file this is.
	Describe(path string, head []byte) (event.Stream, error)
}

// RowSource is a source whose files hold many sessions, such as a database. It writes each
// session's rows as JSON Lines.
type RowSource interface {
	Source
	// Read hands feed everything after its cursors. It is called when the file or its "-wal"
	// companion changes, and holds no transaction open while it calls feed.
	Read(ctx context.Context, path string, feed Feed) error
}

// RemoteSource is a row source behind a network API. It has no roots and matches no file.
type RemoteSource interface {
	RowSource
	// Origin is the path that Read is given, such as a URL. It is empty unless configured.
	Origin() string
	// Follow hands feed new rows until ctx ends, reconnecting as needed.
	Follow(ctx context.Context, feed Feed) error
}

// Feed receives the rows of one file or API. It is safe for concurrent use.
type Feed interface {
	// Cursor returns what the last Append for this session gave, or "" if there was none.
	Cursor(ctx context.Context, sessionID string) (string, error)
	// Append archives whole JSON lines together with the cursor that follows them. It fails if
	// another process moved the cursor since Cursor was called; the source returns that error.
	Append(ctx context.Context, stream event.Stream, lines []byte, cursor string) error
	// Checkpoint returns what SetCheckpoint last saved, or "". It lets a source skip the sessions
	// that have not changed. It can lag behind the cursors, and is never ahead of them.
	Checkpoint(ctx context.Context) (string, error)
	SetCheckpoint(ctx context.Context, checkpoint string) error
}

// ProjectSource is a file source that keeps each working directory's logs in a folder of their own, just below its first root.
type ProjectSource interface {
	FileSource
	// ProjectFolder returns the name of the folder in which the agent looks for the sessions of dir. It is
	// called only to restore a log there, so it may make the folder.
	ProjectFolder(dir string) (string, error)
}
