package loop

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reins/actions/spawn"
	"reins/internal/human"
)

var (
	plainWord    = regexp.MustCompile(`^[\w./+][\w./+-]*$`)
	interpreters = []string{"sh", "bash", "zsh", "python", "python3", "node", "ruby"}
)

// MissingCheck returns the program or script that the check begins with, if that is not there. It
// is "" for a check that might pass without it, or that takes a shell to read.
func (s Spec) MissingCheck() string {
	words := strings.Fields(s.Done)
	if len(words) == 0 || strings.ContainsAny(strings.ReplaceAll(strings.TrimSpace(s.Done), "&&", ""), "|;&\n") || !plainWord.MatchString(words[0]) {
		return ""
	}
	file := words[0]
	if !strings.Contains(file, "/") {
		if !spawn.ShellKnows(file) {
			return file
		}
		if !slices.Contains(interpreters, file) || len(words) == 1 || !plainWord.MatchString(words[1]) || filepath.Ext(words[1]) == "" {
			return ""
		}
		file = words[1]
	}
	if exists(s.path(file)) {
		return ""
	}
	return file
}

func (s Spec) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

// mayAskFor reports whether the agent may have been asked to make or install a program.
func (s Spec) mayAskFor(program string) bool {
	return s.featureList() != "" || strings.Contains(s.Task, filepath.Base(program))
}

// refuseMistypedCheck refuses only what looks like a slip, since a check may be the agent's to write.
func (s Spec) refuseMistypedCheck() error {
	missing := s.MissingCheck()
	isProgram := missing == strings.Fields(s.Done)[0]
	if missing == "" || s.mayAskFor(missing) || isProgram && !strings.Contains(missing, "/") {
		return nil
	}
	folder, name := filepath.Split(missing)
	entries, _ := os.ReadDir(s.path(folder)) // without the folder, there is nothing that it could be a slip for
	var scripts []string
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.IsDir() && (!isProgram || info.Mode()&0o111 != 0) && !inSeries(name, entry.Name()) {
			scripts = append(scripts, entry.Name())
		}
	}
	if meant, found := human.Closest(name, scripts); found && human.Slips(name, meant) <= 2 {
		return invalid("the check %s is not found; did you mean %s? If the agent is to write it, name it in the task", missing, folder+meant)
	}
	return nil
}

var digits = regexp.MustCompile(`\d+`)

// inSeries reports whether two names differ only in a number, as test1.sh and test2.sh do.
func inSeries(a, b string) bool {
	return digits.ReplaceAllString(a, "") == digits.ReplaceAllString(b, "")
}
