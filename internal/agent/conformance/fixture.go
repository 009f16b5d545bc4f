package conformance

import (
	"bytes"
	"database/sql"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reins/internal/event"
)

const readMark = "-- read"

type fixture struct {
	agent  event.Agent
	folder string
	files  []file
}

type file struct {
	// name is the path below the home directory.
	name     string
	content  []byte
	database bool
	// side and attachment are what the agent took the file for.
	side, attachment bool
}

func (s Suite) fixtures(t testing.TB, name event.Agent) []fixture {
	entries, _ := os.ReadDir(filepath.Join(s.Fixtures, string(name))) // reported below
	var all []fixture
	for _, entry := range entries {
		if entry.IsDir() {
			folder := filepath.Join(s.Fixtures, string(name), entry.Name())
			all = append(all, fixture{name, folder, readFiles(t, os.DirFS(folder))})
		}
	}
	if len(all) == 0 {
		t.Fatalf("%s has no fixtures in %s", name, s.Fixtures)
	}
	return all
}

func readFiles(t testing.TB, folder fs.FS) []file {
	var files []file
	must(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var f file
		f.name, f.database = strings.CutSuffix(path, ".sql")
		f.content, err = fs.ReadFile(folder, path)
		files = append(files, f)
		return err
	}))
	return files
}

// savedOnWindows adds a byte order mark, carriage returns and blank lines, and drops the last newline.
func savedOnWindows(files []file) []file {
	files = slices.Clone(files)
	for i, f := range files {
		if !f.database && !f.attachment && filepath.Ext(f.name) != ".zst" {
			text := bytes.ReplaceAll(bytes.TrimSuffix(f.content, []byte("\n")), []byte("\n"), []byte("\r\n\r\n"))
			files[i].content = append([]byte("\ufeff"), text...)
		}
	}
	return files
}

// piece is bytes to append to a file, or statements to run on a database.
type piece struct {
	file
	// settle says that what follows would destroy something that reins has to have seen.
	settle bool
}

// pieces cuts a file at random, or with no source of chance only where its script asks for a read.
func (f file) pieces(chance *rand.Rand, cuts int) []piece {
	ends := map[int]bool{len(f.content): false}
	var places []int
	if f.database {
		places = statementEnds(f.content, ends)
	} else if filepath.Ext(f.name) != ".zst" { // a packed file is put in place whole
		for i := 1; i < len(f.content); i++ {
			places = append(places, i)
		}
	}
	for i := 0; chance != nil && len(places) > 0 && i < cuts; i++ {
		if at := places[chance.IntN(len(places))]; !ends[at] {
			ends[at] = false
		}
	}
	var all []piece
	from := 0
	for to := range len(f.content) + 1 {
		if settle, isEnd := ends[to]; isEnd {
			all, from = append(all, piece{file{name: f.name, content: f.content[from:to], database: f.database}, settle}), to
		}
	}
	return all
}

// statementEnds returns where a script can be cut, and adds its read marks to marks.
func statementEnds(script []byte, marks map[int]bool) []int {
	var ends []int
	at, quoted, nested := 0, false, false
	for raw := range strings.Lines(string(script)) {
		at += len(raw)
		line := strings.ToUpper(strings.TrimSpace(raw))
		if !quoted && strings.HasPrefix(line, "--") {
			if strings.EqualFold(line, readMark) {
				marks[at] = true
			}
			continue
		}
		if !quoted && (strings.HasPrefix(line, "BEGIN") || strings.HasPrefix(line, "CREATE TRIGGER")) {
			nested = true
		}
		quoted = quoted != (strings.Count(line, "'")%2 == 1)
		if !quoted && (strings.HasSuffix(line, "COMMIT;") || strings.HasSuffix(line, "END;")) {
			nested = false
		}
		if !quoted && !nested && strings.HasSuffix(line, ";") {
			ends = append(ends, at)
		}
	}
	return ends
}

// install writes files and catches up. Given a source of chance, it writes them in interleaved
// pieces, and a new reins reads after each.
func (m *machine) install(files []file, chance *rand.Rand) {
	const cutsInAll, leastCuts = 12, 2
	var queues [][]piece
	for _, f := range files {
		queues = append(queues, f.pieces(chance, max(leastCuts, cutsInAll/len(files))))
	}
	for len(queues) > 0 {
		i := 0
		if chance != nil {
			i = chance.IntN(len(queues))
		}
		next := queues[i][0]
		queues[i] = queues[i][1:]
		if len(queues[i]) == 0 {
			queues = slices.Delete(queues, i, i+1)
		}
		m.write(next.file)
		if next.settle || chance != nil {
			_ = m.read() // half a log may not be readable yet
		}
		if chance != nil {
			m.restart()
		}
	}
	m.catchUp()
}

func (m *machine) write(f file) {
	path := m.path(f)
	must(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	if !strings.HasPrefix(f.name, ".") && !m.served && !slices.Contains(m.named, path) {
		m.named = append(m.named, path)
	}
	if f.database {
		db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=synchronous(off)"}).String())
		must(m.t, err)
		_, err = db.ExecContext(m.t.Context(), string(f.content))
		must(m.t, err)
		must(m.t, db.Close())
	} else {
		log, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
		must(m.t, err)
		_, err = log.Write(f.content)
		must(m.t, err)
		must(m.t, log.Close())
	}
	m.touch([]file{f})
}

// touch makes files look changed, however coarse the file system's clock is.
func (m *machine) touch(files []file) {
	m.clock = m.clock.Add(time.Second)
	for _, f := range files {
		must(m.t, os.Chtimes(m.path(f), m.clock, m.clock))
	}
}
