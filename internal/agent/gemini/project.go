package gemini

import (
	"fmt"
	"os"
	"path/filepath"
)

// ProjectFolder implements agent.ProjectSource. Gemini CLI chooses the name when it first runs in a directory.
func (s source) ProjectFolder(dir string) (string, error) {
	root := s.Roots()[0]
	projects, _ := os.ReadDir(root) // it has never run if there are none
	for _, project := range projects {
		if projectRoot(filepath.Join(root, project.Name())) == dir {
			return project.Name(), nil
		}
	}
	return "", fmt.Errorf("there is no folder for the chats of %s yet: start gemini there once, and try again", dir)
}
