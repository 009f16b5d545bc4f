package claude

import (
	"fmt"

	"reins/internal/agent"
)

// ProjectFolder implements agent.ProjectSource. Claude Code ends a longer name with a hash that differs between its builds.
func (source) ProjectFolder(dir string) (string, error) {
	const longest = 200
	slug := agent.Slug(dir)
	if len(slug) > longest {
		return "", fmt.Errorf("reins cannot tell where Claude Code keeps the sessions of a path of over %d characters: choose a shorter one", longest)
	}
	return slug, nil
}
