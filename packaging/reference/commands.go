package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reins/internal/cli"
)

// guides returns the commands that each page of the reference explains.
func guides() map[string]string {
	return map[string]string{
		"actions.md": "steer interrupt reset restart resume stop actions",
		"answer.md":  "asks approve deny answer",
		"archive.md": "index watch doctor",
		"cost.md":    "usage",
		"export.md":  "export restore forget",
		"fleet.md":   "hub join leave sync hosts",
		"guard.md":   "guard hooks",
		"native.md":  "emit inbox",
		"install.md": "completion",
		"mcp.md":     "mcp",
		"report.md":  "report corrections note",
		"review.md":  "diff undo",
		"run.md":     "run runs",
		"scripts.md": "status wait",
		"search.md":  "find search blame",
		"start.md":   "start attach worktrees dismiss",
	}
}

func guideTo(command *cobra.Command) string {
	for page, commands := range guides() {
		if slices.Contains(strings.Fields(commands), command.Name()) {
			return fmt.Sprintf("[%s](%[1]s)", page)
		}
	}
	return ""
}

func commandLists() map[string]string {
	root := cli.Commands()
	var overview []string
	var details strings.Builder
	for _, group := range root.Groups() {
		var rows [][]string
		for _, command := range root.Commands() {
			if command.GroupID == group.ID && command.IsAvailableCommand() {
				rows = append(rows, []string{fmt.Sprintf("[`%s`](#reins-%[1]s)", command.Name()), prose(command.Short), guideTo(command)})
				describe(&details, command)
			}
		}
		overview = append(overview, table([]string{strings.TrimSuffix(group.Title, ":"), "What it does", "Rules"}, rows))
	}
	return map[string]string{"overview": strings.Join(overview, "\n"), "shared flags": flagTable(root.PersistentFlags()), "commands": details.String()}
}

func describe(page *strings.Builder, command *cobra.Command) {
	fmt.Fprintf(page, "\n### %s\n\n`%s`\n\n%s.\n", command.CommandPath(), strings.TrimSuffix(command.UseLine(), " [flags]"), prose(command.Short))
	if command.Name() == "completion" { // the library's help for each shell is long
		page.WriteString("Name `bash`, `zsh`, `fish` or `powershell`. With `--help`, each says how to load its script.\n")
		return
	}
	for paragraph := range strings.SplitSeq(command.Long, "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			fmt.Fprintf(page, "\n```\n%s\n```\n", paragraph)
		} else if paragraph != "" {
			fmt.Fprintf(page, "\n%s\n", prose(strings.TrimPrefix(paragraph, command.Short+". ")))
		}
	}
	if command.Example != "" {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"))
	}
	if flags := flagTable(command.LocalFlags()); flags != "" {
		page.WriteString("\n" + flags)
	}
	for _, child := range command.Commands() {
		if !child.Hidden {
			describe(page, child)
		}
	}
}

func flagTable(flags *pflag.FlagSet) string {
	var rows [][]string
	flags.VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		if !flag.Hidden {
			rows = append(rows, []string{code(name), prose(usage)})
		}
	})
	return table([]string{"Flag", "Effect"}, rows)
}
