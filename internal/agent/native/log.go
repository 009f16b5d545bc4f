package native

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// CheckID says why a text cannot be a session's id, if it cannot.
func CheckID(id string) error {
	const longestName = 255
	switch {
	case strings.TrimSpace(id) == "" || id == ".":
		return fmt.Errorf("%q cannot be a session's id", id)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return errors.New("a session's id is UTF-8 text without control characters")
	case len(pathOf("", id)) > longestName:
		return errors.New("the session's id is too long for a file's name")
	}
	return nil
}

// entry is a checked line on its way to the log.
type entry struct {
	key string
	// object ends in a newline.
	object []byte
	hasCwd bool
}

// log appends to one session's file, beside any number of other processes.
type log struct {
	path string
	// cwd is the member that a first line gets if it has none.
	cwd []byte
	// keys are those of the file's first scanned bytes.
	keys    map[string]bool
	scanned int64
}

// append returns, once the entries are on disk, how many it wrote: those whose key was new.
func (l *log) append(entries []entry) (written int, err error) {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(l.path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return 0, fmt.Errorf("locking %s: %w", l.path, err)
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	var data []byte
	for _, e := range entries {
		if e.key != "" {
			// A harness that runs one emit for each event need not have its whole log parsed each time.
			if len(l.keys) > 0 || mayHold(io.NewSectionReader(file, 0, size), e.key) {
				if err := l.scan(file, size); err != nil {
					return 0, err
				}
			}
			if l.keys[e.key] {
				continue
			}
			l.keys[e.key] = true
		}
		written++
		if size == 0 && written == 1 && !e.hasCwd {
			e.object = append(append([]byte("{"), l.cwd...), e.object[1:]...)
		}
		data = append(data, e.object...)
	}
	if err := write(file, size, data); err != nil {
		return 0, err
	}
	return written, nil
}

// mayHold is false only if no spelling of the key that JSON allows is in the log.
func mayHold(log io.Reader, key string) bool {
	const longest = 1 << 10
	if len(key) > longest || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return true
	}
	for blocks := bufio.NewReaderSize(log, readSize); ; {
		block, err := blocks.Peek(readSize)
		if bytes.Contains(block, []byte(key+`"`)) || escapesAny(block, key) {
			return true
		}
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		_, _ = blocks.Discard(readSize - 2*longest) // what was peeked at is there
	}
}

// escapesAny reports whether text spells one of some ASCII characters with a backslash.
func escapesAny(text []byte, characters string) bool {
	if strings.Contains(characters, "/") && bytes.Contains(text, []byte(`\/`)) {
		return true
	}
	for rest := range bytes.SplitSeq(text, []byte(`\u00`)) {
		code, err := strconv.ParseUint(string(rest[:min(len(rest), 2)]), 16, 8)
		if err == nil && strings.IndexByte(characters, byte(code)) >= 0 {
			return true
		}
	}
	return false
}

// scan learns the keys of the whole records up to size.
func (l *log) scan(file *os.File, size int64) error {
	if l.scanned == size {
		return nil
	}
	if l.scanned > size { // the file was replaced
		l.scanned = 0
		clear(l.keys)
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(file, l.scanned, size-l.scanned), readSize)
	for l.scanned = size; ; {
		text, err := lines.ReadBytes('\n')
		text = bytes.TrimPrefix(text, []byte(byteOrderMark))
		if bytes.Contains(text, []byte(`key"`)) && gjson.ValidBytes(text) {
			for _, name := range []string{"key", "idempotency_key"} {
				l.keys[gjson.GetBytes(text, name).Str] = true
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// write ends a line that a killed writer left unfinished, so that it spoils no other. It syncs even
// when there is no data, since that writer's last lines may be the duplicates.
func write(file *os.File, size int64, data []byte) error {
	last := []byte{'\n'}
	if size > 0 {
		if _, err := file.ReadAt(last, size-1); err != nil {
			return err
		}
	}
	if last[0] != '\n' {
		data = append([]byte{'\n'}, data...)
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Sync(); err != nil || size > 0 {
		return err
	}
	folder, err := os.Open(filepath.Dir(file.Name()))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
