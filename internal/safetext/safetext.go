// Package safetext makes text from a log harmless to print in a terminal.
package safetext

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;:]*m") })

// Block keeps newlines and tabs, drops colour codes, and shows any other control character as its
// symbol, so that an escape sequence can be read but not obeyed.
func Block(s string) string {
	if strings.Contains(s, "\x1b[") {
		s = colourCodes().ReplaceAllString(s, "")
	}
	return strings.Map(harmless, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Line is Block on one line, with each run of white space as one space.
func Line(s string) string { return strings.Join(strings.Fields(Block(s)), " ") }

func harmless(r rune) rune {
	const controlPictures = 0x2400
	switch {
	case r == '\n' || r == '\t':
		return r
	case r < ' ':
		return controlPictures + r
	case r == 0x7f:
		return '␡'
	case r < 0x7f:
		return r
	case r < 0xa0, unicode.Is(unicode.Bidi_Control, r), r == '\u2028', r == '\u2029':
		return unicode.ReplacementChar
	}
	return r
}
