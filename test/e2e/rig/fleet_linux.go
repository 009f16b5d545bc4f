package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Daemon is a program that runs in the background.
type Daemon struct {
	*exec.Cmd
	lab    *Lab
	output string
	ended  chan struct{}
}

// Daemon starts reins in the Background.
func (l *Lab) Daemon(args ...string) Daemon {
	l.T.Helper()
	return l.Background(l.Command("reins", args...))
}

// Background starts a command. A test that fails shows what it printed.
func (l *Lab) Background(cmd *exec.Cmd) Daemon {
	l.T.Helper()
	output, err := os.CreateTemp(filepath.Join(l.Home, "tmp"), "output")
	l.Must(err)
	defer output.Close()
	d := Daemon{Cmd: cmd, lab: l, output: output.Name(), ended: make(chan struct{})}
	d.Stdout, d.Stderr = output, output
	l.Must(d.Start())
	go func() {
		_ = d.Wait() // ExitCode tells
		close(d.ended)
	}()
	l.T.Cleanup(func() {
		if printed, _ := os.ReadFile(d.output); l.T.Failed() {
			l.T.Logf("%s printed:\n%s", cmd, printed)
		}
	})
	return d
}

// Output returns all that it has printed.
func (d Daemon) Output() string { return d.lab.Read(d.output) }

// ExitCode waits for its end.
func (d Daemon) ExitCode() int {
	d.lab.T.Helper()
	d.lab.Until("reins ends", func() bool {
		select {
		case <-d.ended:
			return true
		default:
			return false
		}
	})
	return d.ProcessState.ExitCode()
}

// Hub runs `reins hub` for the other machines, and returns the address to join.
func (m Machine) Hub() (hub Daemon, address string) {
	m.T.Helper()
	hub = m.Daemon("hub", "--listen", m.IP+":4222")
	m.Until("the hub prints its address", func() (printed bool) {
		address, _, printed = strings.Cut(hub.Output(), "\n")
		return printed
	})
	return hub, address
}

// Join runs `reins join`, with the address on its input.
func (m Machine) Join(address, name string, flags ...string) {
	m.T.Helper()
	join := m.Command("reins", append([]string{"join", "-", "--name", name}, flags...)...)
	join.Stdin = strings.NewReader(address + "\n")
	if result := m.Run(join); result.Code != 0 {
		m.T.Fatalf("%s cannot join: %+v", name, result)
	}
}
