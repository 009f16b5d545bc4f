package export_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/export"
	"reins/test/need"
)

func TestRawExportOfEveryPublishedLogIsTheOriginal(t *testing.T) {
	home := need.Corpus(t)
	a, err := app.Open(t.Context(), app.Options{Env: agent.Env{Home: home, Getenv: func(string) string { return "" }},
		Archive: filepath.Join(t.TempDir(), "reins.db")})
	Must(t, err)
	defer a.Close()
	_, err = a.Tailer.CatchUp(t.Context(), nil)
	Must(t, err)
	files := 0
	Must(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".jsonl" {
			return err
		}
		files++
		stream, found, err := a.Store.Ingest.LastStream(t.Context(), path, "")
		if Must(t, err); !found {
			t.Fatalf("%s is not archived", path)
		}
		session, err := a.Resolve(t.Context(), stream.Session.ID)
		Must(t, err)
		var raw bytes.Buffer
		Must(t, export.Write(t.Context(), archiveOf(a.Store), session.Key, export.Options{Format: export.Raw}, &raw))
		original, err := os.ReadFile(path)
		if !bytes.Equal(raw.Bytes(), original) {
			t.Errorf("%s has %d bytes, and its export differs, with %d", path, len(original), raw.Len())
		}
		return err
	}))
	if t.Logf("compared %d files", files); files == 0 {
		t.Error("the corpus has no JSONL file")
	}
}
