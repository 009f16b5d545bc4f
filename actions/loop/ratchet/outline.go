package ratchet

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

func pattern(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

// The patterns apply to a line without its indentation.
var (
	// testHeader and groupHeader capture a name.
	testHeader = pattern(
		`^func (?:\(.*?\) )?((?:Test|Fuzz|Example|test)\w*)\(`,
		`^(?:async )?def (test\w*)`,
		`^(?:[xf]?it|x?test|specify|scenario|@test|t\.Run|Deno\.test|TEST_CASE)(?:\.\w+)*[ (] ?(?:"(.+?)"|'(.+?)'|`+"`(.+?)`)(?:,|\\)| do| \\{)",
		`^TEST(?:_[FP])?\((.+?)\)`,
		`^(?:(?:public|static|async|function|void|fun) )+([tT]est\w*) ?[({]`,
		`^(test\w*) ?\(\) ?\{`)
	groupHeader = pattern(`^(?:(?:public|final|pub) )*(?:class|mod) (\w+)`, `^(?:RSpec\.|test\.)?[xf]?(?:describe|context)(?:\.\w+)*[ (] ?["'`+"`"+`]?([^"'`+"`"+`]+)`)
	// testMarker is an annotation that makes a test of the function below it.
	testMarker   = pattern(`^#\[(?:\w+::)?test\b`, `^@(?:Parameterized)?Test\b`, `^\[(?:Fact|Theory|Test|TestMethod|TestCase)\b`)
	functionName = pattern("(\\w+|`.+`) ?\\(")
	annotation   = pattern(`^@\w[\w.]*(?:\(.*)?$`, `^#\[`, `^\[[A-Z]\w*(?:\(.*\))?\]$`)
	imports      = pattern(`^(?:import|using|use|package|require|require_relative|#include)\b`, `^from \S+ import\b`, `^(?:const|let|var) .*= ?require\(`)

	skips = pattern(`\.Skip(?:f|Now)?\(`, `(?i)\b(?:skip|skipif|skipunless|skiptest|xfail|importorskip|expectedFailure|markTestSkipped|GTEST_SKIP|XCTSkip)\b(?:\(|$| ["'])`,
		`\.(?:skip|todo|failing|fails)\b`, `^x(?:it|test|describe)\b`, `^pending\b`, `\bskip: ?true`, `^#\[(?:ignore|should_panic)`, `^@(?:Disabled|Ignore)`, `^\[Ignore|\bSkip ?= ?"`,
		`^(?:return|exit)(?: 0)?;?$`)
	skipsFile = pattern(`^//(?:go:build| ?\+build)`, `^pytestmark\b.*(?:skip|xfail)`, `^pytest\.(?:skip|importorskip|exit)\(`, `^__test__ ?= ?False`,
		`^raise (?:unittest\.)?SkipTest`, `^(?:sys\.exit|os\._exit|process\.exit)\(0?\)`, `^#!?\[cfg\((?:any\(\)|not\(test\))`, `^if \(?(?:false|False|0)\b`, `^__END__$`)
	skipsOthers = pattern(`^(?:it|test|describe|context)\.only\b`, `^f(?:it|describe)[ (]`, `^collect_ignore`, `^def pytest_(?:ignore_collect|collection_modifyitems|runtest_makereport)\b`)
	exits       = pattern(`(?:^|[;&] ?)(?:exit|return)(?: 0)?;?$`, `^set \+e\b`, `^trap .*exit 0`)
	tableRow    = pattern(`^[-\w"'`+"`"+`{}()\[\]].*,(?: ?[{(\[])?(?: ?(?://|#).*)?$`, `^[{}()\[\], ]+$`, `^(?:\w+|".*"): ?[\w.&*\[\]]*[{(\[]$`)
)

// outline is a test file without its comments, imports and layout.
type outline struct {
	// tests holds each test's lines by its name. They begin with the skips of the groups around it.
	tests map[string][]string
	// rest is what lies outside the tests, and all is both.
	rest, all []string
}

type line struct {
	indent int
	text   string
}

// scope is a group or a test that is still open.
type scope struct {
	indent int
	name   string
	test   bool
	// skips are the lines that turn a group off.
	skips []string
}

// outlineOf tells where a test ends by indentation, which holds in any language that is formatted.
func outlineOf(name string, content []byte) outline {
	o := outline{tests: map[string][]string{}}
	var open []scope
	var annotations []string
	for _, l := range codeLines(name, content) {
		o.all = append(o.all, l.text)
		closes := strings.ContainsAny(l.text[:1], "{})]") || l.text == "end"
		for len(open) > 0 && (l.indent < open[len(open)-1].indent || l.indent == open[len(open)-1].indent && !closes) {
			open = open[:len(open)-1]
		}
		if annotation().MatchString(l.text) || len(annotations) > 0 && unbalanced(annotations) {
			annotations = append(annotations, l.text)
			continue
		}
		lines := append(annotations, l.text) //nolint:gocritic // annotations starts afresh below
		if name := testName(annotations, l.text); name != "" {
			for _, outer := range open {
				lines = append(slices.Clone(outer.skips), lines...)
			}
			open = append(open, scope{indent: l.indent, name: name, test: true})
		} else if name := captured(groupHeader(), l.text); name != "" && testAround(open) == "" {
			skipping := slices.DeleteFunc(lines, func(text string) bool { return !skips().MatchString(text) })
			open, lines = append(open, scope{indent: l.indent, name: name, skips: skipping}), nil
		}
		// A second test of one name joins the first, which it may shadow.
		if test := testAround(open); test != "" {
			o.tests[test] = append(o.tests[test], lines...)
		} else {
			o.rest = append(o.rest, lines...)
		}
		annotations = nil
	}
	return o
}

func unbalanced(lines []string) bool {
	text := strings.Join(lines, "")
	return strings.Count(text, "(") > strings.Count(text, ")") && !testHeader().MatchString(lines[len(lines)-1])
}

func testName(annotations []string, text string) string {
	if slices.ContainsFunc(annotations, testMarker().MatchString) {
		return captured(functionName(), text)
	}
	return captured(testHeader(), text)
}

func captured(header *regexp.Regexp, text string) string {
	if match := header.FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

// testAround returns the full name of the innermost open test, or "".
func testAround(open []scope) string {
	if len(open) == 0 || !open[len(open)-1].test {
		return ""
	}
	names := make([]string, len(open))
	for i, s := range open {
		names[i] = s.name
	}
	return strings.Join(names, "/")
}

// codeLines leaves out comments, so that a test that is commented out is one that is gone.
func codeLines(name string, content []byte) []line {
	const inString = 1 << 20
	extension := filepath.Ext(name)
	hashComments := slices.Contains([]string{".py", ".rb", ".sh", ".bash", ".bats", ".pl", ".t", ".ex", ".exs", ".r", ".jl", ".feature", ""}, extension)
	var lines []line
	var skipUntil string
	quoted := false
	for raw := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		l := line{len(raw) - len(strings.TrimLeft(raw, " \t")), strings.Join(strings.Fields(raw), " ")}
		if quoted {
			l = line{inString, `" ` + l.text}
		}
		if extension == ".py" && (strings.Count(raw, `"""`)+strings.Count(raw, `'''`))%2 == 1 {
			quoted = !quoted
		}
		switch {
		case skipUntil != "":
			if strings.Contains(l.text, skipUntil) {
				skipUntil = ""
			}
		case l.text == "", hashComments && l.text[0] == '#':
		case !hashComments && strings.HasPrefix(l.text, "//") && !hasPrefix(l.text, "//go:build", "// +build", "// Output:"):
		case !hashComments && strings.HasPrefix(l.text, "/*") && !strings.Contains(l.text, "*/"):
			skipUntil = "*/"
		case imports().MatchString(l.text) && (l.indent == 0 || extension == ".rs"):
			skipUntil = map[byte]string{'(': ")", '{': "}"}[l.text[len(l.text)-1]]
		default:
			lines = append(lines, l)
		}
	}
	return lines
}
