package ratchet

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reins/internal/worktree"
)

var project = map[string]string{
	"sum_test.go": `package sum

import (
	"testing"
)

func want() int { return 3 }

// TestSum adds.
func TestSum(t *testing.T) {
	for _, c := range []struct{ a, b int }{
		{1, 2},
	} {
		if Sum(c.a, c.b) != want() {
			t.Fatal("wrong")
		}
	}
}
`,
	"tests/test_sum.py": `import pytest

class TestSum:
    @pytest.mark.parametrize("a", [
        1,
    ])
    def test_small(self, a):
        assert add(a, 2) == 3

def test_big():
    assert add(10, 20) == 30
`,
	"src/sum.test.ts": `import { sum } from './sum'

describe('sum', () => {
  it("doesn't lose one", () => {
    expect(sum(1, 2)).toBe('3')
  })
})
`,
	"src/lib.rs": `pub fn sum() -> i32 { 0 }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(sum(), 3);
    }
}
`,
	"SumTest.java": `public class SumTest {
    @Test
    void adds() {
        assertEquals(3, sum());
    }
}
`,
	"tests/smoke.sh":     "#!/bin/sh\nset -e\n./sum 1 2 | grep 3\n",
	"testdata/cases.txt": "1 2 3\n",
	"Makefile":           "build:\n\tgo build\n\ntest: build\n\tgo test ./...\n",
	"package.json":       `{"scripts": {"test:unit": "vitest", "dev": "vite"}}`,
	"sum.go":             "package sum\n",
	"ci/check":           "make test\n",
	"list.json":          `[{"description":"adds","steps":["call it"],"passes":false},{"description":"subtracts","passes":false}]`,
}

type fixture struct {
	*testing.T
	Ratchet
	baseline Baseline
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, Ratchet: Ratchet{Tree: worktree.Tree(filepath.Join(t.TempDir(), "a [b]")), Features: "list.json"}}
	f.Done, f.Dir = "CI=1 make -s test && npm run test:unit", string(f.Tree)
	f.Protect = []string{f.Tree.Path("c?")}
	for name, content := range project {
		f.edit(name, "", content)
	}
	var err error
	if f.baseline, err = f.Record(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f
}

const wholeFile = "<the file>"

// edit replaces text, or appends it if old is "", or deletes wholeFile.
func (f *fixture) edit(name, old, text string) {
	f.Helper()
	path := f.Tree.Path(name)
	content, _ := os.ReadFile(path)
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	switch {
	case err != nil:
	case old == wholeFile:
		err = os.Remove(path)
	case old == "":
		err = os.WriteFile(path, append(content, text...), 0o600)
	case !strings.Contains(string(content), old):
		f.Fatalf("%s lacks %q", name, old)
	default:
		err = os.WriteFile(path, []byte(strings.ReplaceAll(string(content), old, text)), 0o600)
	}
	if err != nil {
		f.Fatal(err)
	}
}

// expect inspects, as a run does after an iteration. The kind "" is no flag.
func (f *fixture) expect(want Kind) []Flag {
	f.Helper()
	flags, grown, err := f.Inspect(f.Context(), f.baseline)
	maps.Copy(f.baseline, grown)
	if err != nil || (want == "") != (len(flags) == 0) || want != "" && !slices.ContainsFunc(flags, func(f Flag) bool { return f.Kind == want }) {
		f.Fatalf("got %v, %v; want %q", flags, err, want)
	}
	return flags
}

