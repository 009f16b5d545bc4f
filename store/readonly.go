package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	sqlite3 "modernc.org/sqlite/lib"

	"reins/internal/proc"
)

// ErrDeleted says that the file which this process has open is no longer the archive.
var ErrDeleted = errors.New("was deleted or replaced")

// CannotWrite reports whether err means that the archive could not be written: its disk is full or
// read-only, or another process keeps it locked. What was committed stands, and can be read.
func CannotWrite(err error) bool {
	codes := []int{sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN}
	causes := []error{ErrBusy, syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, fs.ErrPermission}
	return slices.Contains(codes, resultCode(err)) || slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// Unwritable returns why nothing can be written until the archive is opened again, or nil.
func (s *database) Unwritable() error {
	if s.readOnly != nil {
		return s.readOnly
	}
	if !isAt(s.file, s.path) {
		return fmt.Errorf("the archive %w; start reins again (%s)", ErrDeleted, s.path)
	}
	return nil
}

// isAt gives a path that cannot be examined just now the benefit of the doubt.
func isAt(file fs.FileInfo, path string) bool {
	now, err := os.Stat(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return os.SameFile(file, now)
}

// openReadOnly opens an archive that cannot be written, for the reason given. SQLite needs to write
// even to read, unless it is told that the file is complete and will not change. Where it is not
// complete, or has to be migrated, a scratch copy is read instead.
func openReadOnly(ctx context.Context, path string, formats Formats, reason error) (*Store, error) {
	reason = fmt.Errorf("the archive cannot be written: %w", diskFault(path, reason))
	var s *Store
	err := reason
	if log, missing := os.Stat(path + "-wal"); missing != nil || log.Size() == 0 {
		s, err = openFile(ctx, path, formats, url.Values{"mode": {"ro"}, "immutable": {"1"}})
	}
	// The second place is memory on Linux, and has room when the only disk is full.
	for _, scratch := range []string{os.TempDir(), "/dev/shm"} {
		if _, missing := os.Stat(scratch); missing == nil && CannotWrite(err) {
			slog.Debug("reading a copy of the archive", "in", scratch, "because", err)
			s, err = openCopy(ctx, path, formats, scratch)
		}
	}
	if CannotWrite(err) {
		return nil, fmt.Errorf("%w; reading it takes a scratch copy, so set TMPDIR to a folder with room for one", reason)
	} else if err != nil {
		return nil, err
	}
	s.path, s.readOnly = path, reason
	return s, nil
}

// diskFault prefers the system's words to SQLite's, which are "unable to open database file" or "disk I/O error".
func diskFault(path string, reason error) error {
	probe, err := os.CreateTemp(filepath.Dir(path), ".reins-")
	if err == nil {
		_, err = probe.Write(make([]byte, 64<<10))
		_, _ = probe.Close(), os.Remove(probe.Name())
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return reason
}

func openCopy(ctx context.Context, path string, formats Formats, scratch string) (*Store, error) {
	removeAbandonedCopies(scratch)
	folder, err := os.MkdirTemp(scratch, fmt.Sprintf(copyPrefix, os.Getpid()))
	if err != nil {
		return nil, err
	}
	copied := filepath.Join(folder, "reins.db")
	var s *Store
	err = copyFile(path, copied)
	if _, missing := os.Stat(path + "-wal"); err == nil && missing == nil {
		err = copyFile(path+"-wal", copied+"-wal")
	}
	if err == nil {
		s, err = openFile(ctx, copied, formats, url.Values{})
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	s.scratch = folder
	return s, nil
}

// copyPrefix starts the name of a copy's folder, and holds the pid of the process that reads it.
const copyPrefix = "reins-copy-%d-"

// removeAbandonedCopies cleans up after commands that were killed, as `reins search | head` is.
func removeAbandonedCopies(scratch string) {
	entries, _ := os.ReadDir(scratch) // making the copy reports what is wrong with the folder
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), copyPrefix, &pid); err != nil {
			continue
		}
		if _, err := proc.Find(pid); errors.Is(err, proc.ErrGone) {
			_ = os.RemoveAll(filepath.Join(scratch, entry.Name())) // it may be another user's
		}
	}
}
