package terminal

import (
	"slices"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

func TestTheBackgroundReplyIsTakenOutOfTheKeys(t *testing.T) {
	for _, c := range []struct {
		reads []string
		keys  string
		want  []tea.Msg
	}{
		{[]string{"a\x1b]11;rgb:1616/1818/1d1d\ab"}, "ab", []tea.Msg{BackgroundMsg{Dark: true}}},
		{[]string{"\x1b]11;rgb:fdfd/f6", "f6/e3e3\x1b\\j"}, "j", []tea.Msg{BackgroundMsg{Dark: false}}},
		{[]string{"\x1b]11;nonsense\ak"}, "k", nil},
		{[]string{"\x1b", "\x1b[A"}, "\x1b\x1b[A", nil},
	} {
		var sent []tea.Msg
		var keys string
		f := replyFilter{send: func(msg tea.Msg) { sent = append(sent, msg) }}
		for _, read := range c.reads {
			keys += string(f.filter([]byte(read)))
		}
		if keys != c.keys || !slices.Equal(sent, c.want) {
			t.Errorf("%q gives the keys %q and %v, want %q and %v", c.reads, keys, sent, c.keys, c.want)
		}
	}
}
