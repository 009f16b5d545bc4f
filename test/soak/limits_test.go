package soak

import (
	"slices"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/record"
)

func TestALargeLineWorksAndAnOversizedOneIsPassedOver(t *testing.T) {
	l, log := newLab(t), NewLog(1)
	large := log.Prompt(strings.Repeat("hay stack ", 2_000_000) + "needle")
	oversized := []byte(`{"type":"user","text":"` + strings.Repeat("x", record.MaxSize) + "\"}\n")
	Must(t, log.Append(l.home, slices.Concat(large, oversized, log.Reply("the next record"))))
	if out := l.run("search", "needle OR next"); strings.Count(out, "\n") != 2 {
		t.Errorf("found %.300q", out)
	}
	if out := l.run("doctor"); !strings.Contains(out, ".jsonl:2: damaged: a record of over 64 MiB") || !strings.Contains(out, "87 MB") {
		t.Errorf("the doctor said %s", out)
	}
}
