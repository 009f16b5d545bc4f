package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/cellbuf"
	"github.com/go-text/typesetting/font"
)

// fonts finds a face for each character through fontconfig.
type fonts struct {
	byPattern map[string]*font.Face
	byFile    map[string][]*font.Face
}

func newFonts() *fonts { return &fonts{map[string]*font.Face{}, map[string][]*font.Face{}} }

func (f *fonts) glyph(cell *cellbuf.Cell) (*font.Face, font.GID, error) {
	style := ":regular"
	if cell.Style.Attrs&cellbuf.BoldAttr != 0 {
		style = ":bold"
	}
	if cell.Style.Attrs&cellbuf.ItalicAttr != 0 {
		style += ":italic"
	}
	patterns := []string{"JetBrains Mono,monospace" + style, "DejaVu Sans Mono"}
	if cell.Width > 1 {
		patterns = []string{"Noto Color Emoji", "WenQuanYi Micro Hei"}
	}
	for _, pattern := range append(patterns, fmt.Sprintf(":charset=%x", cell.Rune)) {
		face, err := f.match(pattern)
		if err != nil {
			return nil, 0, err
		}
		if glyph, ok := face.NominalGlyph(cell.Rune); ok {
			return face, glyph, nil
		}
	}
	return nil, 0, fmt.Errorf("no installed font has %q: add one for CJK and one for emoji", cell.Rune)
}

func (f *fonts) match(pattern string) (*font.Face, error) {
	if face, ok := f.byPattern[pattern]; ok {
		return face, nil
	}
	out, err := exec.Command("fc-match", "-f", "%{index} %{file}", pattern).Output()
	if err != nil {
		return nil, fmt.Errorf("fc-match: %w", err)
	}
	number, path, _ := strings.Cut(string(out), " ")
	if f.byFile[path] == nil {
		data, err := os.ReadFile(path)
		if err == nil {
			f.byFile[path], err = font.ParseTTC(bytes.NewReader(data))
		}
		if err != nil {
			return nil, fmt.Errorf("the font for %q: %w", pattern, err)
		}
	}
	index, _ := strconv.Atoi(number)
	f.byPattern[pattern] = f.byFile[path][index&0xffff] // the high bits name an instance of a variable font
	return f.byPattern[pattern], nil
}
