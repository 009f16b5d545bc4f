package safetext

import "strings"

// CodeSpan is Line as Markdown code, so that it is never markup.
func CodeSpan(text string) string {
	text = Line(text)
	if text == "" {
		return ""
	}
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// CodeBlock is Block as a fenced block of Markdown.
func CodeBlock(text string) string {
	text = strings.TrimRight(Block(text), "\n")
	fence := fenceFor(text, 3)
	return fence + "text\n" + text + "\n" + fence + "\n"
}

// fenceFor returns more backticks than any run of them in text.
func fenceFor(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
