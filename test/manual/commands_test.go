package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"reins/internal/cli"
)

var (
	notCode = regexp.MustCompile(`'[^']*'|"[^"]*"| #.*|\\\n`) // what is quoted, a comment, or the break in a long line
	// A call ends at the end of its line, or where the shell takes over.
	call      = regexp.MustCompile(`(?m)(?:^|[ (])reins((?: +[^\s#|&;<>)]+)+)`)
	plainWord = regexp.MustCompile(`^[a-z][a-z-]*$`)
)

// mistakes returns what is wrong with the calls of reins in a piece of shell.
func mistakes(root *cobra.Command, shell string) (found []string) {
	for _, match := range call.FindAllStringSubmatch(notCode.ReplaceAllString(shell, " TEXT"), -1) {
		words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(match[1]))
		if end := slices.Index(words, "--"); end >= 0 {
			words = words[:end] // the rest is the agent's
		}
		command, rest, _ := root.Find(words)
		if command.HasSubCommands() && len(rest) > 0 && plainWord.MatchString(rest[0]) {
			found = append(found, fmt.Sprintf("%s has no command %s", command.CommandPath(), rest[0]))
		}
		for _, word := range rest {
			if name, isFlag := flagName(word); isFlag && name != "help" && command.Flag(name) == nil {
				found = append(found, fmt.Sprintf("%s has no flag --%s", command.CommandPath(), name))
			}
		}
	}
	return found
}

func flagName(word string) (name string, isFlag bool) {
	word, _, _ = strings.Cut(word, "=")
	return strings.CutPrefix(word, "--")
}

func anyCommandHas(command *cobra.Command, flag string) bool {
	return command.Flag(flag) != nil || slices.ContainsFunc(command.Commands(), func(child *cobra.Command) bool { return anyCommandHas(child, flag) })
}

func TestEveryCommandAndFlagThatIsNamedExists(t *testing.T) {
	root := cli.Commands()
	root.InitDefaultHelpCmd()
	for _, page := range allPages(t) {
		text := read(t, page)
		named := blocks(text, "sh")
		for _, example := range examples(text) {
			named = append(named, example.command)
		}
		for _, span := range codeSpan.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			code := strings.ReplaceAll(span[1], "\n", " ")
			if strings.HasPrefix(code, "reins ") {
				named = append(named, code)
			}
			// The other pages also name the flags of agents.
			first, _, _ := strings.Cut(code, " ")
			if name, isFlag := flagName(first); isFlag && name != "" && slices.Contains(forUsers, page) && !anyCommandHas(root, name) {
				t.Errorf("%s: no command has the flag --%s", page, name)
			}
		}
		for _, shell := range named {
			for _, mistake := range mistakes(root, shell) {
				t.Errorf("%s: %s", page, mistake)
			}
		}
	}
}

func TestMistakesAreNoticed(t *testing.T) {
	for shell, want := range map[string]string{
		"reins stear . 'go on'":                       "reins has no command stear",
		"reins runs halt":                             "reins runs has no command halt",
		"make && reins steer . 'go --on' --budget=3":  "reins steer has no flag --budget",
		"reins start --json -- --search # or --other": "",
	} {
		if got := strings.Join(mistakes(cli.Commands(), shell), "; "); got != want {
			t.Errorf("%s: got %q, want %q", shell, got, want)
		}
	}
}
