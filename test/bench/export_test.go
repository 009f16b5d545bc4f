package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

// BenchmarkExportLineage has a family of a tenth of the size for its peer. Each member has 500 kB.
func BenchmarkExportLineage(b *testing.B) {
	l := &logs{home: b.TempDir(), archive: filepath.Join(b.TempDir(), "reins.db")}
	root := loggen.NewSession(0, time.Now().AddDate(0, 0, -7))
	Must(b, root.Append(l.home, root.Prompt("the root")))
	members := 0
	peakWith := func(count int) (megabytes float64) {
		for ; members < count; members++ {
			child := loggen.NewSession(uint64(members+1), root.Now)
			content := child.Prompt(child.Text(100_000))
			for len(content) < 500_000 {
				content = append(content, child.Turn()...)
			}
			path := filepath.Join(filepath.Dir(root.Path(l.home)), root.ID, "subagents", fmt.Sprintf("agent-a%016d.jsonl", members))
			Must(b, loggen.AppendFile(path, bytes.ReplaceAll(content, []byte(child.ID), []byte(root.ID))))
		}
		Must(b, l.reins("index")().Run())
		for _, format := range []string{"raw", "jsonl", "markdown", "html"} {
			megabytes = max(megabytes, peakOfExport(b, l.reins("export", root.ID, "--lineage", "--format", format)(), count*100_000))
		}
		return megabytes
	}
	small := peakWith(40)
	large := peakWith(400)
	report(b, map[string]float64{"40-members-MB": small, "400-members-MB": large, "ratio": large / small})
}

// peakOfExport asks the process for its memory as its output is read, which must be at least so many bytes.
func peakOfExport(b *testing.B, export *exec.Cmd, least int) (megabytes float64) {
	const step = 100_000
	out, err := export.StdoutPipe()
	Must(b, errors.Join(err, export.Start()))
	running, err := process.NewProcess(int32(export.Process.Pid))
	Must(b, err)
	written := 0
	for ; err == nil; written += step {
		if memory, err := running.MemoryInfo(); err == nil {
			megabytes = max(megabytes, float64(memory.RSS)/1e6)
		}
		_, err = io.CopyN(io.Discard, out, step)
	}
	if Must(b, export.Wait()); written < least {
		b.Fatalf("only %d bytes were exported", written)
	}
	return megabytes
}
