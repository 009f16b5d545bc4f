package control

import (
	_ "embed" // the hook
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/jsonedit"
	"reins/internal/tmux"
)

//go:embed hook.sh
var hookScript string

func hookEvents() []string {
	return []string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest"}
}

// hookMark ends each of our commands, as a comment, and tells them from the operator's own.
const hookMark = " # reins"

func (h hooks) Settings() string { return filepath.Join(h.dir, "settings.json") }
func (h hooks) script() string   { return filepath.Join(h.folder(), "hook.sh") }

// kept lists what the settings had before the hooks, and so must stay even if it is left empty.
func (h hooks) kept() string { return filepath.Join(h.folder(), "kept") }

// command succeeds and prints nothing if the script is gone, and reads all input so that the agent
// never writes to a closed pipe.
func (h hooks) command(event string) string {
	return tmux.Quote([]string{"sh", h.script(), event}) + " 2>/dev/null; cat >/dev/null" + hookMark
}

func (h hooks) Installed() (bool, error) {
	settings, _, err := h.read()
	if _, missing := os.Stat(h.script()); err != nil || missing != nil {
		return false, err
	}
	return !slices.ContainsFunc(hookEvents(), func(event string) bool {
		path := ours(settings, event)
		return path == "" || gjson.Get(settings, path+".command").Str != h.command(event)
	}), nil
}

// ours returns the path of our hook for an event, or "".
func ours(settings, event string) string {
	for g, group := range gjson.Get(settings, "hooks."+event).Array() {
		for i, hook := range group.Get("hooks").Array() {
			if command := hook.Get("command").Str; strings.HasSuffix(command, hookMark) && strings.Contains(command, "hook.sh") {
				return fmt.Sprintf("hooks.%s.%d.hooks.%d", event, g, i)
			}
		}
	}
	return ""
}

func (h hooks) read() (settings string, exists bool, _ error) {
	data, err := os.ReadFile(h.Settings())
	settings = string(data)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "{}\n", false, nil
	case err != nil:
		return "", false, err
	case strings.TrimSpace(settings) == "":
		return "{}\n", true, nil
	}
	var shape *struct{ Hooks map[string][]json.RawMessage }
	err = json.Unmarshal([]byte(strings.TrimPrefix(settings, "\ufeff")), &shape)
	if err == nil && shape == nil {
		err = errors.New("it is not an object")
	}
	if err != nil {
		return "", true, fmt.Errorf("%s is left as it is, since it cannot be understood: %w", h.Settings(), err)
	}
	return settings, true, nil
}

func (h hooks) Install() error {
	settings, exists, err := h.read()
	if err != nil {
		return err
	}
	installed, _ := h.Installed()
	if err := os.MkdirAll(h.folder(), 0o700); err != nil {
		return err
	}
	if err := replaceFile(h.script(), hookScript); err != nil || installed {
		return err
	}
	settings = h.without(settings)
	var kept []string
	if exists {
		kept = append(kept, "file")
	}
	for _, path := range append([]string{"hooks"}, eventPaths()...) {
		if gjson.Get(settings, path).Exists() {
			kept = append(kept, path)
		}
	}
	if err := replaceFile(h.kept(), strings.Join(kept, "\n")); err != nil {
		return err
	}
	for _, event := range hookEvents() {
		settings = jsonedit.Append(settings, "hooks."+event, h.group(event))
	}
	return replaceFile(h.Settings(), settings)
}

func eventPaths() []string {
	paths := hookEvents()
	for i := range paths {
		paths[i] = "hooks." + paths[i]
	}
	return paths
}

func (h hooks) group(event string) string {
	seconds := 5
	if event == "PermissionRequest" { // it waits beside the dialog, which may be open all night
		seconds = 24 * 60 * 60
	}
	return fmt.Sprintf(`{"hooks": [{"type": "command", "command": %s, "timeout": %d}]}`, jsonedit.Quote(h.command(event)), seconds)
}

func (h hooks) wasKept(path string) bool {
	kept, _ := os.ReadFile(h.kept())
	return slices.Contains(strings.Fields(string(kept)), path)
}

// without returns the settings less our hooks, and less what was made only to hold them.
func (h hooks) without(settings string) string {
	for _, event := range hookEvents() {
		for path := ours(settings, event); path != ""; path = ours(settings, event) {
			// The operator may have added a hook to our group.
			for jsonedit.Alone(settings, path) || strings.HasSuffix(path, ".hooks") {
				parent := path[:max(0, strings.LastIndex(path, "."))]
				if parent == "" || h.wasKept(parent) {
					break
				}
				path = parent
			}
			settings = jsonedit.Delete(settings, path)
		}
	}
	return settings
}

func (h hooks) Remove() error {
	before, exists, err := h.read()
	if err != nil {
		return err
	}
	_, unknown := os.Stat(h.kept())
	switch after := h.without(before); {
	case !exists || after == before:
	case after == "{}\n" && unknown == nil && !h.wasKept("file"):
		err = os.Remove(h.Settings())
	default:
		err = replaceFile(h.Settings(), after)
	}
	if _, notOurs := os.Stat(h.script()); err != nil || notOurs != nil && unknown != nil {
		return err
	}
	return os.RemoveAll(h.folder())
}

// replaceFile writes a file so that no reader sees half of it. It keeps a link and the mode.
func replaceFile(path, content string) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".reins-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
