// Package bench measures the real program beside the tools that it is compared with. It uses the
// Claude Code logs under $REINS_CORPUS if that is set, and generated ones otherwise.
package bench

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/loggen"
)

var (
	reins   Program
	scratch string
	homes   = map[int64]*logs{}
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "reins-bench-"); err != nil {
		panic(err)
	}
	code := WithProgram(m, &reins)
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

// rareWord is in one event of each home.
const rareWord = "xylocarp"

// logs is a home directory and its archive.
type logs struct {
	home, archive string
	files         []string
	bytes         int64
}

// asGiven stands for the size of the corpus itself, or of as much generated.
const asGiven = 119_000_000

func eachSize(b *testing.B, run func(*testing.B, *logs), sizes ...int64) {
	names := map[int64]string{asGiven: "119MB", 200e6: "200MB", 700e6: "700MB", 2e9: "2GB"}
	for _, size := range sizes {
		b.Run(names[size], func(b *testing.B) { run(b, logsOf(b, size)) })
	}
}

func logsOf(b *testing.B, size int64) *logs {
	if made, ok := homes[size]; ok {
		return made
	}
	home, err := os.MkdirTemp(scratch, "home")
	Must(b, err)
	if corpus := os.Getenv("REINS_CORPUS"); corpus != "" {
		copyWithFreshIDs(b, corpus, home, size)
	} else {
		const logSize = 600_000
		_, err := loggen.Home(home, int(size/logSize), logSize)
		Must(b, err)
	}
	marked := loggen.NewSession(1<<40, time.Now())
	Must(b, marked.Append(home, marked.Prompt("find the "+rareWord)))
	made := &logs{home: home, archive: filepath.Join(home, "archive", "reins.db"), files: logFiles(b, home)}
	for _, file := range made.files {
		info, err := os.Stat(file)
		Must(b, err)
		made.bytes += info.Size()
	}
	Must(b, exec.Command("sync").Run())
	homes[size] = made
	return made
}

func logFiles(b *testing.B, home string) (files []string) {
	Must(b, filepath.WalkDir(filepath.Join(home, ".claude"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".jsonl") {
			files = append(files, path)
		}
		return err
	}))
	return files
}

// copyWithFreshIDs repeats the corpus up to a size. Each copy has ids of its own, so that none of it
// counts as another's history, and keeps its times, which crowds the index more than real use does.
func copyWithFreshIDs(b *testing.B, corpus, home string, size int64) {
	ids := regexp.MustCompile(`([0-9a-f]{8})-[0-9a-f]{4}-|(?:msg|toolu|req)_\w{4}(\w{8})|(?:agent-|"agentId":")([0-9a-f]{7})`)
	find := func(text []byte) (starts []int) {
		for _, match := range ids.FindAllSubmatchIndex(text, -1) {
			starts = append(starts, max(match[2], match[4], match[6]))
		}
		return starts
	}
	type original struct {
		name, content     []byte
		inName, inContent []int
	}
	var originals []original
	for _, path := range logFiles(b, corpus) {
		content, err := os.ReadFile(path)
		Must(b, err)
		name := []byte(strings.TrimPrefix(path, corpus))
		originals = append(originals, original{name, content, find(name), find(content)})
	}
	for n := 0; size > 0 || n < len(originals); n++ {
		from, number := originals[n%len(originals)], n/len(originals)
		path := filepath.Join(home, string(renumber(from.name, from.inName, number)))
		Must(b, os.MkdirAll(filepath.Dir(path), 0o700))
		Must(b, os.WriteFile(path, renumber(from.content, from.inContent, number), 0o600))
		size -= int64(len(from.content))
	}
}

func renumber(text []byte, starts []int, number int) []byte {
	const digits = "0123456789abcdef"
	text = slices.Clone(text)
	for _, at := range starts {
		if number > 0 {
			text[at], text[at+1], text[at+2] = 'f', digits[number/16%16], digits[number%16]
		}
	}
	return text
}
