package cli

import (
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"
)

// fitHelp wraps the help between words at the width of the terminal. In a pipe it stays as it is written.
func fitHelp(root *cobra.Command) {
	show := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		if width, _, err := term.GetSize(os.Stdout.Fd()); err == nil && width > 0 {
			wrapHelp(command, width)
		}
		show(command, args)
	})
}

func wrapHelp(command *cobra.Command, width int) {
	paragraphs := strings.Split(command.Long, "\n\n")
	for i, paragraph := range paragraphs {
		if !strings.Contains("\n"+paragraph, "\n ") { // an indented one has a layout of its own
			paragraphs[i] = wrapAtSpaces(paragraph, width)
		}
	}
	command.Long = strings.Join(paragraphs, "\n\n")
	for _, child := range command.Commands() {
		indent := child.NamePadding() + 3
		child.Short = strings.ReplaceAll(wrapAtSpaces(child.Short, width-indent), "\n", "\n"+strings.Repeat(" ", indent))
	}
	command.SetUsageTemplate(strings.ReplaceAll(command.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped "+strconv.Itoa(width)+" "))
}

// wrapAtSpaces does not break at hyphens, as the library would, since that would cut a flag in two.
func wrapAtSpaces(text string, width int) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
