package loggen

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Words follow Zipf's law, so CommonWord is in most events and most other words in few.
const (
	CommonWord = "the"
	vocabulary = 200_000
)

func word(rank uint64) string {
	common := [...]string{CommonWord, "a", "to", "if", "err", "return", "func", "test", "file", "of", "in", "is", "nil", "string"}
	syllables := [...]string{"ba", "con", "de", "er", "fi", "get", "han", "in", "lo", "men", "or", "par", "re", "set", "ter", "ul"}
	if rank < uint64(len(common)) {
		return common[rank]
	}
	var text string
	for ; rank > 0; rank /= uint64(len(syllables)) {
		text += syllables[rank%uint64(len(syllables))]
	}
	return text
}

// Text returns about size bytes of words, in lines.
func (s *Session) Text(size int) string {
	const separators = "     ..(_,\n"
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(word(s.words.Uint64()))
		text.WriteByte(separators[s.random.IntN(len(separators))])
	}
	return text.String()
}

// file returns one of a project's few source files, the same each time, as real sessions reread theirs.
func (s *Session) file(number int) (path, content string) {
	reader := &Session{random: rand.New(rand.NewPCG(uint64(number), uint64(s.ID[0])))}
	reader.words = rand.NewZipf(reader.random, 1.2, 2, vocabulary)
	return fmt.Sprintf("%s/src/%s.go", s.Cwd, word(uint64(300+number))), reader.Text(3000 + 1500*number)
}

// Turn is a prompt, some work and a reply, with a compaction first when the context is full.
// As in real logs, about a quarter of the bytes are text to index.
func (s *Session) Turn() []byte {
	const fullContext, files = 900_000, 12
	var lines []byte
	if s.context > fullContext {
		lines = s.Compaction(s.Text(4000))
	}
	lines = append(lines, s.Prompt(s.Text(40+s.random.IntN(300)))...)
	path, content := s.file(s.random.IntN(files))
	for range 2 + s.random.IntN(25) {
		switch pick := s.random.IntN(10); {
		case pick < 2:
			lines = append(lines, s.Thinking(s.Text(100+s.random.IntN(800)))...)
		case pick < 4:
			lines = append(lines, s.Tool("Read", map[string]string{"file_path": path}, content[:len(content)/2], false)...)
		case pick < 6:
			edit := map[string]string{"file_path": path, "old_string": content[:200], "new_string": s.Text(300)}
			lines = append(lines, s.tool("Edit", edit, block{Content: "The file has been updated."}, toolUseResult{OriginalFile: content})...)
		default:
			command := map[string]string{"command": "go test ./" + word(s.words.Uint64()) + "/..."}
			lines = append(lines, s.Tool("Bash", command, s.Text(20+s.random.IntN(1500)), s.random.IntN(10) == 0)...)
		}
	}
	return append(lines, s.Reply(s.Text(100+s.random.IntN(900)))...)
}

// Append adds lines to the session's log under home, making it if needed.
func (s *Session) Append(home string, lines []byte) error { return AppendFile(s.Path(home), lines) }

// AppendFile adds lines to a file, making it and its folder if needed.
func AppendFile(path string, lines []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// Fill appends turns to the session's log under home until it has grown by at least size bytes.
func (s *Session) Fill(home string, size int64) error {
	for size > 0 {
		turn := s.Turn()
		if err := s.Append(home, turn); err != nil {
			return err
		}
		size -= int64(len(turn))
	}
	return nil
}

// Home writes count logs of about size bytes each, an hour apart and in the past. A size of zero
// gives each only a prompt and a reply.
func Home(home string, count int, size int64) ([]*Session, error) {
	first := time.Date(2025, time.January, 6, 9, 0, 0, 0, time.UTC)
	sessions := make([]*Session, count)
	for i := range sessions {
		s := NewSession(uint64(i), first.Add(time.Duration(i)*time.Hour))
		if err := s.Append(home, append(s.Prompt(s.Text(60)), s.Reply(s.Text(200))...)); err != nil {
			return nil, err
		}
		if err := s.Fill(home, size); err != nil {
			return nil, err
		}
		if err := os.Chtimes(s.Path(home), s.Now, s.Now); err != nil {
			return nil, err
		}
		sessions[i] = s
	}
	return sessions, nil
}
