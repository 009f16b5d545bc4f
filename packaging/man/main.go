// Command man prints the manual page, which it writes from the commands' own help.
package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reins/internal/cli"
)

const ending = `.SH FILES
.TP
.I ~/.local/share/reins/reins.db
The archive. REINS_DB or XDG_DATA_HOME moves it.
.TP
.I ~/.config/reins/config.toml
The optional configuration. XDG_CONFIG_HOME moves it.
.SH EXIT STATUS
0 for success, 1 for failure or no match, 2 for a wrong call. A run has further ones: see its command.
`

func main() {
	root := cli.Commands()
	fmt.Printf(".TH REINS 1\n.SH NAME\nreins \\- %s\n.SH SYNOPSIS\n%s\n.br\nreins COMMAND [flags]\n.SH DESCRIPTION\n",
		escape(strings.ToLower(root.Short[:1])+root.Short[1:]), escape(root.Use))
	printText(root.Long)
	fmt.Println(".SH OPTIONS")
	root.PersistentFlags().VisitAll(printFlag)
	fmt.Println(".SH COMMANDS")
	printCommands(root)
	fmt.Print(ending)
}

func printCommands(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if !command.IsAvailableCommand() || command.Name() == "completion" {
			continue
		}
		fmt.Printf(".SS %s\n%s.\n", escape(strings.TrimSuffix(command.UseLine(), " [flags]")), escape(command.Short))
		printText(command.Long)
		printText(command.Example)
		command.LocalFlags().VisitAll(printFlag)
		printCommands(command)
	}
}

// printText keeps the layout of indented paragraphs.
func printText(text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		switch {
		case paragraph == "":
		case strings.Contains("\n"+paragraph, "\n "):
			fmt.Printf(".PP\n.nf\n%s\n.fi\n", escape(paragraph))
		default:
			fmt.Printf(".PP\n%s\n", escape(paragraph))
		}
	}
}

func printFlag(flag *pflag.Flag) {
	if value, usage := pflag.UnquoteUsage(flag); !flag.Hidden {
		fmt.Printf(".TP\n\\fB%s\\fR %s\n%s\n", escape("--"+flag.Name), escape(value), escape(usage))
	}
}

func escape(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n", "\n\\&").Replace(text)
}
