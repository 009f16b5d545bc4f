package cli

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/outside"
)

// askVersions runs each agent that is on the PATH and has a checked version, all at once.
func (found *checkup) askVersions(ctx context.Context, env agent.Env) {
	var asking sync.WaitGroup
	for i := range found.Agents {
		one, release := &found.Agents[i], all.Checked[found.Agents[i].Agent]
		one.Checked = release.Version
		for _, folder := range filepath.SplitList(env.Getenv("PATH")) {
			program, err := exec.LookPath(filepath.Join(folder, release.Command))
			if err == nil && filepath.IsAbs(program) {
				one.Program = program
				asking.Go(func() {
					one.Version = versionOf(ctx, program)
					if major, _, _ := strings.Cut(one.Version, "."); strings.HasPrefix(release.NextMajor, major+".") {
						one.Checked = release.NextMajor
					}
				})
				break
			}
		}
	}
	asking.Wait()
}

// versionOf returns "" for a program that does not tell.
func versionOf(ctx context.Context, program string) string {
	out, err := outside.Call{Peer: filepath.Base(program), Name: "version", Limit: 10 * time.Second}.Run(ctx, []string{program, "--version"}, func(*exec.Cmd) {})
	if err != nil {
		return ""
	}
	return regexp.MustCompile(`\d+\.\d+\.\d+(?:[\w.+-]*\w)?`).FindString(out.Stdout + "\n" + out.Stderr)
}

func (a agentCheckup) versionText() string {
	switch {
	case a.Checked == "":
		return ""
	case a.Program == "":
		return "not on the PATH; reins was checked against " + a.Checked
	case a.Version == "":
		return a.Program + " does not tell its version; reins was checked against " + a.Checked
	case a.Version == a.Checked:
		return "version " + a.Version + ", which reins was checked against"
	}
	return "version " + a.Version + ", but reins was checked against " + a.Checked
}
