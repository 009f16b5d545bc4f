package demo

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reins/internal/app"
)

// Variable names the scratch folder of the demo that a reins is to join.
const Variable = "REINS_DEMO"

// patience is how long the demo's own process may take to answer.
const patience = 10 * time.Second

func socketIn(home string) string { return filepath.Join(home, ".socket") }

type response struct {
	Present []presence
	Error   string
}

// listen lets other processes reach the stage until ctx ends.
func (d *Demo) listen(ctx context.Context) error {
	listener, err := net.Listen("unix", socketIn(d.stage.home))
	if err != nil {
		return fmt.Errorf("the demo cannot be joined: %w; set TMPDIR to a folder with a short name", err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	d.playing.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			d.playing.Go(func() { d.serve(ctx, conn) })
		}
	})
	return nil
}

func (d *Demo) serve(ctx context.Context, conn net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	var r request
	if gob.NewDecoder(conn).Decode(&r) != nil {
		return
	}
	d.playing.Go(func() {
		_, _ = io.Copy(io.Discard, conn) // this returns when the guest has gone
		cancel()
	})
	present, err := d.stage.do(ctx, r)
	answer := response{Present: present}
	if err != nil {
		answer.Error = err.Error()
	}
	_ = gob.NewEncoder(conn).Encode(answer) // a guest that has gone needs none
}

var errEnded = errors.New("the demo has ended; leave its shell with `exit`, or unset " + Variable)

// dial returns the link to the demo that another process runs in a folder.
func dial(home string) link {
	return func(ctx context.Context, r request) ([]presence, error) {
		conn, err := net.DialTimeout("unix", socketIn(home), patience)
		if err != nil {
			return nil, errEnded
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		if r.Verb != verbWork {
			_ = conn.SetDeadline(time.Now().Add(patience)) // if it is closed already, the write says so
		}
		var answer response
		if err := errors.Join(gob.NewEncoder(conn).Encode(r), gob.NewDecoder(conn).Decode(&answer)); err != nil {
			return nil, errors.Join(ctx.Err(), errors.New("the demo does not answer; if it is suspended, bring it back with `fg`"))
		}
		if answer.Error != "" {
			return nil, errors.New(answer.Error)
		}
		return answer.Present, nil
	}
}

// Join returns the options of a reins that works on the demo in a folder, in place of the operator's own agents.
func Join(ctx context.Context, home string, operator app.Options) (app.Options, error) {
	options := optionsIn(home, dial(home), operator)
	if operator.Archive != "" && operator.Archive != options.ArchivePath() {
		return options, errors.New("the demo has an archive of its own; to use --db, leave its shell with `exit`")
	}
	return options, dial(home).send(ctx, request{Verb: verbList})
}

// Running returns the folder of the newest demo that this user has running, or "".
func Running(ctx context.Context) (newest string) {
	entries, _ := os.ReadDir(os.TempDir()) // without that folder there is no demo
	var began time.Time
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		folder, err := entry.Info()
		if err != nil || !folder.IsDir() || int(folder.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			continue
		}
		home, _ := filepath.EvalSymlinks(filepath.Join(os.TempDir(), entry.Name()))
		socket, err := os.Stat(socketIn(home))
		if err == nil && socket.ModTime().After(began) && dial(home).send(ctx, request{Verb: verbList}) == nil {
			newest, began = home, socket.ModTime()
		}
	}
	return newest
}
