package qwen

import "reins/internal/agent"

// ProjectFolder implements agent.ProjectSource.
func (source) ProjectFolder(dir string) (string, error) { return agent.Slug(dir), nil }
