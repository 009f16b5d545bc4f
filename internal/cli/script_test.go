package cli_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"reins/internal/cli"
	"reins/internal/fleet/hub"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"reins": func() { os.Exit(cli.Run(context.Background(), os.Args[1:])) }})
}

// TestScripts runs each story in testdata/script, in a home of its own that holds testdata/logs.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("TZ", "UTC")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.CopyFS(filepath.Join(env.WorkDir, ".claude", "projects", "shop"), os.DirFS("testdata/logs"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "hub": startHub, "refusing-server": startRefusingServer},
	})
}

// startHub runs a hub until the script ends, and sets $ADDRESS.
func startHub(ts *testscript.TestScript, _ bool, _ []string) {
	started, err := hub.Start(context.Background(), hub.Options{Folder: ts.MkAbs("hub"), Listen: "127.0.0.1:0"})
	ts.Check(err)
	ts.Defer(started.Stop)
	ts.Setenv("ADDRESS", started.Address)
}

// startRefusingServer forbids every request until the script ends, and sets $SERVER.
func startRefusingServer(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	ts.Defer(server.Close)
	ts.Setenv("SERVER", server.URL)
}

// exits CODE COMMAND... runs a command that has to end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("ended with %v, want exit status %s", err, args[0])
	}
}
