package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"reins/internal/wire"
)

// The size of a reply, in bytes. Codex cuts the middle out of a result of more than about 40,000.
const (
	leastBytes   = 2_000
	defaultBytes = 16_000
	mostBytes    = 32_000
	// longestLabel bounds a title or the like, which no cursor pages through.
	longestLabel = 200
)

// paging holds the arguments that every tool takes.
type paging struct {
	Cursor   string `json:"cursor,omitempty" jsonschema:"The next_cursor of the previous reply, to carry on exactly where that ended. It remembers the other arguments."`
	MaxBytes int    `json:"max_bytes,omitempty" jsonschema:"Size limit of the reply, from 2000 to 32000. Default 16000."`
}

// footer closes every reply.
type footer struct {
	Notice     string `json:"notice,omitempty"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// errFull ends the filling of a reply.
var errFull = errors.New("the reply is full")

// page keeps the last draft of a reply that was within the size limit.
type page struct {
	maxBytes int
	text     string
}

func (p paging) page() (*page, error) {
	if p.MaxBytes != 0 && p.MaxBytes < leastBytes {
		return nil, fmt.Errorf("max_bytes must be at least %d", leastBytes)
	}
	return &page{maxBytes: min(cmp.Or(p.MaxBytes, defaultBytes), mostBytes)}, nil
}

// offer takes a draft, whose cursor must lead to all that it lacks, or returns errFull.
func (p *page) offer(draft any) error {
	var line strings.Builder
	if err := wire.WriteLine(&line, draft); err != nil {
		return err
	}
	if line.Len() > p.maxBytes {
		return errFull
	}
	p.text = strings.TrimSuffix(line.String(), "\n")
	return nil
}

// offerPart takes the draft for as much of the start of text as fits, and returns errFull.
func (p *page) offerPart(text string, draft func(part string) any) error {
	// A sliver is not worth a break in the text, unless the reply has nothing else.
	least := 1
	if p.text != "" {
		least = leastBytes / 4
	}
	part := func(size int) string { return text[:runeStart(text, size)] }
	trial := page{maxBytes: p.maxBytes}
	tooLong := sort.Search(min(len(text), p.maxBytes), func(size int) bool { return trial.offer(draft(part(size))) != nil })
	if fitting := part(max(tooLong-1, 0)); len(fitting) >= least {
		return cmp.Or(p.offer(draft(fitting)), errFull)
	}
	return errFull
}

// finish returns the reply, given how its filling ended. If nothing is left, that is whole.
func (p *page) finish(err error, whole any) (string, error) {
	if err == nil {
		err = p.offer(whole)
	}
	switch {
	case !errors.Is(err, errFull):
		return p.text, err
	case p.text == "":
		return "", fmt.Errorf("nothing fits in %d bytes beside its cursor: raise max_bytes, or shorten the arguments", p.maxBytes)
	}
	return p.text, nil
}

// runeStart moves a place in text back to the start of its character.
func runeStart(text string, at int) int {
	for start := at; at < len(text) && start >= 0 && start > at-utf8.UTFMax; start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	return min(at, len(text))
}

func clip(text string, size int) string {
	const ellipsis = "…"
	if len(text) <= size {
		return text
	}
	return text[:runeStart(text, size-len(ellipsis))] + ellipsis
}

// notNegative checks the numbers among a tool's arguments.
func notNegative(numbers ...int) error {
	for _, number := range numbers {
		if number < 0 {
			return fmt.Errorf("a position or a count cannot be negative, as %d is", number)
		}
	}
	return nil
}
