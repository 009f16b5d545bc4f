// Package demo is a small invented world of agents for trying reins out. The agents are scripts that
// write Claude Code's log format into a scratch folder, and obey steers, interrupts, answers, resets
// and restarts through package actions as real ones do. They run no command. Other reins processes
// join a running demo through a socket in that folder.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/app"
)

// Demo is a running demo.
type Demo struct {
	// App has an archive of its own and knows only the demo's agents. Its history is already indexed.
	// Show it and call App.Run as for any other, but leave closing it to Close.
	App *app.App

	stage   *stage
	stop    context.CancelFunc
	playing sync.WaitGroup
	// unreachable is why the socket could not be opened, which the screen alone can do without.
	unreachable error
}

// folderPrefix begins the name of each demo's scratch folder.
const folderPrefix = "reins-demo-"

// Start makes the scratch folder and sets the agents to work. Of the operator's options it takes
// only ReadOnly, and the variables that describe their terminal and editor. With fast, the agents
// that they start take no time to think.
func Start(ctx context.Context, operator app.Options, fast bool) (*Demo, error) {
	home, err := os.MkdirTemp("", folderPrefix)
	if err != nil {
		return nil, fmt.Errorf("the demo needs a scratch folder: %w", err)
	}
	d := &Demo{stage: &stage{home: home, fast: fast}, stop: func() {}}
	if err := d.start(ctx, operator); err != nil {
		return nil, errors.Join(fmt.Errorf("demo: %w", err), d.Close())
	}
	return d, nil
}

func (d *Demo) start(ctx context.Context, operator app.Options) error {
	home, err := filepath.Abs(d.stage.home)
	if err == nil {
		home, err = filepath.EvalSymlinks(home) // the archive knows files by their true names
	}
	if err != nil {
		return err
	}
	d.stage.home = home
	past := d.stage.inventPast(time.Now())
	d.stage.inventAsks(time.Now())
	if err := d.stage.flush(); err != nil {
		return err
	}
	operator.Cwd = filepath.Join(home, billingProject)
	d.App, err = app.Open(ctx, optionsIn(home, d.stage.do, operator))
	if err != nil {
		return err
	}
	if _, err := d.App.Tailer.CatchUp(ctx, nil); err != nil {
		return err
	}
	if err := errors.Join(past.journal(ctx, d.App.Store), d.inventRepository(ctx, time.Now()), makeCafe(ctx, Project(home))); err != nil {
		return err
	}
	ctx, d.stop = context.WithCancel(ctx)
	d.playing.Go(func() { d.stage.play(ctx) })
	d.unreachable = d.listen(ctx)
	return nil
}

// optionsIn returns the options of a reins that knows only the demo in a folder.
func optionsIn(home string, agents link, operator app.Options) app.Options {
	env := agent.Env{Home: home, Getenv: terminalOnly(operator.Env.Getenv)}
	scripted := claude.New(env)
	scripted.Controller = agent.Controller{Finder: agents, Routers: []agent.Router{agents}}
	return app.Options{Env: env, Cwd: operator.Cwd, ReadOnly: operator.ReadOnly, OnlyAgents: []agent.Agent{scripted}}
}

// Folder returns the scratch folder for Join, or why no other process can join.
func (d *Demo) Folder() (string, error) { return d.stage.home, d.unreachable }

// terminalOnly hides every variable that could lead to the operator's logs, archive or config.
func terminalOnly(getenv func(string) string) func(string) string {
	shown := []string{"TERM", "TERM_PROGRAM", "COLORTERM", "COLORFGBG", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "REINS_THEME",
		"LANG", "LC_ALL", "LC_CTYPE", "TMUX", "KITTY_WINDOW_ID", "EDITOR", "VISUAL", "PATH"}
	return func(name string) string {
		if getenv == nil || !slices.Contains(shown, name) {
			return ""
		}
		return getenv(name)
	}
}

// Close stops the agents, closes the archive and removes the scratch folder. App.Run must have returned.
func (d *Demo) Close() error {
	d.stop()
	d.playing.Wait()
	err := d.stage.err
	if d.App != nil {
		err = errors.Join(err, d.App.Close())
	}
	return errors.Join(err, os.RemoveAll(d.stage.home))
}
