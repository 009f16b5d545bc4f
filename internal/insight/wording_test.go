package insight_test

import (
	"strings"
	"testing"

	"reins/internal/insight"
)

func TestComplaint(t *testing.T) {
	noise := strings.Repeat("compiling\n", 2000)
	for output, want := range map[string]string{
		"=== files ===\nsed: a.go: No such file or directory\n": "sed: a.go: No such file or directory",
		"ok a\n--- FAIL: TestB\n    b_test.go:3: got 2\n":       "--- FAIL: TestB b_test.go:3: got 2",
		noise + "TypeError: x is \x1b]0;null":                   "TypeError: x is ␛]0;null",
		"func f() error {\n":                                    "",
		noise:                                                   "",
	} {
		wantEqual(t, want, insight.Complaint(output))
	}
}
