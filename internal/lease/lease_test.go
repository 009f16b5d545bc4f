package lease

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

const beHolder = "LEASE_TEST_HOLDS"

// As a holder, the program answers each line of its input with what Check says.
func TestMain(m *testing.M) {
	path := os.Getenv(beHolder)
	if path == "" {
		os.Exit(m.Run())
	}
	_ = Lease{Path: path}.Do(context.Background(), func(ctx context.Context) error {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println(Check(ctx))
		}
		return nil
	})
}

func newLease(t *testing.T) Lease {
	t.Parallel()
	return Lease{Path: filepath.Join(t.TempDir(), "role.lock")}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startHolder(t *testing.T, l Lease) (holder *os.Process, check func() string) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = []string{beHolder + "=" + l.Path}
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	answers := bufio.NewScanner(out)
	check = func() string {
		fmt.Fprintln(in)
		answers.Scan()
		return answers.Text()
	}
	if got := check(); got != "<nil>" {
		t.Fatalf("a new holder's check gives %q", got)
	}
	return cmd.Process, check
}

func TestAStoppedHolderLosesItsLeaseAndLearnsThat(t *testing.T) {
	l, takeovers := newLease(t), 0
	l.AfterTakeover = func(context.Context) error { takeovers++; return nil }
	holder, check := startHolder(t, l)
	if id, held := l.Holder(); !held || id.PID != holder.Pid {
		t.Errorf("the holder is %v, want process %d", id, holder.Pid)
	}
	must(t, l.DoIfFree(t.Context(), func(context.Context) error { return errors.New("it was taken from a holder at work") }))

	must(t, holder.Signal(syscall.SIGSTOP))
	for l.Held() {
		time.Sleep(retryEvery)
	}
	must(t, l.Do(t.Context(), func(ctx context.Context) error {
		must(t, holder.Signal(syscall.SIGCONT))
		if got := check(); got != ErrLost.Error() || takeovers != 1 {
			t.Errorf("after %d takeovers, the old holder's check gives %q", takeovers, got)
		}
		return Check(ctx)
	}))
}

func TestAKilledHolderFreesItsLease(t *testing.T) {
	l := newLease(t)
	holder, _ := startHolder(t, l)
	must(t, holder.Kill())
	must(t, l.Do(t.Context(), Check))
	if l.Held() {
		t.Error("a released lease is held")
	}
}

func TestAHungRoleIsTakenOverAndStandsByAgain(t *testing.T) {
	l := newLease(t)
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	tenures := make(chan context.Context, 2)
	serving.Go(func() {
		if err := l.Serve(ctx, func(held context.Context) {
			defer Watchdog(held, 0)()
			tenures <- held
			<-held.Done()
		}); err != nil {
			t.Error(err)
		}
	})
	first := <-tenures
	must(t, l.Do(ctx, func(context.Context) error { <-first.Done(); return nil }))
	if !errors.Is(Check(first), ErrLost) {
		t.Error("the hung role may still act")
	}
	must(t, Check(<-tenures))
	stop()
	serving.Wait()
}
