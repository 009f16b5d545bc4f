package pi

import "strings"

// ProjectFolder implements agent.ProjectSource.
func (source) ProjectFolder(dir string) (string, error) {
	return "--" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(dir, "/")) + "--", nil
}
