package proc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestTheStartOfAProcessOnMacOS(t *testing.T) {
	for data, want := range map[string][2]string{
		"/opt/node\x00\x00\x00node\x00pi\x00A=1\x00B=2\x00\x00ptr_munge=\x00": {"node pi", "A=1 B=2"},
		"/opt/node\x00pi\x00\x00\x00\x00\x00\x00A=1\x00":                      {"pi ", "A=1"},
		"/bin/zsh\x00\x00zsh\x00-l\x00":                                       {"zsh -l", ""},
	} {
		args, env := parseProcArgs(append(binary.NativeEndian.AppendUint32(nil, 2), data...))
		if got := [2]string{strings.Join(args, " "), strings.Join(env, " ")}; got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}

// A shell with no environment stands in for one of macOS, which shows none.
func TestAShellThatHidesItsEnvironmentIsKnownByItsChild(t *testing.T) {
	cmd := exec.Command("/bin/sh", "-c", `SESSION=a /bin/sh -c 'echo ready; read line'; exit`)
	cmd.Env, cmd.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = input.Close(), cmd.Wait() }()
	_, _ = bufio.NewReader(output).ReadString('\n')
	shell, _ := Find(cmd.Process.Pid)
	if _, err := shell.Environ(); !errors.Is(err, ErrHiddenEnviron) {
		t.Errorf("its environment: %v", err)
	}
	if got := shell.PassedOn().Get("SESSION"); got != "a" {
		t.Errorf("it passed on %q", got)
	}
}
