package agent

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"reins/internal/event"
)

// CallText describes a call for someone who is to approve it, so it leaves out no argument that has an effect.
// A known tool's subject and edits come first. Of any other tool, reins cannot tell which argument matters.
func CallText(class event.ToolClass, call event.Body) string {
	if class == "" || call.Subject == "" || call.Subject == call.Text {
		return cmp.Or(call.Text, call.Subject)
	}
	shown := []string{call.Subject}
	for _, edit := range call.Edits {
		shown = append(shown, edit.Old, edit.New, edit.Patch)
	}
	rest := call.Text
	for _, value := range shown {
		var found bool
		rest, found = cutArgument(rest, value)
		if !found { // it was worked out from a script, a patch or a list, which may hold more
			return strings.TrimSuffix(call.Subject+"\n"+call.Text, "\n")
		}
	}
	if class == event.ToolShell {
		rest = commandLabel().ReplaceAllString(rest, "")
	}
	return strings.TrimSuffix(call.Subject+"\n"+editsText(call.Edits)+rest, "\n")
}

var (
	argumentName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\w+: `) })
	// commandLabel is what the model says of its own command, which changes nothing that runs.
	commandLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^description: .*\n?`) })
)

// cutArgument takes the argument that has a value out of a call's "name: value" lines.
func cutArgument(arguments, value string) (rest string, found bool) {
	for _, name := range argumentName().FindAllStringIndex(arguments, -1) {
		if after, ok := strings.CutPrefix(arguments[name[1]:], value); ok && (after == "" || after[0] == '\n') {
			return arguments[:name[0]] + strings.TrimPrefix(after, "\n"), true
		}
	}
	return arguments, value == ""
}

// editsText shows what the edits would take out and put in.
func editsText(edits []event.Edit) string {
	var text strings.Builder
	for _, edit := range edits {
		if len(edits) > 1 {
			text.WriteString("@ " + edit.Path + "\n")
		}
		for _, side := range [][2]string{{"", edit.Patch}, {"-", edit.Old}, {"+", edit.New}} {
			for line := range strings.Lines(side[1]) {
				text.WriteString(side[0] + strings.TrimSuffix(line, "\n") + "\n")
			}
		}
	}
	return text.String()
}
