package tail

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reins/internal/agent"
	"reins/store"
)

// walSuffix names the file that a SQLite database in WAL mode is written through.
const walSuffix = "-wal"

var errNotRegular = errors.New("not a regular file")

// root is a folder or file to look in. One that the operator named has no source.
type root struct {
	path   string
	source *source
}

// roots lists the agents' folders before the named paths, so that a file in both is read by its agent's source.
func (t *Tailer) roots(ctx context.Context) ([]root, error) {
	var roots []root
	for i := range t.sources {
		for _, path := range t.sources[i].Roots() {
			if path, err := filepath.Abs(path); err == nil {
				roots = append(roots, root{path, &t.sources[i]})
			}
		}
	}
	named, err := t.store.Ingest.Paths(ctx)
	for _, path := range named {
		roots = append(roots, root{path: path})
	}
	return roots, err
}

// wants reports, by name alone, whether a file in the root may be a log.
func (t *Tailer) wants(r root, path string) bool {
	switch {
	case r.source != nil:
		return path == r.path || r.source.Matches(path)
	case path == r.path:
		return true
	case t.isArchive(path):
		return false
	}
	return looksLikeLog(path) || slices.ContainsFunc(t.sources, func(s source) bool { return s.Matches(path) })
}

func looksLikeLog(path string) bool {
	return slices.Contains([]string{".jsonl", ".ndjson", ".log", ".db", ".sqlite", ".sqlite3"},
		filepath.Ext(strings.TrimSuffix(path, packedSuffix)))
}

func (t *Tailer) isArchive(path string) bool {
	if filepath.Base(path) != filepath.Base(t.store.Path()) {
		return false
	}
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == t.store.Path()
}

// logFile is a file that may be a log, as it was when it was looked at.
type logFile struct {
	path string
	// source is nil until the content has been recognised.
	source *source
	// inNamedFolder files may turn out to be no log at all, which is no failure.
	inNamedFolder bool
	state, wal    fileState
	// settled says that any later write will change the stamp.
	settled bool
	// lastTry says that it waited for another log, such as its parent, which this pass will not read.
	lastTry bool
}

// fileState is what the file system says of a file.
type fileState struct {
	size     int64
	modified time.Time
	inode    uint64
}

func stateOf(info fs.FileInfo) fileState {
	l := fileState{size: info.Size(), modified: info.ModTime()}
	if sys, ok := info.Sys().(*syscall.Stat_t); ok {
		l.inode = sys.Ino
	}
	return l
}

func (l fileState) appendTo(stamp []byte) []byte {
	stamp = append(strconv.AppendInt(stamp, l.size, 36), ' ')
	stamp = append(strconv.AppendInt(stamp, l.modified.UnixNano(), 36), ' ')
	return strconv.AppendUint(stamp, l.inode, 36)
}

func (l logFile) stamp() string {
	stamp := l.state.appendTo(make([]byte, 0, 64))
	if l.wal.size > 0 {
		stamp = l.wal.appendTo(append(stamp, '+'))
	}
	return string(stamp)
}

func (l logFile) modified() time.Time {
	if l.wal.size > 0 && l.wal.modified.After(l.state.modified) {
		return l.wal.modified
	}
	return l.state.modified
}

// A stamp is not trusted this soon after a write. File times are coarse, and a database's commit
// becomes visible only after its last write.
const (
	fileSettles     = 20 * time.Millisecond
	databaseSettles = time.Second
)

func newLogFile(r root, path string, state fileState) logFile {
	l := logFile{path: path, source: r.source, inNamedFolder: r.source == nil && path != r.path, state: state}
	settles := fileSettles
	if r.source == nil || !isFileSource(r.source) {
		if wal, err := os.Stat(path + walSuffix); err == nil {
			l.wal, settles = stateOf(wal), databaseSettles
		}
	}
	l.settled = time.Since(l.modified()).Abs() > settles
	return l
}

func isFileSource(s *source) bool {
	_, ok := s.Source.(agent.FileSource)
	return ok
}

// scan is one walk through some roots, and the logs that it found.
type scan struct {
	tailer   *Tailer
	logs     []logFile
	failures []Failure
	// onFolder is called before a folder is listed, so that a watch on it misses nothing.
	onFolder func(path string)
	// onBlind is given a path that may change with no event in its folder.
	onBlind func(path string)
	listed  map[string]bool
	// entries counts what is in each folder that was listed.
	entries map[string]int
}

