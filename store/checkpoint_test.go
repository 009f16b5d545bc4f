package store_test

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"testing"

	. "reins/internal/archivetest"
)

func TestTheWriteAheadLogShrinksAfterABurst(t *testing.T) {
	const usual = 8 << 20
	m, log := New(t), NewLog(0)
	sizeOf := func(suffix string) int64 {
		info, err := os.Stat(m.Path() + suffix)
		Must(t, err)
		return info.Size()
	}
	noise := make([]byte, usual+1<<20)
	_, _ = rand.Read(noise)
	m.Append(log, log.Prompt("begin"), []byte(`{"type":"mode","noise":"`),
		base64.StdEncoding.AppendEncode(nil, noise), []byte("\"}\n"))
	Eventually(t, "the burst moves into the archive's own file", func() bool {
		m.Append(log, log.Reply("more"))
		m.CatchUp()
		return sizeOf("") > usual && sizeOf("-wal") <= usual
	})
}
