package review

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"reins/tui/look"
)

// keywords are those that most languages share. A full lexer's tables would slow the start of every command.
const keywords = "and|as|async|await|break|case|catch|class|const|continue|def|default|defer|do|done|elif|else|end|enum|except|export|" +
	"extends|false|False|fi|finally|fn|for|from|fun|func|function|go|if|impl|import|in|interface|lambda|let|match|mut|new|nil|None|not|null|or|" +
	"package|private|pub|public|raise|range|return|select|static|struct|switch|then|throw|true|True|try|type|use|val|var|void|while|with|yield"

// syntaxes holds, by a file's extension, a pattern whose groups are a comment, a string, a keyword and a number.
var syntaxes = sync.OnceValue(func() map[string]*regexp.Regexp {
	all := map[string]*regexp.Regexp{}
	for comment, extensions := range map[string]string{
		`//.*|/\*.*?(?:\*/|$)`: "go c h cc cpp hpp cs java kt scala swift rs js jsx mjs ts tsx php dart zig proto json",
		`#.*`:                  "py rb sh bash zsh pl ex exs tf toml",
		`--.*`:                 "sql lua hs",
	} {
		pattern := regexp.MustCompile(`(` + comment + `)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `)|\b(` + keywords + `)\b|\b(\d[\w.]*)`)
		for extension := range strings.FieldsSeq(extensions) {
			all["."+extension] = pattern
		}
	}
	return all
})

// colour styles one line of code on top of ink. It knows nothing of the lines before.
func colour(t *look.Theme, ink look.Ink, path, code string) string {
	pattern := syntaxes()[filepath.Ext(path)]
	if pattern == nil {
		return ink(code)
	}
	var styled strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(code, -1) {
		for group, style := range []look.Ink{t.Dim, t.Tool, t.Agent, t.Warn} {
			if match[2+2*group] >= 0 {
				styled.WriteString(ink(code[done:match[0]]) + ink(style(code[match[0]:match[1]])))
			}
		}
		done = match[1]
	}
	return styled.String() + ink(code[done:])
}
