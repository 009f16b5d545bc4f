package archivetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program is the path of the real binary, built without the race detector.
type Program string

// WithProgram builds reins into a scratch folder, runs the tests, and returns their exit code.
func WithProgram(m *testing.M, program *Program) int {
	folder, err := os.MkdirTemp("", "reins-program-")
	if err == nil {
		defer os.RemoveAll(folder)
		*program = Program(filepath.Join(folder, "reins"))
		build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", string(*program), "reins")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "building reins:", err)
		return 1
	}
	return m.Run()
}

// Command runs reins on a home and an archive, and on nothing else of this machine.
func (p Program) Command(home, archive string, args ...string) *exec.Cmd {
	command := exec.Command(string(p), args...)
	command.Dir, command.Env = home, []string{"HOME=" + home, "REINS_DB=" + archive, "PATH=/usr/bin:/bin"}
	return command
}
