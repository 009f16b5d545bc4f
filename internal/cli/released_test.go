package cli_test

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/store"
)

// released is a copy of the archive that a release wrote, in a home that has none of its logs.
type released struct {
	*testing.T
	home, archive string
}

func TestEveryReleasedArchiveOpensWhole(t *testing.T) {
	for version := 1; version <= store.SchemaVersion(); version++ {
		t.Run(fmt.Sprint("v", version), func(t *testing.T) {
			t.Parallel()
			r := released{T: t, home: t.TempDir()}
			r.archive = filepath.Join(r.home, "reins.db")
			Must(t, os.CopyFS(r.home, os.DirFS(fmt.Sprint("../../store/testdata/v", version))))
			shown, err := os.ReadFile(filepath.Join(r.home, "shown.txt"))
			Must(t, err)

			r.wantShown(string(shown), true)
			if morning := r.reins("report", "--since", "2020", "--cached", "--json"); !strings.Contains(morning, `"verdict":{"tests":"failed","seq":`) {
				t.Errorf("no session has the verdict that its tests failed:\n%s", morning)
			}
			r.reins("doctor")
			WantSame(t, schemaOf(t, r.archive), schemaOf(t, New(t).Path()))
			r.reins("index", "--rebuild")
			r.wantShown(string(shown), false)
		})
	}
}

func (r released) reins(args ...string) string {
	r.Helper()
	var stderr strings.Builder
	command := exec.Command("reins", append([]string{"--db", r.archive}, args...)...)
	command.Dir, command.Env, command.Stderr = r.home, []string{"HOME=" + r.home, "TZ=UTC", "GORACE=atexit_sleep_ms=0"}, &stderr
	out, err := command.Output()
	if err != nil {
		r.Fatalf("reins %s: %v: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out)
}

// wantShown repeats each recorded command. A log is recorded as its digest.
func (r released) wantShown(shown string, withLogs bool) {
	for _, part := range strings.Split("\n"+shown, "\n$ ")[1:] {
		call, want, _ := strings.Cut(strings.TrimSpace(part), "\n")
		if session, isLog := strings.CutPrefix(call, "export "); !isLog {
			got := r.reins(append(strings.Fields(call), "--cached", "--json")...)
			r.wantLines(call, strings.Split(strings.TrimSpace(got), "\n"), strings.Split(want, "\n"))
		} else if withLogs && fmt.Sprintf("%x", sha256.Sum256([]byte(r.reins("export", session, "--format", "raw", "--cached")))) != want {
			r.Errorf("reins %s gives other bytes", call)
		}
	}
}

// wantLines lets a later release add fields and correct prices, and order events of one instant otherwise.
func (r released) wantLines(call string, got, want []string) {
	fieldsOf := func(line string) (fields map[string]json.RawMessage) {
		Must(r, json.Unmarshal([]byte(line), &fields))
		return fields
	}
	if len(got) != len(want) {
		r.Errorf("reins %s gives %d lines, want %d", call, len(got), len(want))
	}
	for _, line := range want {
		if !slices.ContainsFunc(got, func(candidate string) bool {
			have := fieldsOf(candidate)
			for name, value := range fieldsOf(line) {
				if !keeps(have[name], value) && !slices.Contains([]string{"cost_usd", "unpriced_models"}, name) {
					return false
				}
			}
			return true
		}) {
			r.Errorf("reins %s no longer gives %s", call, line)
		}
	}
}

// keeps reports whether a value is as it was, but for fields that an object has gained.
func keeps(now, was json.RawMessage) bool {
	var have, had map[string]json.RawMessage
	if json.Unmarshal(now, &have) != nil || json.Unmarshal(was, &had) != nil || have == nil || had == nil {
		return string(now) == string(was)
	}
	for name, value := range had {
		if !keeps(have[name], value) {
			return false
		}
	}
	return true
}

// schemaOf shows a change to the tables that has no migration.
func schemaOf(t *testing.T, archive string) []string {
	db, err := sql.Open("sqlite", archive)
	Must(t, err)
	defer db.Close()
	var statements string
	Must(t, db.QueryRow(`SELECT group_concat(sql, ';;' ORDER BY name) FROM sqlite_schema`).Scan(&statements))
	return strings.Split(statements, ";;")
}
