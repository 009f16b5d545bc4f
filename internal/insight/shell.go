package insight

import (
	"cmp"
	"slices"
	"strings"
)

// command is one simple command of a shell script.
type command struct {
	// args are its words without quotes, from the program that does the work on. Nothing is expanded.
	args []string
	// env holds the NAME=VALUE words before the program.
	env []string
	// origin is the find command that starts it, if one does.
	origin string
	// masked says that the script's exit status does not tell whether it succeeded.
	masked bool
	// guards is how many of the next commands run only if it succeeds.
	guards int
	// excuse is the "true", or the like, that "||" puts after it.
	excuse string
	// downloaded says that it is fed what curl or wget fetched, and fed that xargs gives it more operands.
	downloaded, fed bool
	// contained says that it runs in a container, whose paths are not this machine's.
	contained bool
	// dir is where it runs, or empty for the session's directory.
	dir string
	// input is its here-document.
	input   string
	outputs []output
}

// output is a file that a command is redirected to.
type output struct {
	path    string
	appends bool
}

// operands returns the arguments after the program that are not flags.
func (c command) operands() []string {
	return slices.DeleteFunc(slices.Clone(c.args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// options divides arguments into options and operands. Valued lists the options that take a value, such as "-e --expression".
// A cluster such as "-ne" is taken apart.
func options(args []string, valued string) (given map[string][]string, operands []string) {
	given = map[string][]string{}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return given, append(operands, args[i+1:]...)
		}
		if len(arg) < 2 || arg[0] != '-' {
			operands = append(operands, arg)
			continue
		}
		name, value, _ := strings.Cut(arg, "=")
		if arg[1] != '-' {
			name, value = arg[:2], arg[2:]
			for ; value != "" && !isOneOf(name, valued); name, value = "-"+value[:1], value[1:] {
				given[name] = append(given[name], "")
			}
		}
		if value == "" && isOneOf(name, valued) && i+1 < len(args) {
			i++
			value = args[i]
		}
		given[name] = append(given[name], value)
	}
	return given, operands
}

// valuesOf returns what was given for some options, which spaces divide. One that takes no value has an empty one.
func valuesOf(given map[string][]string, names string) (values []string) {
	for name := range strings.FieldsSeq(names) {
		values = append(values, given[name]...)
	}
	return values
}

// is reports whether the program is one of some names, which spaces divide.
func (c command) is(programs string) bool { return isOneOf(c.args[0], programs) }

func (c command) String() string { return cmp.Or(c.origin, strings.Join(c.args, " ")) }

// git returns the subcommand of a git command and what follows it, and nothing for another program.
func (c command) git() (subcommand string, args []string) {
	args = c.args[1:]
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		if args[0] == "-C" || args[0] == "-c" {
			args = args[1:]
		}
		args = args[1:]
	}
	if !c.is("git") || len(args) == 0 || hasOneOf(args, "--dry-run --help -h") {
		return "", nil
	}
	return args[0], args[1:]
}

// onlyShows reports whether a command does no work of its own, so that a test summary in its output is an old one.
func (c command) onlyShows() bool {
	if subcommand, _ := c.git(); c.is("git") {
		return !isOneOf(subcommand, "commit push merge rebase bisect") // these run hooks or commands
	}
	if c.is("source .") {
		return containsAny(c.String(), "activate", "env", "rc", "profile", "nvm")
	}
	return c.is("cat head tail less grep egrep rg sed awk cut sort uniq wc tr tee jq nl echo printf ls find diff cd pwd sleep true : export set test [ "+
		"column paste tac bat more zcat strings basename dirname realpath readlink seq read pushd popd command type touch "+
		"gh glab curl wget ps date stat file which mkdir cp mv rm journalctl reins Get-Content Select-String Select-Object Set-Location") ||
		c.is("docker kubectl podman") && slices.Contains(c.args, "logs")
}

func isOneOf(word, words string) bool {
	for candidate := range strings.FieldsSeq(words) {
		if candidate == word {
			return true
		}
	}
	return false
}

func hasOneOf(args []string, words string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return isOneOf(arg, words) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
