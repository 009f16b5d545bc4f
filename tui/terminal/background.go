package terminal

import (
	"bytes"
	"os"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// BackgroundMsg is the terminal's answer about its background colour. Some never send one.
type BackgroundMsg struct{ Dark bool }

const backgroundReply = "\x1b]11;"

// replyFilter takes the answer out of the input, where Bubble Tea would read it as keys. Nothing
// waits for it, so no key is lost and no terminal can delay the first frame.
type replyFilter struct {
	*os.File
	send func(tea.Msg)
	// reply is the answer so far, while one is arriving.
	reply []byte
}

func (f *replyFilter) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	return len(f.filter(p[:n])), err
}

// filter removes the answer from input, in place.
func (f *replyFilter) filter(input []byte) []byte {
	const longestReply = 40
	keys := input[:0]
	for i, b := range input {
		if f.reply == nil && !bytes.HasPrefix(input[i:], []byte(backgroundReply)) {
			keys = append(keys, b)
			continue
		}
		f.reply = append(f.reply, b)
		if b != ansi.BEL && b != '\\' && len(f.reply) < longestReply {
			continue
		}
		if colour := ansi.XParseColor(string(bytes.TrimRight(f.reply[len(backgroundReply):], "\a\x1b\\"))); colour != nil {
			red, green, blue, _ := colour.RGBA()
			f.send(BackgroundMsg{Dark: 3*red+6*green+blue < 10*0x8000})
		}
		f.reply = nil
	}
	return keys
}
