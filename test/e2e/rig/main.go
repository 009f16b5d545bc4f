// Package rig runs the real reins binary beside real agents, against a mock model API.
//
// A test package calls [Main] from TestMain, which runs its tests again with a cleared environment
// in namespaces of their own: the network is loopback only, no other process of the machine can be
// seen, and whatever the tests start ends with them. Each test makes a [Lab]: a scratch home with
// its own tmux server. [NewClaude] adds Claude Code and a [Model] to one.
package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

const (
	insideVar = "REINS_E2E_INSIDE"
	binaryVar = "REINS_BIN"
	cacheVar  = "REINS_E2E_CACHE"
	latestVar = "REINS_E2E_LATEST"
	// versionsVar holds NAME=VERSION for each package that does not run at its pinned version.
	versionsVar = "REINS_E2E_VERSIONS"
)

// Main installs the packages, builds reins unless $REINS_BIN names it, runs the tests and exits.
func Main(m *testing.M, packages ...Package) {
	if os.Getenv(insideVar) != "" {
		os.Exit(m.Run())
	}
	err := isolate(packages)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func isolate(packages []Package) error {
	if os.Getenv(latestVar) != "" {
		if err := useNewest(packages); err != nil {
			return err
		}
	}
	var installs errgroup.Group
	for _, p := range packages {
		installs.Go(p.install)
	}
	if err := installs.Wait(); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	binary := os.Getenv(binaryVar)
	if binary == "" {
		binary = filepath.Join(scratch, "reins")
		if out, err := exec.Command("go", "build", "-o", binary, "reins").CombinedOutput(); err != nil {
			return fmt.Errorf("build reins: %w\n%s", err, out)
		}
	}
	args := []string{"--net", "--pid", "--fork", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	// The shell stays as process 1, to reap orphans.
	args = append(args, "sh", "-c", `ip link set lo up && "$@"; exit`, "sh")
	cmd := exec.Command("unshare", append(args, os.Args...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = []string{insideVar + "=1", binaryVar + "=" + binary, cacheVar + "=" + CacheDir(),
		"HOME=" + scratch, "TMPDIR=" + scratch, "LANG=C.UTF-8", "PATH=" + toolPath()}
	for _, name := range []string{versionsVar, "REINS_SOAK", "REINS_SEED"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	return cmd.Run()
}

// toolPath holds the system's folders, and those of the tools that may be installed elsewhere.
func toolPath() string {
	dirs := []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	for _, tool := range []string{"tmux", "node", "git", "ntfy"} {
		if path, err := exec.LookPath(tool); err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	return strings.Join(dirs, ":")
}

// Binary is the path of the reins under test.
func Binary() string { return os.Getenv(binaryVar) }