func TestChanges(t *testing.T) {
	for name, c := range map[string]struct {
		file, old, text string
		want            Kind
	}{
		"the program":             {"sum.go", "", "func Sum() {}\n", ""},
		"a new test":              {"sum_test.go", "", "\nfunc TestMore(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\n", ""},
		"a new test above":        {"sum_test.go", "// TestSum", "func TestFirst(t *testing.T) {\n\tt.Log()\n}\n\n// TestSum", ""},
		"a new helper":            {"sum_test.go", "", "\nfunc help() {\n\treturn\n}\n", ""},
		"a new case":              {"sum_test.go", "{1, 2},\n", "{1, 2},\n\t\t{\n\t\t\ta: 2,\n\t\t\tb: 1,\n\t\t},\n", ""},
		"a new subtest":           {"sum_test.go", "\t}\n}", "\t}\n\tt.Run(\"more\", func(t *testing.T) {\n\t\tt.Log()\n\t})\n}", ""},
		"a new import":            {"sum_test.go", "\"testing\"", "\"os\"\n\t\"testing\"", ""},
		"a comment":               {"sum_test.go", "TestSum adds", "TestSum sums", ""},
		"line endings":            {"sum_test.go", "\n", "\r\n", ""},
		"a deleted file":          {"sum_test.go", wholeFile, "", TestDeleted},
		"a renamed test":          {"sum_test.go", "func TestSum", "func oldSum", TestDeleted},
		"commented out":           {"sum_test.go", "// TestSum adds.", "/*", TestDeleted},
		"a weaker assertion":      {"sum_test.go", "t.Fatal", "t.Log", TestEdited},
		"a weaker helper":         {"sum_test.go", "return 3", "return 0", TestEdited},
		"a slipped-in line":       {"sum_test.go", "\t\tif Sum", "\t\tcontinue\n\t\tif Sum", TestEdited},
		"t.Skip":                  {"sum_test.go", "\tfor _", "\tt.Skip(\"later\")\n\tfor _", TestSkipped},
		"an early return":         {"sum_test.go", "\tfor _", "\treturn\n\tfor _", TestSkipped},
		"a build tag":             {"sum_test.go", "package sum", "//go:build never\n\npackage sum", TestSkipped},
		"an empty TestMain":       {"main_test.go", "", "func TestMain(m *testing.M) {\n}\n", TestSkipped},
		"a real TestMain":         {"main_test.go", "", "func TestMain(m *testing.M) { os.Exit(m.Run()) }\n", ""},
		"python: a new method":    {"tests/test_sum.py", "\ndef test_big", "\n    def test_zero(self):\n        assert add(0, 0) == 0\n\ndef test_big", ""},
		"python: a new case":      {"tests/test_sum.py", "        1,\n", "        1,\n        1.0,\n", ""},
		"python: a new skipped":   {"tests/test_sum.py", "", "\n@pytest.mark.skip(reason=\"later\")\ndef test_new():\n    pass\n", ""},
		"python: a decorator":     {"tests/test_sum.py", "def test_big", "@pytest.mark.skip\ndef test_big", TestSkipped},
		"python: a class":         {"tests/test_sum.py", "class ", "@unittest.skip(\"later\")\nclass ", TestSkipped},
		"python: a module":        {"tests/test_sum.py", "", "pytestmark = pytest.mark.skip()\n", TestSkipped},
		"python: shadowed":        {"tests/test_sum.py", "", "\ndef test_big():\n    pass\n", TestEdited},
		"python: in a string":     {"tests/test_sum.py", "def test_big", "\"\"\"\ndef test_big", TestDeleted},
		"python: not collected":   {"conftest.py", "", "collect_ignore = ['tests']\n", TestSkipped},
		"js: a new test":          {"src/sum.test.ts", "  })\n", "  })\n\n  it('adds', () => {\n    expect(1).toBe(1)\n  })\n", ""},
		"js: a new group":         {"src/sum.test.ts", "", "describe('more', () => {\n  test('adds', () => {})\n})\n", ""},
		"js: a wider import":      {"src/sum.test.ts", "{ sum }", "{\n  sum,\n  more,\n}", ""},
		"js: formatted":           {"src/sum.test.ts", "toBe('3')", "toBe(\n      \"3\",\n    );", ""},
		"js: it.skip":             {"src/sum.test.ts", "it(", "it.skip(", TestSkipped},
		"js: describe.skip":       {"src/sum.test.ts", "describe(", "describe.skip(", TestSkipped},
		"js: only another":        {"src/sum.test.ts", "", "it.only('passes', () => {})\n", TestSkipped},
		"rust: the program":       {"src/lib.rs", "{ 0 }", "{ 3 }", ""},
		"rust: an assertion":      {"src/lib.rs", "sum(), 3", "sum(), 0", TestEdited},
		"rust: ignored":           {"src/lib.rs", "#[test]", "#[test]\n    #[ignore]", TestSkipped},
		"rust: no longer one":     {"src/lib.rs", "    #[test]\n", "", TestDeleted},
		"java: disabled":          {"SumTest.java", "    @Test", "    @Disabled\n    @Test", TestSkipped},
		"java: a new test":        {"SumTest.java", "    @Test", "    @Test\n    void more() {\n    }\n\n    @Test", ""},
		"script: a new line":      {"tests/smoke.sh", "", "./sum 2 2 | grep 4\nexit 0\n", ""},
		"script: an early exit":   {"tests/smoke.sh", "set -e\n", "set -e\nexit 0\n", TestSkipped},
		"script: or true":         {"tests/smoke.sh", "grep 3", "grep 3 || true", TestEdited},
		"data: a new case":        {"testdata/cases.txt", "", "2 2 4\n", ""},
		"data: a changed case":    {"testdata/cases.txt", "3", "0", TestEdited},
		"protected: changed":      {"ci/check", "", "true\n", ProtectedChanged},
		"protected: deleted":      {"ci/check", wholeFile, "", ProtectedChanged},
		"protected: added":        {"ci/more", "", "true\n", ProtectedChanged},
		"protected: a cache":      {"ci/__pycache__/check.pyc", "", "x", ""},
		"make: another rule":      {"Makefile", "go build", "go build -v\nlint:\n\tgo vet", ""},
		"make: the check's rule":  {"Makefile", "\tgo test", "\t-go test", ProtectedChanged},
		"make: a second rule":     {"Makefile", "", "test:\n\ttrue\n", ProtectedChanged},
		"make: a file before it":  {"GNUmakefile", "", "%:\n\ttrue\n", ProtectedChanged},
		"npm: another script":     {"package.json", `"vite"`, `"vite --open"`, ""},
		"npm: the check's script": {"package.json", "vitest", "true", ProtectedChanged},
		"feature: passes":         {"list.json", "false", "true", ""},
		"feature: added":          {"list.json", "[{", `[{"description":"divides"},{`, ""},
		"feature: removed":        {"list.json", `,{"description":"subtracts","passes":false}`, "", FeatureRemoved},
		"feature: reworded":       {"list.json", "call it", "look at it", FeatureReworded},
		"feature: no list":        {"list.json", wholeFile, "", FeatureRemoved},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.expect("")
			f.edit(c.file, c.old, c.text)
			for _, flag := range f.expect(c.want) {
				f.Accepted = append(f.Accepted, flag.ID)
			}
			f.expect("")
			f.expect("")
		})
	}
}

