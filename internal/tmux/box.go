package tmux

import (
	"context"
	"regexp"
	"strings"

	"reins/internal/safetext"
)

// Box is what an input box holds of a text that was pasted into it some time ago.
type Box string

// What a box can hold.
const (
	BoxHidden Box = "hidden" // by a dialog, by work in progress, or by a screen that is not known
	BoxLacks  Box = "without the text"
	BoxHolds  Box = "the text alone"
	BoxMixed  Box = "the text, and words typed after it"
)

const (
	// Agents show a long paste as a placeholder, such as "[Pasted text #1 +30 lines]".
	placeholder = `(?i:\[pasted? [^\]]*\])`
	// wrap is what a line break and the box's frame may put between two characters.
	wrap = `[\s│┃█]*`
	// lineEnd allows for a frame, and for a side bar far to the right.
	lineEnd = `[^\pL\pN\n]*(?: {8}.*)?$`
	// sampleRunes is enough of a text to recognise it by.
	sampleRunes = 20
)

// FindText looks for a pasted text in the input box.
func (k Keyboard) FindText(ctx context.Context, text string) (Box, error) {
	screen, rule, err := k.Look(ctx)
	switch {
	case err != nil:
		return BoxHidden, err
	case rule.View == ViewReady:
		return BoxLacks, nil
	case rule.View != ViewDraft:
		return BoxHidden, nil
	}
	// What lies above the box is left out, since the conversation may quote the text.
	return draftHolds(compiled(rule.Text).FindString(screen.Text), text), nil
}

// draftOn returns the input box that a rule has recognised. It leaves out the footer, which may hold a clock.
func draftOn(screen Screen, rule Rule) string {
	box, _, _ := strings.Cut(compiled(rule.Text).FindString(screen.Text), "\n─")
	return box
}

func draftHolds(draft, text string) Box {
	runes := []rune(strings.Join(strings.Fields(safetext.Block(text)), ""))
	sample := min(len(runes), sampleRunes)
	found := func(pattern string) bool { return regexp.MustCompile(`(?m)` + pattern).MatchString(draft) }
	switch end := `(?:` + wrapped(runes[len(runes)-sample:]) + `|` + placeholder + `)`; {
	case found(end + lineEnd):
		return BoxHolds
	case found(end):
		return BoxMixed
	case found(wrapped(runes[:sample])): // a box that shows only how a text begins
		return BoxHolds
	}
	return BoxLacks
}

// wrapped returns a pattern for these characters, wherever the lines break.
func wrapped(runes []rune) string {
	quoted := make([]string, len(runes))
	for i, r := range runes {
		quoted[i] = regexp.QuoteMeta(string(r))
	}
	return strings.Join(quoted, wrap)
}
