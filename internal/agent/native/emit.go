package native

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"reins/internal/record"
)

const (
	readSize = 256 << 10
	// longestLine leaves room for the fields that are added.
	longestLine = record.MaxSize - 1<<20
)

// Emitter appends events to a session's log.
type Emitter struct {
	Folder, Session string
	// Cwd becomes a new session's directory, unless its first line names one.
	Cwd string
	// OnRefusal is told of each bad line. Lines count from 1.
	OnRefusal func(number int, cause error)
	// OnUnknown is told, once each, of the fields that are kept in the log and mean nothing to reins.
	OnUnknown func(number int, field string)
}

// Emitted is the output of `reins emit`.
type Emitted struct {
	Session    string `json:"session"`
	Path       string `json:"path"`
	Appended   int    `json:"appended"`
	Duplicates int    `json:"duplicates"`
	Refused    int    `json:"refused"`
}

// Emit appends the good lines of input. It puts what it has on disk whenever it would have to wait
// for more, so a harness may keep one pipe open.
func (e Emitter) Emit(input io.Reader) (Emitted, error) {
	done := Emitted{Session: e.Session, Path: pathOf(e.Folder, e.Session)}
	target := &log{path: done.Path, cwd: fmt.Appendf(nil, `"cwd":%s,`, quote(e.Cwd)), keys: map[string]bool{}}
	lines, unknown := bufio.NewReaderSize(input, readSize), map[string]bool{}
	var pending []entry
	for number := 1; ; number++ {
		text, readErr := readLine(lines)
		text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark)))
		if len(text) > 0 {
			if next, err := e.complete(number, text, unknown); err != nil {
				done.Refused++
				e.OnRefusal(number, err)
			} else {
				pending = append(pending, next)
			}
		}
		if ahead, _ := lines.Peek(lines.Buffered()); len(pending) > 0 && !bytes.Contains(ahead, []byte("\n")) {
			written, err := target.append(pending)
			if err != nil {
				return done, err
			}
			done.Appended, done.Duplicates, pending = done.Appended+written, done.Duplicates+len(pending)-written, nil
		}
		if errors.Is(readErr, io.EOF) {
			return done, nil
		} else if readErr != nil {
			return done, readErr
		}
	}
}

// readLine drops the rest of a line once it is clearly too long.
func readLine(lines *bufio.Reader) (text []byte, _ error) {
	for {
		piece, err := lines.ReadSlice('\n')
		if len(text) <= longestLine+readSize {
			text = append(text, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return text, err
		}
	}
}

// complete checks a line, and gives it the session and, if it has none, the time.
func (e Emitter) complete(number int, text []byte, unknown map[string]bool) (entry, error) {
	var object map[string]json.RawMessage
	switch {
	case len(text) > longestLine:
		return entry{}, fmt.Errorf("it is over the limit of %d MiB", longestLine>>20)
	case !utf8.Valid(text):
		return entry{}, errors.New("it is not UTF-8")
	case text[0] != '{':
		return entry{}, errors.New("it is not a JSON object")
	}
	if err := json.Unmarshal(text, &object); err != nil {
		return entry{}, fmt.Errorf("it is not valid JSON: %w", err)
	}
	object["session"] = quote(e.Session)
	delete(object, "lineage")
	if given := string(object["time"]); cmp.Or(given, "null") == "null" {
		object["time"] = quote(time.Now().UTC().Format(time.RFC3339Nano))
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object); err != nil {
		return entry{}, err
	}
	l, err := parse(encoded.String())
	for _, field := range l.unknown {
		if err == nil && !unknown[field] {
			unknown[field] = true
			e.OnUnknown(number, field)
		}
	}
	return entry{key: l.key, object: encoded.Bytes(), hasCwd: object["cwd"] != nil}, err
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always can be
	return quoted
}
