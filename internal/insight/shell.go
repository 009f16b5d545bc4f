package insight

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"reins/internal/repository"
)

// command is one simple command of a shell script.
type command struct {
	// args are its words without quotes, from the program that does the work on. Nothing is expanded.
	args []string
	// masked says that the script's exit status does not tell whether it succeeded.
	masked bool
	// excused says that "|| true" or the like follows it, and downloaded that it is fed what curl or wget fetched.
	excused, downloaded bool
	// dir is where the script has gone with cd, or empty.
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

// commandsOf lists the commands that a script runs, so that one that it only quotes is not taken
// for one. A script that does not parse has none.
func commandsOf(script string) []command {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	s := &scriptReader{script: script}
	s.readList(file.Stmts, false)
	return s.commands
}

type scriptReader struct {
	script   string
	dir      string
	commands []command
}

func (s *scriptReader) readList(list []*syntax.Stmt, masked bool) {
	for i, statement := range list {
		s.read(statement, masked || i < len(list)-1)
	}
}

func (s *scriptReader) read(statement *syntax.Stmt, masked bool) {
	masked = masked || statement.Background || statement.Negated
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		s.readCall(node, statement.Redirs, masked)
	case *syntax.BinaryCmd:
		s.readBinary(node, masked)
	case *syntax.Subshell:
		outer := s.dir
		s.readList(node.Stmts, masked)
		s.dir = outer
	case *syntax.Block:
		s.readList(node.Stmts, masked)
	case *syntax.TimeClause:
		if node.Stmt != nil {
			s.read(node.Stmt, masked)
		}
	case *syntax.IfClause, *syntax.ForClause, *syntax.WhileClause:
		syntax.Walk(node, func(inner syntax.Node) bool {
			nested, ok := inner.(*syntax.Stmt)
			if ok {
				s.read(nested, true)
			}
			return !ok
		})
	}
}

func (s *scriptReader) readBinary(node *syntax.BinaryCmd, masked bool) {
	start := len(s.commands)
	s.read(node.X, masked || node.Op != syntax.AndStmt)
	middle := len(s.commands)
	s.read(node.Y, masked || node.Op == syntax.OrStmt)
	left, right := s.commands[start:middle], s.commands[middle:]
	switch {
	case len(right) == 0 || node.Op == syntax.AndStmt:
	case node.Op != syntax.OrStmt:
		right[0].downloaded = slices.ContainsFunc(left, func(c command) bool { return c.is("curl wget iwr irm") })
	case right[0].is("true :") || slices.Equal(right[0].args, []string{"exit", "0"}):
		for i := range left {
			left[i].excused = true
		}
	}
}

func (s *scriptReader) readCall(call *syntax.CallExpr, redirects []*syntax.Redirect, masked bool) {
	c := command{masked: masked, dir: s.dir}
	for _, word := range call.Args {
		c.args = append(c.args, s.text(word.Parts))
	}
	c.args = unwrap(c.args)
	if len(c.args) == 0 {
		return
	}
	if c.is("cd pushd Set-Location") && len(c.args) > 1 {
		s.dir = repository.FullPath(c.args[len(c.args)-1], s.dir)
	}
	c.downloaded = slices.ContainsFunc(c.args[1:], func(arg string) bool { return hasAnyPrefix(arg, "$(curl ", "<(curl ", "$(wget ", "<(wget ") })
	if len(c.args) == 3 && c.is("sh bash zsh") && strings.HasSuffix(c.args[1], "c") && !c.downloaded {
		for _, inner := range commandsOf(c.args[2]) {
			inner.masked, inner.dir = inner.masked || masked, repository.FullPath(inner.dir, s.dir)
			s.commands = append(s.commands, inner)
		}
		return
	}
	for _, redirect := range redirects {
		switch {
		case redirect.Hdoc != nil:
			c.input = s.text(redirect.Hdoc.Parts)
		case redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut || redirect.Op == syntax.ClbOut:
			c.outputs = append(c.outputs, output{s.text(redirect.Word.Parts), redirect.Op == syntax.AppOut})
		}
	}
	s.commands = append(s.commands, c)
}

func (s *scriptReader) text(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(s.text(part.Parts))
		default:
			text.WriteString(s.expansion(part))
		}
	}
	return text.String()
}

// expansion returns the source of a part, but the text of "$(cat <<EOF ...)", which is how agents
// quote a commit message.
func (s *scriptReader) expansion(part syntax.WordPart) string {
	if substitution, ok := part.(*syntax.CmdSubst); ok && len(substitution.Stmts) == 1 {
		if redirects := substitution.Stmts[0].Redirs; len(redirects) == 1 && redirects[0].Hdoc != nil {
			return s.text(redirects[0].Hdoc.Parts)
		}
	}
	end := min(int(part.End().Offset()), len(s.script))
	return s.script[min(int(part.Pos().Offset()), end):end]
}

// unwrap drops the programs that only start another, with their options, and the program's folder.
func unwrap(args []string) []string {
	for len(args) > 0 {
		args[0] = strings.TrimSuffix(path.Base(args[0]), ".exe")
		skip := wrapperLength(args)
		if skip == 0 {
			break
		}
		for args = args[skip:]; len(args) > 0 && isWrapperOption(args[0]); {
			if len(args) > 1 && isOneOf(args[0], "--with --project --directory --extra --group --python --package --filter --name -n -u") {
				args = args[1:]
			}
			args = args[1:]
		}
	}
	return args
}

func wrapperLength(args []string) int {
	switch args[0] {
	case "wsl":
		return max(slices.Index(args, "--"), slices.Index(args, "-e"), 0) + 1
	case "rtk":
		if len(args) > 2 && isOneOf(args[1], "test proxy err") {
			return 2
		}
		return 1
	case "env", "sudo", "nice", "nohup", "time", "timeout", "gtimeout", "stdbuf", "xvfb-run", "npx", "bunx", "pnpx", "uvx", "exec",
		"cross-env", "caffeinate", "nyc", "c8":
		return 1
	case "mise", "dotenv", "dotenvx", "doppler", "op", "infisical", "devbox", "aws-vault":
		if len(args) > 1 && args[0] == "mise" && !isOneOf(args[1], "exec x") {
			return 0
		}
		return slices.Index(args, "--") + 1
	case "nix":
		return max(slices.Index(args, "-c"), slices.Index(args, "--command")) + 1
	}
	if len(args) < 2 {
		return 0
	}
	switch args[0] + " " + args[1] {
	case "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "pixi run", "bundle exec", "pnpm exec", "npm exec", "yarn exec",
		"pnpm dlx", "bun x", "conda run", "mamba run", "micromamba run", "coverage run", "rye run", "asdf exec":
		return 2
	case "direnv exec":
		return min(3, len(args))
	}
	if strings.HasPrefix(args[0], "python") && args[1] == "-m" {
		return 2
	}
	return 0
}

// isWrapperOption knows a flag, a variable and a duration.
func isWrapperOption(arg string) bool {
	return arg == "" || arg[0] == '-' || arg[0] >= '0' && arg[0] <= '9' || strings.Contains(arg, "=")
}

// operands returns the arguments after the program that are not flags.
func (c command) operands() []string {
	return slices.DeleteFunc(slices.Clone(c.args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// is reports whether the program is one of some names, which spaces divide.
func (c command) is(programs string) bool { return isOneOf(c.args[0], programs) }

func (c command) String() string { return strings.Join(c.args, " ") }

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
	return c.is("cat head tail less grep egrep rg sed awk cut sort uniq wc tr tee jq nl echo printf ls find diff cd pwd sleep true : export set test [ "+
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
