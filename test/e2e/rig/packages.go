package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"reins/internal/proc"
)

// Package is an agent's package at a pinned version.
type Package struct {
	Name, Version string
	// Conda says that it comes from conda-forge, and not from npm.
	Conda bool
	// Scripts lets its install scripts run.
	Scripts bool
	// Node, if set, is the version of Node that it runs on, which comes from conda-forge.
	Node string
}

// CacheDir is where packages are installed, once for all clones: $REINS_E2E_CACHE, or else a
// folder in the user's cache.
func CacheDir() string {
	if dir := os.Getenv(cacheVar); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "reins-e2e")
}

// Path returns a path below the package's node_modules, such as Path(".bin/codex").
func (p Package) Path(name string) string { return filepath.Join(p.prefix(), "node_modules", name) }

// version is the pinned one, unless useNewest has found another.
func (p Package) version() string {
	return cmp.Or(proc.Environ(strings.Fields(os.Getenv(versionsVar))).Get(p.Name), p.Version)
}

// useNewest makes the packages' newest releases those that are installed and run.
func useNewest(packages []Package) error {
	var versions []string
	for _, p := range packages {
		newest, err := p.newest()
		if err != nil {
			return fmt.Errorf("find the newest %s: %w", p.Name, err)
		}
		versions = append(versions, p.Name+"="+newest)
	}
	return os.Setenv(versionsVar, strings.Join(versions, " "))
}

func (p Package) newest() (string, error) {
	if p.Conda {
		found, err := exec.Command("micromamba", "search", "--json", "-c", "conda-forge", p.Name).Output()
		return gjson.GetBytes(found, "result.pkgs.0.version").Str, err
	}
	version, err := exec.Command("npm", "view", p.Name, "version").Output()
	return strings.TrimSpace(string(version)), err
}

// announce logs the line from which latest.sh makes its table.
func (p Package) announce(t *testing.T) { t.Log("AGENT", t.Name(), p.Name, p.Version, p.version()) }

func (p Package) prefix() string {
	return filepath.Join(CacheDir(), strings.NewReplacer("@", "", "/", "-").Replace(p.Name)+"-"+p.version())
}

func (p Package) nodePrefix() string { return filepath.Join(CacheDir(), "node-"+p.Node) }

func (p Package) install() error {
	if p.Conda {
		return installFromConda(p.prefix(), p.Name+"="+p.version())
	}
	if p.Node != "" {
		if err := installFromConda(p.nodePrefix(), "nodejs="+p.Node); err != nil {
			return err
		}
	}
	return installOnce(p.prefix(), "npm", "install", "--prefix", p.prefix(), "--no-audit", "--no-fund",
		fmt.Sprint("--ignore-scripts=", !p.Scripts), p.Name+"@"+p.version())
}

func installFromConda(dir, spec string) error {
	return installOnce(dir, "micromamba", "create", "-y", "-q", "-p", dir, "-c", "conda-forge", spec)
}

func installOnce(dir string, command ...string) error {
	if err := os.MkdirAll(CacheDir(), 0o755); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, out)
	}
	return os.WriteFile(done, nil, 0o644)
}
