package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	. "reins/internal/archivetest"
)

func TestFindWorksOnAnArchiveOfSchema1WhoseLogsAreGone(t *testing.T) {
	t.Parallel()
	r := released{T: t, home: t.TempDir()}
	r.archive = filepath.Join(r.home, "reins.db")
	Must(t, os.CopyFS(r.home, os.DirFS("../../store/testdata/v1")))
	if got := r.reins("find", "updating", "pricing", "--json", "--limit", "1"); gjson.Get(got, "title").Str != "Update the prices" {
		t.Errorf("find gives %s", got)
	}
}
