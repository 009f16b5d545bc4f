package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reins/internal/human"
	"reins/store"
)

// explainMistakes has a wrong command, flag or number of arguments say what was probably meant.
func explainMistakes(root *cobra.Command) {
	root.SetFlagErrorFunc(explainFlag)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Args = knownTopic
			continue
		case "completion": // the library checks no arguments of a command that only has help
			command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		explainArguments(command)
	}
}

// commandOrPaths refuses a word that is neither a command nor a file: most likely a mistyped command.
func commandOrPaths(root *cobra.Command, paths []string) error {
	for i, path := range paths {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if i > 0 || strings.ContainsAny(path, "/.") {
			return fmt.Errorf("%s: no such file or directory; name a log, or a folder of logs", path)
		}
		return unknownCommand(root, path)
	}
	return nil
}

func knownTopic(help *cobra.Command, words []string) error {
	command, rest, err := help.Root().Find(words)
	if err != nil || len(rest) == 0 || !command.HasAvailableSubCommands() {
		return err
	}
	return unknownCommand(command, rest[0])
}

// otherNames are what other programs call our commands.
func otherNames() map[string]string {
	return map[string]string{
		"ls": "sessions", "list": "sessions", "ps": "sessions --live", "log": "events", "logs": "events", "show": "events", "tail": "events --follow",
		"grep": "search", "cost": "usage", "kill": "stop", "send": "steer", "new": "start", "rm": "forget", "delete": "forget",
		"config": "doctor", "setup": "doctor", "init": "doctor", "review": "diff", "revert": "undo", "allow": "approve",
	}
}

func subcommands(parent *cobra.Command) (names []string) {
	for _, command := range parent.Commands() {
		if !command.Hidden {
			names = append(names, command.Name())
		}
	}
	return names
}

func unknownCommand(parent *cobra.Command, typed string) error {
	meant, found := human.Closest(typed, subcommands(parent))
	if other, known := otherNames()[typed]; known && !parent.HasParent() {
		meant, found = other, true
	}
	switch {
	case found:
		return fmt.Errorf("unknown command %q; did you mean `%s %s`?", typed, parent.CommandPath(), meant)
	case parent.HasParent():
		return fmt.Errorf("unknown command %q; `%s` has the commands %s", typed, parent.CommandPath(), strings.Join(subcommands(parent), ", "))
	}
	return fmt.Errorf("unknown command %q, and there is no such file or directory", typed)
}

// explainArguments puts a command's own form in place of the library's count of arguments.
func explainArguments(command *cobra.Command) {
	for _, child := range command.Commands() {
		explainArguments(child)
	}
	check := command.Args
	if check == nil {
		return
	}
	command.Args = func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		if err == nil || !strings.Contains(err.Error(), "arg(s)") && !strings.HasPrefix(err.Error(), "unknown command") {
			return err // the command has words of its own for it
		}
		form := strings.ReplaceAll(cmd.UseLine(), " [flags]", "")
		for most := len(args) - 1; most >= 0; most-- {
			switch {
			case check(cmd, args[:most]) != nil:
			case most == 0 && cmd.HasAvailableSubCommands():
				return unknownCommand(cmd, args[0])
			case cmd.Flags().Lookup("run") != nil && most == 0 && isNumber(args[0]):
				return fmt.Errorf("a run is named with --run; did you mean `%s --run %s`?", cmd.CommandPath(), args[0])
			default:
				return fmt.Errorf("%.50q is one argument too many; the form is `%s`", args[most], form)
			}
		}
		if strings.Contains(form, "SESSION") && len(args) == 0 {
			return fmt.Errorf("name a session: an id from `reins sessions`, or . for the one in this directory; the form is `%s`", form)
		}
		return fmt.Errorf("an argument is missing; the form is `%s`", form)
	}
}

func isNumber(word string) bool {
	_, err := strconv.ParseUint(word, 10, 63)
	return err == nil
}

func explainFlag(command *cobra.Command, err error) error {
	if !command.HasParent() { // a mistyped command has none of the flags that follow it
		if mistyped := commandOrPaths(command, command.Flags().Args()); mistyped != nil {
			return mistyped
		}
	}
	if wrong, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s cannot be %.50q: %s", wrong.GetFlag().Name, wrong.GetValue(), whatItTakes(wrong))
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		value, _ := pflag.UnquoteUsage(bare.GetFlag())
		return fmt.Errorf("--%s needs a value, as in --%[1]s %s", bare.GetFlag().Name, value)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	typed, dashes := unknown.GetSpecifiedName(), "--"
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		typed, dashes = letters, "-"
	}
	return fmt.Errorf("unknown flag %s%s%s", dashes, typed, flagMeant(command, typed, dashes))
}

func flagMeant(command *cobra.Command, typed, dashes string) string {
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	switch meant, found := human.Closest(typed, names); {
	case slices.Contains(subcommands(command), typed):
		return fmt.Sprintf("; did you mean `%s %s`?", command.CommandPath(), typed)
	case found:
		return "; did you mean --" + meant + "?"
	case strings.Contains(command.Use, "AGENT FLAGS"):
		return "; a flag for the agent goes at the end, after --"
	case dashes == "-" && strings.Contains(command.Use, " "):
		return "; put -- before an argument that starts with a dash"
	}
	return ""
}

// whatItTakes rewords the errors of the library's own kinds of flag, which speak of Go's parsers.
func whatItTakes(wrong *pflag.InvalidValueError) string {
	switch wrong.GetFlag().Value.Type() {
	case "duration":
		return "it takes a time with its unit, such as 90s, 15m or 8h"
	case "int", "int64", "float64":
		return "it takes a number"
	case "bool":
		return "it takes no value"
	}
	return wrong.Unwrap().Error()
}

// adviceFor says what to do about an error from deep below, where the command is not known.
func adviceFor(command *cobra.Command, err error) string {
	switch missing := errors.Is(err, store.ErrNotFound) && !strings.Contains(err.Error(), "`reins "); {
	case store.IsCorrupt(err):
		return "the archive is left as it is; `reins doctor --repair` salvages it into a new file"
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return "free some space and try again; `reins forget --older-than AGE` makes the archive smaller"
	case errors.Is(err, fs.ErrPermission):
		return "check who owns that path and who may use it, with `ls -ld`"
	case missing && command.Name() == "actions":
		return "`reins actions` lists the actions and their ids"
	case missing && command.Name() == "note":
		return "`reins events SESSION` numbers the events, and `reins note SESSION` the notes"
	}
	return ""
}
