package native

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

func emit(t *testing.T, folder string, input io.Reader) (done Emitted, refusals []string) {
	done, err := Emitter{Folder: folder, Session: "s", Cwd: "/work", OnUnknown: func(int, string) {},
		OnRefusal: func(number int, cause error) { refusals = append(refusals, fmt.Sprintf("%d: %s", number, cause)) }}.Emit(input)
	if err != nil {
		t.Error(err)
	}
	return done, refusals
}

func logged(t *testing.T, folder string) []string {
	content, err := os.ReadFile(pathOf(folder, "s"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
}

func TestABadLineIsRefusedByNumberAndCause(t *testing.T) {
	for line, cause := range map[string]string{
		`[1]`:                                    "not a JSON object",
		`{"kind":"reply"`:                        "not valid JSON",
		`{"kind":"reply"}{"kind":"reply"}`:       "not valid JSON",
		"{\"kind\":\"reply\",\"text\":\"\xe9\"}": "not UTF-8",
		`{"text":"x"}`:                           `"kind" is missing`,
		`{"kind":"note"}`:                        `no kind "note"`,
		`{"kind":"reply","text":7}`:              `"text" must be a string`,
		`{"kind":"reply","error":"no"}`:          `"error" must be true or false`,
		`{"kind":"reply","time":"noon"}`:         `"time" must be an RFC 3339 time`,
		`{"kind":"reply","relation":"fork"}`:     `needs a "parent"`,
		`{"kind":"reply","usage":{"input":-1}}`:  `"usage.input" must be a whole number`,
		`{"kind":"reply","usage":{"tokens":1}}`:  `"usage" has no field "tokens"`,
	} {
		folder := t.TempDir()
		done, refusals := emit(t, folder, strings.NewReader(`{"kind":"prompt"}`+"\n\n"+line+"\n"+`{"kind":"reply"}`))
		if len(refusals) != 1 || !strings.HasPrefix(refusals[0], "3: ") || !strings.Contains(refusals[0], cause) {
			t.Errorf("%s: refused %q, want line 3 and %s", line, refusals, cause)
		}
		if done.Appended != 2 || len(logged(t, folder)) != 2 {
			t.Errorf("%s: the log is %q, want the two good lines", line, logged(t, folder))
		}
	}
}

func TestWritersSideBySideAppendEachKeyOnce(t *testing.T) {
	const writers, keys = 4, 20
	folder := t.TempDir()
	var running sync.WaitGroup
	for range writers {
		running.Go(func() {
			for key := range keys {
				emit(t, folder, strings.NewReader(fmt.Sprintf(`{"kind":"reply","key":"%d"}`, key)))
			}
		})
	}
	running.Wait()
	lines := logged(t, folder)
	for i, line := range lines {
		if !gjson.Valid(line) || gjson.Get(line, "key").Int() != int64(i) || gjson.Get(line, "cwd").Exists() != (i == 0) {
			t.Errorf("line %d is %s", i+1, line)
		}
	}
	if len(lines) != keys {
		t.Errorf("the log has %d lines, want %d", len(lines), keys)
	}
}

func TestALineThatAKillCutShortCanBeSentAgain(t *testing.T) {
	const line = `{"key":"k","kind":"reply","text":"whole"}`
	folder := t.TempDir()
	if err := os.WriteFile(pathOf(folder, "s"), []byte(line[:30]), 0o600); err != nil {
		t.Fatal(err)
	}
	emit(t, folder, strings.NewReader(line))
	if lines := logged(t, folder); len(lines) != 2 || lines[0] != line[:30] || gjson.Get(lines[1], "text").Str != "whole" {
		t.Errorf("the log is %q", lines)
	}
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

func TestALineIsOnDiskWhileThePipeStaysOpen(t *testing.T) {
	folder, lines := t.TempDir(), 0
	emit(t, folder, io.MultiReader(strings.NewReader(`{"kind":"prompt"}`+"\n"), readFunc(func([]byte) (int, error) {
		lines = len(logged(t, folder))
		return 0, io.EOF
	})))
	if lines != 1 {
		t.Errorf("the log had %d lines while more was awaited", lines)
	}
}

func TestAnIDNamesAFileInTheFolderAndComesBack(t *testing.T) {
	for _, id := range []string{"..", "../../x", "/etc/x", "a b%2F", "日志"} {
		path := pathOf("/logs", id)
		if got := describe("/logs", path, "").Session.ID; CheckID(id) != nil || filepath.Dir(path) != "/logs" || got != id {
			t.Errorf("%q is kept in %s, and read as %q (%v)", id, path, got, CheckID(id))
		}
	}
	for _, id := range []string{"", " ", ".", "a\nb", "\xff", strings.Repeat("é", 50)} {
		if CheckID(id) == nil {
			t.Errorf("%q was taken for an id", id)
		}
	}
}
