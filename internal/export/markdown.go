package export

import (
	"bufio"
	"fmt"
	"strings"

	"reins/internal/safetext"
	"reins/store"
)

// markdown puts all that comes from a log in code, so that it is never markup.
type markdown struct {
	out *bufio.Writer
	gap string
}

func (*markdown) open([]part) {}

func (m *markdown) section(p part) {
	_, _ = fmt.Fprintf(m.out, "%s# %s\n\n%s.\n", m.gap, safetext.CodeSpan(p.title), p.about(safetext.CodeSpan))
	m.gap = "\n"
}

func (m *markdown) event(e store.Event, text string) error {
	heading := strings.TrimSuffix(fmt.Sprintf("%d. %s · %s", e.Seq, label(e, safetext.CodeSpan), loggedTime(e)), " · ")
	_, err := fmt.Fprintf(m.out, "\n### %s\n", heading)
	if strings.TrimSpace(text) != "" {
		_, err = m.out.WriteString("\n" + safetext.CodeBlock(text))
	}
	return err
}

func (*markdown) close() {}
