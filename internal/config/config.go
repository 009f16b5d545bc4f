// Package config reads the optional configuration file, and says where reins keeps its own files.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"reins/actions/guard"
	"reins/internal/agent"
	"reins/internal/agent/configured"
	"reins/internal/event"
	"reins/internal/price"
)

// Config is the whole file. The help tags are written to docs/reference/config.md by `make docs`.
type Config struct {
	Exclude  Exclude                `toml:"exclude" help:"the folders whose sessions are kept out of the archive"`
	Remote   []event.Agent          `toml:"remote" help:"the agents that reins may reach over the network"`
	Models   map[string]price.Model `toml:"models" help:"a model's prices and its context window"`
	Notify   Notify                 `toml:"notify" help:"who is told when an agent needs attention"`
	Guard    guard.Config           `toml:"guard" help:"the default budgets and breakers of every session"`
	Commands []configured.Commands  `toml:"commands" help:"commands of your own that steer, interrupt or restart an agent"`
	Tests    Tests                  `toml:"tests" help:"what reins cannot know about a project's tests"`
	Keys     Keys                   `toml:"keys" help:"other keys for the terminal UI"`
}

// Tests is what reins cannot know about a project's tests.
type Tests struct {
	Commands []string `toml:"commands" help:"commands that run tests, as does any command that starts with the words of one"`
}

// Path returns the configuration file, which need not exist.
func Path(env agent.Env) string {
	return filepath.Join(cmp.Or(env.Getenv("XDG_CONFIG_HOME"), filepath.Join(env.Home, ".config")), "reins", "config.toml")
}

// ArchivePath returns the archive to use when no flag names one.
func ArchivePath(env agent.Env) string {
	return cmp.Or(env.Getenv("REINS_DB"), filepath.Join(env.DataFolder(), "reins.db"))
}

// Load reads the file at path. A missing file is an empty one; an unknown key is an error, since
// a misspelt limit would otherwise be no limit.
func Load(path string) (Config, error) {
	var config Config
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(path); err == nil {
			return config, fmt.Errorf("%s is a link to %s, which is not there; mend the link, or remove it", path, target)
		}
		return config, nil
	} else if err != nil {
		return config, err
	}
	// Windows editors may save UTF-16, which a byte order mark announces.
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&config)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return config, fmt.Errorf("%s:%d: %w", path, line, unknownKey(unknown.Errors[0].Key()))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		if given, mistyped := strings.CutPrefix(err.Error(), "toml: cannot decode TOML "); mistyped {
			given, _, _ = strings.Cut(given, " into ") // what follows names Go's types
			err = fmt.Errorf("this key takes no %s%s", given, wanted(malformed.Key()))
		} else if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && bytes.ContainsAny(lines[max(line-1, 0)], "“”‘’") {
			err = errors.New(`this line has curly quotes; TOML takes only straight ones, as in "text"`)
		}
		return config, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	if err == nil {
		err = cmp.Or(config.validate(), config.Notify.checkPrivate(path))
	}
	if err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func (c Config) validate() error {
	if err := c.Exclude.validate(); err != nil {
		return err
	}
	if err := c.Notify.validate(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Guard)) {
		if _, unknown := lookUp([]string{"guard", strings.ReplaceAll(name, "-", "_")}); len(unknown) > 0 {
			return unknownKey([]string{"guard", name})
		}
	}
	if err := c.Guard.Settings().Validate(); err != nil {
		return errors.New("guard: " + err.Error()) // the fault is the file's, and must not pass for a wrong call
	}
	if slices.ContainsFunc(c.Tests.Commands, func(command string) bool { return strings.TrimSpace(command) == "" }) {
		return errors.New("tests.commands has an empty command; take it out")
	}
	for i, commands := range c.Commands {
		if err := commands.Validate(); err != nil {
			return fmt.Errorf("commands, table %d: %w", i+1, err)
		}
	}
	for name, model := range c.Models {
		if err := model.Validate(); err != nil {
			return fmt.Errorf("models.%q: %w", name, err)
		}
	}
	return nil
}
