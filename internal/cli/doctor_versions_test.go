package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reins/internal/agent/all"
	"reins/internal/archivetest"
)

func TestDoctorSetsEachVersionBesideTheCheckedOne(t *testing.T) {
	home := t.TempDir()
	for name, script := range map[string]string{"claude": "echo '99.1.0 (Claude Code)'", "codex": "echo codex-cli " + all.Checked["codex"].Version, "pi": "exit 1",
		"opencode": "echo " + all.Checked["opencode"].NextMajor,
		"copilot":  "echo GitHub Copilot CLI " + all.Checked["copilot"].Version + "."} {
		archivetest.Must(t, os.WriteFile(filepath.Join(home, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	doctor := exec.CommandContext(t.Context(), "reins", "doctor", "--all")
	doctor.Env = []string{"HOME=" + home, "PATH=" + home, "GORACE=atexit_sleep_ms=0"}
	out, err := doctor.Output()
	archivetest.Must(t, err)
	for _, want := range []string{
		"version 99.1.0, but reins was checked against " + all.Checked["claude"].Version,
		"version " + all.Checked["codex"].Version + ", which reins was checked against",
		"version " + all.Checked["copilot"].Version + ", which reins was checked against",
		"version " + all.Checked["opencode"].NextMajor + ", which reins was checked against",
		"/pi does not tell its version",
		"not on the PATH; reins was checked against " + all.Checked["gemini"].Version,
	} {
		if !strings.Contains(string(out), want) {
			t.Errorf("%q is not in:\n%s", want, out)
		}
	}
}