func (t *Tailer) newScan() *scan {
	ignore := func(string) {}
	return &scan{tailer: t, onFolder: ignore, onBlind: ignore, listed: map[string]bool{}, entries: map[string]int{}}
}

func (s *scan) visitRoots(roots []root) *scan {
	for _, r := range roots {
		s.visit(r, r.path, nil)
	}
	return s
}

// visitPaths finds what visitRoots would find at some paths.
func (s *scan) visitPaths(roots []root, paths []string) *scan {
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			s.onBlind(path)
		}
		for _, r := range roots {
			if store.InFolder(path, r.path) {
				s.visit(r, path, foldersAbove(path, r))
			}
		}
	}
	return s
}

func foldersAbove(path string, r root) (above []fs.FileInfo) {
	for len(path) > len(r.path) {
		path = filepath.Dir(path)
		if info, err := os.Stat(path); err == nil {
			above = append(above, info)
		}
	}
	return above
}

// visit follows symbolic links, but not into one of the folders above.
func (s *scan) visit(r root, path string, above []fs.FileInfo) {
	if s.listed[path] {
		return
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
	case err == nil && info.IsDir():
		if !slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }) {
			s.visitFolder(r, path, append(above, info))
		}
	case !s.tailer.wants(r, path):
	case err != nil:
		s.failures = append(s.failures, Failure{path, err})
	case !info.Mode().IsRegular():
		s.failures = append(s.failures, Failure{path, errNotRegular})
	default:
		if path == r.path {
			s.onFolder(filepath.Dir(path))
		}
		sys, ok := info.Sys().(*syscall.Stat_t)
		s.addLog(r, path, stateOf(info), path == r.path || ok && sys.Nlink > 1)
	}
}

func (s *scan) addLog(r root, path string, state fileState, blind bool) {
	if blind {
		s.onBlind(path)
	}
	s.listed[path] = true
	s.logs = append(s.logs, newLogFile(r, path, state))
}

// visitFile is visit for a plain file in an open folder. It spares the system a walk along the whole path.
func (s *scan) visitFile(r root, folder int, name, path string) {
	var stat unix.Stat_t
	switch {
	case s.listed[path]:
	case unix.Fstatat(folder, name, &stat, 0) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG:
		s.visit(r, path, nil)
	default:
		s.addLog(r, path, fileState{stat.Size, time.Unix(stat.Mtim.Unix()), stat.Ino}, stat.Nlink > 1)
	}
}

func (s *scan) visitFolder(r root, path string, above []fs.FileInfo) {
	if name := filepath.Base(path); path != r.path && (name == ".git" || name == "node_modules") {
		return
	}
	s.onFolder(path)
	var entries []fs.DirEntry
	folder, err := os.Open(path)
	if err == nil {
		defer folder.Close()
		entries, err = folder.ReadDir(-1)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.failures = append(s.failures, Failure{path, err})
	}
	s.entries[path], s.logs = len(entries), slices.Grow(s.logs, len(entries))
	for _, entry := range entries {
		child := strings.TrimSuffix(path, "/") + "/" + entry.Name()
		if entry.Type()&fs.ModeSymlink != 0 {
			s.onBlind(child)
		}
		if !entry.Type().IsRegular() {
			s.visit(r, child, above)
		} else if s.tailer.wants(r, child) {
			s.visitFile(r, int(folder.Fd()), entry.Name(), child)
		}
	}
}

// folders returns those that were listed, and those that hold a log that is a root itself.
func (s *scan) folders() []folder {
	modified := map[string]time.Time{}
	for path := range s.entries {
		if info, err := os.Stat(path); err == nil {
			modified[path] = info.ModTime()
		}
	}
	for _, l := range s.logs {
		if path := filepath.Dir(l.path); l.modified().After(modified[path]) {
			modified[path] = l.modified()
		}
	}
	var folders []folder
	for path, at := range modified {
		count, listed := s.entries[path]
		if !listed {
			entries, _ := os.ReadDir(path) // one that cannot be listed cannot be watched either
			count = len(entries)
		}
		folders = append(folders, folder{path, count, at})
	}
	return folders
}
