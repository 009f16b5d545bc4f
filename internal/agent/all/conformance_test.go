package all_test

import (
	"testing"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/agent/conformance"
	"reins/internal/agent/managed/managedtest"
	"reins/internal/event"
)

var suite = conformance.Suite{Agents: all.Agents, Fixtures: "testdata",
	Servers: map[event.Agent]func(testing.TB, string) agent.Env{
		"managed-agents": func(t testing.TB, folder string) agent.Env { return managedtest.Start(t, folder).Env() },
	}}

func TestConformance(t *testing.T) { suite.Run(t) }

func FuzzDecoders(f *testing.F) { suite.Fuzz(f) }
