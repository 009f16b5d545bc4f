package all_test

import (
	"testing"

	"reins/internal/agent/all"
	"reins/internal/agent/conformance"
)

var suite = conformance.Suite{Agents: all.Agents, Fixtures: "testdata"}

func TestConformance(t *testing.T) { suite.Run(t) }

func FuzzDecoders(f *testing.F) { suite.Fuzz(f) }
