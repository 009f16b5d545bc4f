//go:build e2e

// Package soak runs a fleet of real programs while they are killed and their links are cut.
// REINS_SOAK=1 makes it long, and REINS_SEED picks the faults.
package soak

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"reins/test/e2e/rig"
)

func TestMain(m *testing.M) {
	if config := os.Getenv(natsConfigVariable); config != "" {
		serveNATS(config)
	}
	rig.Main(m)
}

var long = os.Getenv("REINS_SOAK") != ""

// fleet is three machines, which all send, receive and take actions, and the servers between them.
type fleet struct {
	*testing.T
	network *rig.Network
	servers []*node
	members []*member
	steers  []*steer
	kills   int
	// The faults have a generator of their own, so that a seed gives the same ones however fast the machine is.
	faultRandom, random *rand.Rand
}

func newFleet(t *testing.T) *fleet {
	seed, err := strconv.ParseUint(os.Getenv("REINS_SEED"), 10, 64)
	if err != nil && long {
		seed = uint64(rand.Uint32())
	}
	t.Logf("REINS_SEED=%d", seed)
	return &fleet{T: t, network: rig.NewNetwork(t), faultRandom: rand.New(rand.NewPCG(seed, 0)), random: rand.New(rand.NewPCG(seed, 1))}
}

func TestAFleetWithAHub(t *testing.T) {
	f := newFleet(t)
	hub := &node{Machine: f.network.Machine(), name: "hub"}
	hub.start = func() rig.Daemon { return hub.Daemon("hub", "--listen", hub.IP+":4222") }
	var address string
	hub.process, address = hub.Hub()
	f.servers = []*node{hub}
	f.join(address)

	faults := 15
	if long {
		faults = 200
	}
	f.suffer(faults)
	f.guardWithout(hub)
	f.wantNothingLost()
}

func TestAFleetOnAClusterThatLosesANode(t *testing.T) {
	if !long {
		t.Skip("`make soak` runs it")
	}
	f := newFleet(t)
	f.join(f.startCluster())
	f.suffer(30)

	lost := f.leaderOfTheLog()
	t.Logf("%s is lost for good", lost.name)
	lost.Cut()
	lost.kill()
	f.servers = nil // the other two are needed now
	f.suffer(30)
	f.wantNothingLost()
}
