// Package envpipe starts a program in another terminal with an environment that is never stored
// or put on a command line. The terminal runs a second reins, which fetches the program over a
// private socket and then becomes it.
package envpipe

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reins/internal/proc"
)

// Command is the hidden command of reins that calls Receive with its one argument.
const Command = "__launch"

// Program is what to run.
type Program struct {
	Path string
	Args []string
	Dir  string
	// Env is nil for the environment of the terminal that it starts in.
	Env proc.Environ
	// Defaults fills in what the terminal's environment lacks, when Env is nil.
	Defaults proc.Environ
	// Unset is taken out of the environment, and then Set is put in.
	Unset []string
	Set   proc.Environ
}

// Offer is a socket that hands over one program.
type Offer struct {
	dir      string
	self     string
	listener *net.UnixListener
}

// Listen opens an offer.
func Listen() (*Offer, error) {
	self, err := os.Executable()
	if err == nil {
		_, err = os.Stat(self)
	}
	if err != nil {
		return nil, fmt.Errorf("reins cannot find its own program: %w", err)
	}
	dir, err := os.MkdirTemp("", "reins")
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "s"), Net: "unix"})
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return &Offer{dir, self, listener}, nil
}

// Args is the command that the other terminal must run.
func (o *Offer) Args() []string { return []string{o.self, Command, o.listener.Addr().String()} }

// Close withdraws the offer.
func (o *Offer) Close() error { return errors.Join(o.listener.Close(), os.RemoveAll(o.dir)) }

// Hand waits for that command, tells accept which process it is, and only then sends the program.
func (o *Offer) Hand(program Program, patience time.Duration, accept func(proc.ID) error) error {
	if err := o.listener.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	conn, err := o.listener.Accept()
	if err != nil {
		return fmt.Errorf("the terminal did not run the launcher: %w", err)
	}
	defer conn.Close()
	var process proc.ID
	if err := errors.Join(conn.SetReadDeadline(time.Now().Add(patience)), json.NewDecoder(conn).Decode(&process)); err != nil {
		return err
	}
	if err := accept(process); err != nil {
		return err
	}
	return json.NewEncoder(conn).Encode(program)
}

// Receive fetches a program and replaces this process with it. It returns only if that fails.
func Receive(socket string) error {
	program, err := fetch(socket)
	if err != nil {
		return fmt.Errorf("the reins that began this launch is gone, and the next one will carry on: %w", err)
	}
	if err := os.Chdir(program.Dir); err != nil {
		return err
	}
	return fmt.Errorf("start %s: %w", program.Path, syscall.Exec(program.Path, program.Args, program.Environ()))
}

// Environ returns the environment that the program gets if this process starts it.
func (p Program) Environ() proc.Environ {
	here := proc.Environ(os.Environ())
	env := here
	for _, entry := range p.Defaults {
		name, _, _ := strings.Cut(entry, "=")
		if _, set := os.LookupEnv(name); !set {
			env = append(env, entry)
		}
	}
	if p.Env != nil {
		ofTerminal := []string{"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"}
		env = p.Env.Without(ofTerminal...)
		for _, name := range ofTerminal {
			if value := here.Get(name); value != "" {
				env = append(env, name+"="+value)
			}
		}
	}
	env = append(env.Without(p.Unset...).Without("PWD"), "PWD="+p.Dir)
	return append(env, p.Set...)
}

func fetch(socket string) (Program, error) {
	self, err := proc.Find(os.Getpid())
	if err != nil {
		return Program{}, err
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return Program{}, err
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(self.ID); err != nil {
		return Program{}, err
	}
	var program Program
	err = json.NewDecoder(conn).Decode(&program)
	return program, err
}
