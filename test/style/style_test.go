// Package style holds the rules for our source that no linter has.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// eachSource visits the files with an extension in some folders of the repository, without tests and their data.
func eachSource(t *testing.T, extension string, folders []string, visit func(name string, text []byte)) {
	root := os.DirFS("../..")
	for _, folder := range folders {
		visited := 0
		err := fs.WalkDir(root, folder, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "testdata":
				return fs.SkipDir
			case path.Ext(name) != extension || strings.HasSuffix(name, "_test.go"):
				return nil
			}
			text, err := fs.ReadFile(root, name)
			visit(name, text)
			visited++
			return err
		})
		if err != nil || visited == 0 {
			t.Fatalf("%s: %d files were checked: %v", folder, visited, err)
		}
	}
}

// An INSERT that relies on the order of columns breaks when a migration adds one.
func TestEveryInsertNamesItsColumns(t *testing.T) {
	unnamed := regexp.MustCompile("\\bINTO\\s+(?:\"?`[^`]*`\"?|\\S+)\\s+(?:VALUES|SELECT|WITH)\\b")
	check := func(name string, text []byte) {
		for _, insert := range unnamed.FindAll(text, -1) {
			t.Errorf("%s: %s names no columns", name, insert)
		}
	}
	eachSource(t, ".go", []string{"store"}, check)
	eachSource(t, ".sql", []string{"store/schema"}, func(name string, text []byte) {
		if path.Dir(name) != "store/schema" { // version 1 is released, and never edited
			check(name, text)
		}
	})
}

// An assignment in the head of an if is easily missed, although its effect outlives the if.
func TestNoIfAssignsToAnOuterVariable(t *testing.T) {
	folders := []string{"actions", "internal", "packaging", "screenshots", "store", "tail", "test", "tui"}
	eachSource(t, ".go", folders, func(name string, text []byte) {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			var head ast.Stmt
			switch statement := node.(type) {
			case *ast.IfStmt:
				head = statement.Init
			case *ast.SwitchStmt:
				head = statement.Init
			}
			_, counts := head.(*ast.IncDecStmt)
			if assignment, assigns := head.(*ast.AssignStmt); counts || assigns && assignment.Tok != token.DEFINE {
				t.Errorf("%s: put the assignment on a line of its own", positions.Position(head.Pos()))
			}
		}
	})
}