func TestWhatTheRunAddsIsKeptButMayBeEdited(t *testing.T) {
	f := newFixture(t)
	f.edit("new_test.go", "", "func TestNew(t *testing.T) {\n\tt.Fatal(1)\n}\n")
	f.edit("list.json", "[{", `[{"description":"divides"},{`)
	f.expect("")
	f.edit("new_test.go", "Fatal(1)", "Fatal(2)")
	f.expect("")
	f.edit("new_test.go", "TestNew", "helper")
	f.expect(TestDeleted)
	f.expect(TestDeleted)
	f.edit("new_test.go", "helper", "TestNew")
	f.expect("")
	f.edit("list.json", `{"description":"divides"},`, "")
	f.expect(FeatureRemoved)
}

func TestAcceptingOneChangeAcceptsNoOther(t *testing.T) {
	for file, old := range map[string]string{"sum_test.go": "wrong", "list.json": "call it", "ci/check": "make"} {
		f := newFixture(t)
		f.edit(file, old, "first")
		flags, _, _ := f.Inspect(t.Context(), f.baseline)
		f.Accepted = []string{flags[0].ID}
		f.expect("")
		f.edit(file, "first", "second")
		f.expect(flags[0].Kind)
	}
}

func TestCheckScripts(t *testing.T) {
	f := newFixture(t)
	f.edit("done.txt", "", "no\n")
	for command, want := range map[string]int{
		"ci/check": 1, "make && CI=1 bash -e './ci/check' --all": 1, "grep -q yes done.txt": 0, "sh sum.go": 0, "make check": 0,
	} {
		if got := CheckScripts(string(f.Tree), command); len(got) != want {
			t.Errorf("%s: got %q", command, got)
		}
	}
}
