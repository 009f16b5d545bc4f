package insight

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"reins/internal/repository"
)

// commandsOf lists the commands that a script runs, so that one that it only quotes is not taken
// for one. A script that does not parse has none.
func commandsOf(script string) []command { return commandsIn(script, "") }

// commandsIn is commandsOf for a script that starts in dir.
func commandsIn(script, dir string) []command {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	s := &scriptReader{script: script, dir: dir}
	return s.readList(file.Stmts)
}

type scriptReader struct {
	script, dir string
}

func masked(commands []command) []command {
	for i := range commands {
		commands[i].masked = true
	}
	return commands
}

func (s *scriptReader) readList(list []*syntax.Stmt) (commands []command) {
	last := 0
	for _, statement := range list {
		last = len(commands)
		commands = append(commands, s.read(statement)...)
	}
	masked(commands[:last])
	return commands
}

func (s *scriptReader) read(statement *syntax.Stmt) []command {
	var substituted, commands []command
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		substituted, commands = s.readNested(node), s.readCall(node)
	case *syntax.BinaryCmd:
		commands = s.readBinary(node)
	case *syntax.Subshell:
		inner := *s
		commands = inner.readList(node.Stmts)
	case *syntax.Block:
		commands = s.readList(node.Stmts)
	case *syntax.TimeClause:
		if node.Stmt != nil {
			commands = s.read(node.Stmt)
		}
	case *syntax.IfClause, *syntax.ForClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.DeclClause:
		commands = s.readNested(node)
	}
	if statement.Background || statement.Negated {
		masked(commands)
	}
	s.redirect(commands, statement.Redirs)
	return append(substituted, commands...)
}

// readNested reads the statements inside a loop, a condition, or the substitutions of a command's words.
func (s *scriptReader) readNested(node syntax.Node) (commands []command) {
	syntax.Walk(node, func(node syntax.Node) bool {
		inner := *s
		switch node := node.(type) {
		case *syntax.CmdSubst:
			commands = append(commands, inner.readList(node.Stmts)...)
		case *syntax.ProcSubst:
			commands = append(commands, inner.readList(node.Stmts)...)
		case *syntax.Stmt:
			commands = append(commands, s.read(node)...)
		default:
			return true
		}
		return false
	})
	return masked(commands)
}

func (s *scriptReader) readBinary(node *syntax.BinaryCmd) []command {
	left, right := s.read(node.X), s.read(node.Y)
	switch {
	case node.Op == syntax.AndStmt:
		for i := range left {
			if !left[i].masked {
				left[i].guards = len(left) - 1 - i + len(right)
			}
		}
		return append(left, right...)
	case len(right) == 0:
	case node.Op == syntax.OrStmt:
		excuse(left, right)
		masked(right)
	default:
		right[len(right)-1].downloaded = slices.ContainsFunc(left, func(c command) bool { return c.is("curl wget iwr irm") })
	}
	return append(masked(left), right...)
}

// excuse marks the commands whose failure the fallback after "||" covers up. An echo that tells of the failure hides nothing.
func excuse(commands, fallback []command) {
	first := fallback[0]
	silent := first.is("true :") || slices.Equal(first.args, []string{"exit", "0"})
	reassures := len(fallback) == 1 && first.is("echo") &&
		!containsAny(strings.ToLower(first.String()), "fail", "err", "exit", "$?", "broke", "no", "issue", "warn", "❌", "✗")
	for i, c := range commands {
		if silent || reassures && !c.masked {
			commands[i].excuse = first.String()
		}
	}
}

func (s *scriptReader) readCall(call *syntax.CallExpr) []command {
	c := command{dir: s.dir}
	for _, assign := range call.Assigns {
		if assign.Name != nil && assign.Value != nil {
			c.env = append(c.env, assign.Name.Value+"="+s.text(assign.Value.Parts))
		}
	}
	for _, word := range call.Args {
		c.args = append(c.args, s.text(word.Parts))
	}
	commands := c.started()
	if len(commands) == 1 && commands[0].is("cd pushd popd Set-Location") {
		// Going back leads to a place that is as unknown as any variable's.
		switch args := commands[0].args; {
		case args[0] == "popd" || slices.Contains(args, "-"):
			s.dir = "$OLDPWD"
		case len(args) > 1:
			s.dir = repository.FullPath(args[len(args)-1], s.dir)
		}
	}
	return commands
}

// redirect gives a statement's redirections to its commands. The later ones of a block add to what the first wrote.
func (s *scriptReader) redirect(commands []command, redirects []*syntax.Redirect) {
	for _, redirect := range redirects {
		appends := redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll
		for i := range commands {
			switch c := &commands[i]; {
			case redirect.Hdoc != nil:
				c.input = s.text(redirect.Hdoc.Parts)
			case appends || redirect.Op == syntax.RdrOut || redirect.Op == syntax.ClbOut || redirect.Op == syntax.RdrAll:
				c.outputs = append(c.outputs, output{s.text(redirect.Word.Parts), appends || i > 0})
			}
		}
	}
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
