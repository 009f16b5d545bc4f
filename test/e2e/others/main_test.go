//go:build e2e

// Package others drives the real reins binary beside real Codex, pi, Gemini CLI and OpenCode. They
// are slow to start, so each has one long scenario, made of the steps in story_test.go.
package others

import (
	"testing"

	"reins/test/e2e/rig"
)

var packages = []rig.Package{rig.CodexCLI, rig.PiAgent, rig.GeminiCLI, rig.QwenCode, rig.OpenCodeCLI, rig.CopilotCLI, rig.OpenAIAgentsSDK}

func TestMain(m *testing.M) { rig.Main(m, packages...) }
