//go:build e2e

// Package e2e drives the real reins binary beside real Claude Code, one scenario a file.
package e2e

import (
	"testing"

	"reins/test/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.ClaudeCode) }
