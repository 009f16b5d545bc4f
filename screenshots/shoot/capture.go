package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

const (
	patience  = time.Minute
	lookEvery = 100 * time.Millisecond
)

// pane is a tmux server with one pane, a scratch home and nothing of the caller's environment but PATH.
type pane struct{ home string }

func (p pane) tmux(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(p.home, "tmux")}, args...)...)
	command.Dir, command.Env = p.home, []string{"HOME=" + p.home, "TMPDIR=" + p.home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	out, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
	}
	return string(out), nil
}

// frame is a screen with its colour codes, and how long a recording shows it.
type frame struct {
	screen string
	hold   time.Duration
}

// record plays a scene in a fresh demo. It returns the screen after each step that is held, and after the last.
// The times are the script's, so a slow machine makes the same recording.
func record(ctx context.Context, program string, scene scene, size size, theme theme) (frames []frame, err error) {
	err = inDemo(ctx, program, size, theme, func(p pane) error {
		for i, step := range scene.steps {
			if err := p.take(ctx, step); err != nil {
				return err
			}
			screen, err := p.tmux(ctx, "capture-pane", "-p", "-e", "-N")
			if err != nil {
				return err
			}
			if step.hold > 0 || i == len(scene.steps)-1 {
				frames = append(frames, frame{screen, step.hold})
			}
		}
		return nil
	})
	return frames, err
}

func inDemo(ctx context.Context, program string, size size, theme theme, play func(pane) error) (err error) {
	home, err := os.MkdirTemp("", "shot")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	p := pane{home}
	if _, err := p.tmux(ctx, "new-session", "-d", "-x", strconv.Itoa(size.columns), "-y", strconv.Itoa(size.rows),
		"env", "TERM=xterm-256color", "COLORTERM=truecolor", "REINS_THEME="+theme.name, program, "demo"); err != nil {
		return err
	}
	defer p.close(context.WithoutCancel(ctx))
	if err := p.await(ctx, firstScreen); err != nil {
		return err
	}
	return play(p)
}

// close hangs up on the demo, and waits until it has removed its own folder.
func (p pane) close(ctx context.Context) {
	_, _ = p.tmux(ctx, "kill-server") // it is gone already if the demo failed
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(lookEvery) {
		if left, _ := filepath.Glob(filepath.Join(p.home, "reins-demo-*")); len(left) == 0 {
			return
		}
	}
}

func (p pane) take(ctx context.Context, s step) error {
	if s.text != "" {
		if _, err := p.tmux(ctx, "send-keys", "-l", s.text); err != nil {
			return err
		}
	}
	for _, key := range s.keys {
		if _, err := p.tmux(ctx, "send-keys", key); err != nil {
			return err
		}
		if err := p.await(ctx, ""); err != nil {
			return err
		}
	}
	return p.await(ctx, s.until)
}

// await waits until the screen matches a regular expression and has stood still for a moment.
func (p pane) await(ctx context.Context, text string) error {
	const stillLooks = 3
	var last string
	awaited := regexp.MustCompile(text)
	for still, deadline := 0, time.Now().Add(patience); still < stillLooks; time.Sleep(lookEvery) {
		screen, err := p.tmux(ctx, "capture-pane", "-p")
		if err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the screen never settled on %q:\n%s", text, screen)
		}
		still++
		if screen != last || !awaited.MatchString(screen) {
			still = 0
		}
		last = screen
	}
	return nil
}
