package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"reins/internal/event"
	"reins/internal/lease"
)

// A process that is stopped inside a transaction holds SQLite's write lock as well as its lease.
func TestAWriterThatIsStoppedInATransactionIsTakenOver(t *testing.T) {
	const archiveVariable = "STORE_TEST_STOPS_IN"
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path, child := os.LookupEnv(archiveVariable)
	if !child {
		path = filepath.Join(t.TempDir(), "reins.db")
	}
	s, err := Open(t.Context(), path, nil)
	must(err)
	defer s.Close()
	if child {
		fmt.Println(s.Lease("role").Do(t.Context(), func(ctx context.Context) error {
			must(s.write(ctx, func(t *tx) error {
				fmt.Println("writing")
				_, _ = os.Stdin.Read(make([]byte, 1))
				return t.exec(`INSERT INTO resumable (agent, session) VALUES ('a', 'before')`)
			}))
			return s.Guards.SetResumable(ctx, event.SessionKey{Agent: "a", ID: "after"}, true)
		}))
		return
	}

	// In a session of its own, it has no shell, and so is not suspended again.
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.SysProcAttr = []string{archiveVariable + "=" + path}, &syscall.SysProcAttr{Setsid: true}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(errors.Join(inErr, outErr, cmd.Start()))
	lines := bufio.NewScanner(out)
	lines.Scan()
	must(cmd.Process.Signal(syscall.SIGSTOP))
	_, err = syscall.Wait4(cmd.Process.Pid, nil, syscall.WUNTRACED, nil)
	must(errors.Join(err, in.Close()))

	must(s.Lease("role").Do(t.Context(), func(ctx context.Context) error {
		if seen, err := s.Guards.Resumable(ctx); err != nil || len(seen) != 1 || seen[0].ID != "before" {
			t.Errorf("the new holder reads %v and %v, want the write that was under way", seen, err)
		}
		if lines.Scan(); lines.Text() != lease.ErrLost.Error() {
			t.Errorf("the old holder's next write gives %q", lines.Text())
		}
		return nil
	}))
	must(cmd.Wait())
}
