package cli

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestHelpFitsItsTerminal(t *testing.T) {
	for _, name := range []string{"", "guard", "report"} {
		command, _, err := Commands().Find(strings.Fields(name))
		if err != nil {
			t.Fatal(err)
		}
		words := strings.Fields(command.Long)
		wrapHelp(command, 80)
		for line := range strings.Lines(command.Long + "\n" + command.UsageString()) {
			if ansi.StringWidth(line) > 80 {
				t.Errorf("%s: %q is too long", name, line)
			}
		}
		if strings.Join(strings.Fields(command.Long), " ") != strings.Join(words, " ") {
			t.Errorf("%s: words were cut or lost:\n%s", name, command.Long)
		}
	}
}
