package cli_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	. "reins/internal/archivetest"
)

// logCase is the case.json of a folder in testdata/cases. The folder's home/ holds the logs, and a file there that is
// named *.db.sql is the dump of a database.
type logCase struct {
	About  string
	Env    map[string]string // $HOME stands for the copy of home/
	Checks []caseCheck
}

// caseCheck is a command, and what its JSON must show.
type caseCheck struct {
	Args  []string
	Count *int            // of lines
	First json.RawMessage // some of the first line's fields; a number with a decimal point may be 1% off
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/cases/*/case.json")
	if err != nil || len(files) == 0 {
		t.Fatal("there are no cases", err)
	}
	for _, file := range files {
		folder := filepath.Dir(file)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			Must(t, os.CopyFS(home, os.DirFS(filepath.Join(folder, "home"))))
			loadDumps(t, home)
			readCase(t, folder).check(t, home, filepath.Join(t.TempDir(), "reins.db"))
		})
	}
}

// TestCasesInAReleasedArchive starts from what a release made of a case's logs, which are gone.
// testdata/cases/archive.sh makes such an archive.
func TestCasesInAReleasedArchive(t *testing.T) {
	files, err := filepath.Glob("testdata/cases/*/released.db.gz")
	if err != nil || len(files) == 0 {
		t.Fatal("there are no archives", err)
	}
	for _, file := range files {
		folder := filepath.Dir(file)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			archive := filepath.Join(t.TempDir(), "reins.db")
			Must(t, os.WriteFile(archive, gunzip(t, file), 0o600))
			readCase(t, folder).check(t, t.TempDir(), archive)
		})
	}
}

func gunzip(t *testing.T, file string) []byte {
	packed, err := os.ReadFile(file)
	Must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	Must(t, err)
	content, err := io.ReadAll(reader)
	Must(t, err)
	return content
}

func readCase(t *testing.T, folder string) (c logCase) {
	text, err := os.ReadFile(filepath.Join(folder, "case.json"))
	Must(t, err)
	Must(t, json.Unmarshal(text, &c))
	if len(c.Checks) == 0 {
		t.Fatal("the case checks nothing")
	}
	return c
}

func loadDumps(t *testing.T, home string) {
	Must(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".db.sql") {
			return err
		}
		dump, err := os.ReadFile(path)
		Must(t, err)
		db, err := sql.Open("sqlite", strings.TrimSuffix(path, ".sql"))
		Must(t, err)
		_, err = db.Exec(string(dump))
		return errors.Join(err, db.Close(), os.Remove(path))
	}))
}

func (c logCase) check(t *testing.T, home, archive string) {
	env := []string{"HOME=" + home, "TMUX_TMPDIR=" + home, "REINS_DB=" + archive, "TZ=UTC", "GORACE=atexit_sleep_ms=0"}
	for name, value := range c.Env {
		env = append(env, name+"="+strings.ReplaceAll(value, "$HOME", home))
	}
	for _, check := range c.Checks {
		var stderr strings.Builder
		command := exec.CommandContext(t.Context(), "reins", append(check.Args, "--json")...)
		command.Dir, command.Env, command.Stderr = home, env, &stderr
		out, err := command.Output()
		first, _, _ := strings.Cut(string(out), "\n")
		lines := strings.Count(string(out), "\n")
		noMatch := command.ProcessState.ExitCode() == 1 && check.Count != nil && *check.Count == 0
		switch {
		case err != nil && !noMatch:
			t.Errorf("%s: %v: %s", command.Args, err, stderr.String())
		case check.Count != nil && lines != *check.Count:
			t.Errorf("%s gives %d lines, want %d:\n%s", command.Args, lines, *check.Count, out)
		case check.First != nil && !fits(check.First, json.RawMessage(first)):
			t.Errorf("%s begins with\n%s\nwant %s", command.Args, first, check.First)
		}
	}
	if t.Failed() {
		t.Log(c.About)
	}
}

// fits reports whether got has all that want has.
func fits(want, got json.RawMessage) bool {
	var wantFields, gotFields map[string]json.RawMessage
	if json.Unmarshal(want, &wantFields) == nil && wantFields != nil {
		if json.Unmarshal(got, &gotFields) != nil || gotFields == nil {
			return false
		}
		for name, value := range wantFields {
			if !fits(value, gotFields[name]) {
				return false
			}
		}
		return true
	}
	var wantValue, gotValue any
	if json.Unmarshal(want, &wantValue) != nil || json.Unmarshal(got, &gotValue) != nil {
		return false
	}
	if amount, isNumber := wantValue.(float64); isNumber && strings.Contains(string(want), ".") {
		have, isNumber := gotValue.(float64)
		return isNumber && math.Abs(have-amount) <= math.Abs(amount)/100
	}
	return reflect.DeepEqual(wantValue, gotValue)
}
