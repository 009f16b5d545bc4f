// Command shoot takes the screenshots: it runs `reins demo` in a tmux server of its own, presses keys,
// and draws what the pane shows, as pictures and as a recording. It is a module of its own, so that reins does
// not depend on font code.
//
// It needs tmux and fontconfig. The committed pictures use JetBrains Mono, WenQuanYi Micro Hei and Noto
// Color Emoji (in Debian: fonts-jetbrains-mono, fonts-wqy-microhei, fonts-noto-color-emoji).
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"image/png"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
)

// size is a terminal's size, and that of its cells in pixels.
type size struct {
	name                  string
	columns, rows         int
	cellWidth, cellHeight int
}

var sizes = []size{{"80x24", 80, 24, 12, 26}, {"wide", 150, 32, 10, 22}}

func main() {
	program := flag.String("reins", "../../bin/reins", "the program")
	out := flag.String("out", "..", "the folder for the pictures")
	only := flag.String("only", "", "take the pictures whose names match this regular expression, instead of those that the docs show")
	keys := flag.String("keys", "", "instead of the usual scenes, take one called custom after these tmux keys, such as '/ r e t r y'")
	flag.Parse()
	log.SetFlags(0)
	if *keys != "" {
		scenes = []scene{{name: "custom", steps: []step{{keys: strings.Fields(*keys)}}}}
		*only = "^custom.*" + *only
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := shootAll(ctx, *program, *out, *only)
	if stop(); err != nil {
		log.Fatal("screenshots: ", err)
	}
}

func shootAll(ctx context.Context, program, out, only string) error {
	if only == "" {
		shown, err := keepShown("../..", out)
		if err != nil {
			return err
		}
		only = "^(" + strings.Join(shown, "|") + ")$"
	}
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	program, err = filepath.Abs(program)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	fonts := newFonts()
	for _, scene := range scenes {
		if err := shoot(ctx, program, out, scene, wanted, fonts); err != nil {
			return err
		}
	}
	return nil
}

// shoot takes a scene's pictures side by side, since each mostly waits.
func shoot(ctx context.Context, program, out string, scene scene, wanted *regexp.Regexp, fonts *fonts) error {
	var shots sync.WaitGroup
	var painting sync.Mutex // fonts are not safe for concurrent use
	var failures []error
	for _, size := range sizes {
		for _, theme := range themes {
			name := scene.file(size, theme)
			if !wanted.MatchString(name) {
				continue
			}
			shots.Go(func() {
				frames, err := record(ctx, program, scene, size, theme)
				painting.Lock()
				defer painting.Unlock()
				switch path, p := filepath.Join(out, name), (painter{fonts, size, theme}); {
				case err != nil:
				case len(frames) == 1:
					err = save(path, p, frames[0].screen)
				default:
					err = saveFilm(path, p, frames)
				}
				if err != nil {
					failures = append(failures, fmt.Errorf("%s: %w", name, err))
					return
				}
				log.Print(name)
			})
		}
	}
	shots.Wait()
	return errors.Join(failures...)
}

func save(path string, p painter, screen string) error {
	picture, err := p.paint(screen)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(file, indexed(picture, 256)); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}
