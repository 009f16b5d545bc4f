// Package need gives a test what is not in the repository. Where that is missing the test is
// skipped, except in CI, where it fails: a green run must mean that every test ran.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Corpus returns a path in the home directory of published logs. They are large, so -short leaves them out.
func Corpus(t testing.TB, names ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the published logs")
	}
	return pathIn(t, "REINS_CORPUS", names)
}

// Shared returns a path in the folder of recorded sessions and of the corpus's known totals.
func Shared(t testing.TB, names ...string) string {
	t.Helper()
	return pathIn(t, "REINS_SHARED", names)
}

// Program needs a program to be installed.
func Program(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		missing(t, name+" is not installed")
	}
}

func pathIn(t testing.TB, variable string, names []string) string {
	t.Helper()
	folder := os.Getenv(variable)
	if folder == "" {
		missing(t, variable+" is not set")
	}
	return filepath.Join(folder, filepath.Join(names...))
}

func missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why + ", and CI skips no test")
	}
	t.Skip(why)
}
