package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Package is an npm package at a pinned version.
type Package struct {
	Name, Version string
	// Scripts lets its install scripts run.
	Scripts bool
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

func (p Package) prefix() string {
	return filepath.Join(CacheDir(), strings.NewReplacer("@", "", "/", "-").Replace(p.Name)+"-"+p.Version)
}

func (p Package) install() error {
	if err := os.MkdirAll(p.prefix(), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.prefix(), "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	done := filepath.Join(p.prefix(), "installed")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	spec := p.Name + "@" + p.Version
	cmd := exec.Command("npm", "install", "--prefix", p.prefix(), "--no-audit", "--no-fund",
		fmt.Sprint("--ignore-scripts=", !p.Scripts), spec)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("npm install %s: %w\n%s", spec, err, out)
	}
	return os.WriteFile(done, nil, 0o644)
}
