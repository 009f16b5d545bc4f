package insight

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// command is one simple command of a shell script.
type command struct {
	// args are its words without quotes, from the program that does the work on. Nothing is expanded.
	args []string
	// masked says that the script's exit status does not tell whether it succeeded.
	masked bool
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
		s.read(node.X, masked || node.Op != syntax.AndStmt)
		s.read(node.Y, masked || node.Op == syntax.OrStmt)
	case *syntax.Subshell:
		s.readList(node.Stmts, masked)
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

func (s *scriptReader) readCall(call *syntax.CallExpr, redirects []*syntax.Redirect, masked bool) {
	c := command{masked: masked}
	for _, word := range call.Args {
		c.args = append(c.args, s.text(word.Parts))
	}
	c.args = unwrap(c.args)
	if len(c.args) == 0 {
		return
	}
	if len(c.args) == 3 && slices.Contains([]string{"sh", "bash", "zsh"}, c.args[0]) && strings.HasSuffix(c.args[1], "c") {
		for _, inner := range commandsOf(c.args[2]) {
			inner.masked = inner.masked || masked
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
		args[0] = path.Base(args[0])
		skip := wrapperLength(args)
		if skip == 0 {
			break
		}
		for args = args[skip:]; len(args) > 0 && isWrapperOption(args[0]); {
			args = args[1:]
		}
	}
	return args
}

func wrapperLength(args []string) int {
	switch args[0] {
	case "wsl", "wsl.exe":
		return max(slices.Index(args, "--"), slices.Index(args, "-e"), 0) + 1
	case "rtk":
		if len(args) > 2 && args[1] == "test" {
			return 2
		}
		return 1
	case "env", "sudo", "nice", "nohup", "time", "timeout", "gtimeout", "stdbuf", "xvfb-run", "npx", "bunx", "pnpx", "uvx", "exec":
		return 1
	}
	if len(args) < 2 {
		return 0
	}
	switch args[0] + " " + args[1] {
	case "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "pixi run", "bundle exec", "pnpm exec", "npm exec", "yarn exec":
		return 2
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
