package tmux

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Screen is a pane at one moment.
type Screen struct {
	Title string
	// Text is the visible text, without space at the end of a line or blank lines at the bottom.
	// A no-break space reads as a space.
	Text string
	// Bright is Text without what is drawn dim, such as the hint in an empty input box.
	Bright string
	// Styled is the text with its escape sequences, for a choice that only its colour marks.
	Styled string
	// RootPID is the process that tmux started in the pane. Dead says that it has ended.
	RootPID int
	Dead    bool
	// Deaf says that keys would be ignored, or would go to other panes as well.
	Deaf bool
}

// Read captures the pane.
func (p Pane) Read(ctx context.Context) (Screen, error) {
	const format = "#{pane_pid} #{pane_dead} #{||:#{pane_input_off},#{pane_synchronized}} #{pane_title}"
	out, err := p.Server.read(ctx, []string{"display-message", "-p", "-t", p.ID, format},
		[]string{"capture-pane", "-p", "-e", "-t", p.ID})
	if err != nil {
		return Screen{}, err
	}
	head, styled, _ := strings.Cut(out, "\n")
	fields := strings.SplitN(head, " ", 4)
	if len(fields) != 4 {
		return Screen{}, fmt.Errorf("tmux describes pane %s as %q", p.ID, head)
	}
	screen := ParseScreen(styled)
	screen.RootPID, _ = strconv.Atoi(fields[0])
	screen.Dead, screen.Deaf, screen.Title = fields[1] == "1", fields[2] == "1", fields[3]
	return screen, nil
}

// ParseScreen reads the output of `tmux capture-pane -p -e`.
func ParseScreen(styled string) Screen {
	var text, bright []byte
	var now style
	cursor := 0 // the bytes at the end of bright that are one character in reverse video
	for rest := strings.ReplaceAll(styled, "\u00a0", " "); rest != ""; {
		var run, codes string
		run, rest, _ = strings.Cut(rest, "\x1b")
		text = append(text, run...)
		switch {
		case run == "":
		case now.dim:
			// A program that draws its own cursor draws it over the first character of a hint.
			bright = append(bright[:len(bright)-cursor], strings.Repeat("\n", strings.Count(run, "\n"))...)
			cursor = 0
		case now.reverse && utf8.RuneCountInString(run) == 1 && run != "\n":
			bright, cursor = append(bright, run...), len(run)
		default:
			bright, cursor = append(bright, run...), 0
		}
		if strings.HasPrefix(rest, "]") { // a hyperlink
			_, rest, _ = strings.Cut(rest, "\x1b\\")
			continue
		}
		codes, rest, _ = strings.Cut(strings.TrimPrefix(rest, "["), "m")
		now.apply(strings.Split(codes, ";"))
	}
	return Screen{Styled: styled, Text: trimLines(string(text)), Bright: trimLines(string(bright))}
}

type style struct{ dim, reverse bool }

func (s *style) apply(codes []string) {
	for i := 0; i < len(codes); i++ {
		switch code := codes[i]; code {
		case "", "0":
			*s = style{}
		case "2", "22":
			s.dim = code == "2"
		case "7", "27":
			s.reverse = code == "7"
		case "38", "48", "58": // a colour follows: 5;N or 2;R;G;B
			if i+1 < len(codes) && codes[i+1] == "2" {
				i += 2
			}
			i += 2
		}
	}
}

func trimLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}
