package fleet_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"reins/internal/fleet"
	"reins/internal/fleet/fleettest"
)

func connects(t *testing.T, m fleet.Membership) error {
	conn, err := m.Connect(t.Context())
	if err == nil {
		conn.Close()
	}
	return err
}

func TestOnlyTheWholeAddressLetsIn(t *testing.T) {
	hub := fleettest.NewHub(t)
	member := hub.Member("a")
	if err := connects(t, member); err != nil {
		t.Fatal(err)
	}
	for _, token := range []string{"", "wrong"} {
		guess := member
		guess.Address.Token = token
		if err := connects(t, guess); !errors.Is(err, fleet.ErrRefused) {
			t.Errorf("with the token %q: %v", token, err)
		}
	}
	misled := member
	misled.Address.Fingerprint = fleet.Fingerprint([]byte("another"))
	if err := connects(t, misled); !errors.Is(err, fleet.ErrWrongHub) || strings.Contains(err.Error(), member.Address.Token) {
		t.Errorf("with another fingerprint: %v", err)
	}
}

func TestTheAddressLastsUntilItIsReplaced(t *testing.T) {
	hub := fleettest.NewHub(t)
	old := hub.Member("a")
	hub.Stop()
	hub.Start()
	if err := connects(t, old); err != nil {
		t.Fatal(err)
	}
	hub.Stop()
	hub.Options.NewCredential = true
	hub.Start()
	if before, after := connects(t, old), connects(t, hub.Member("a")); !errors.Is(before, fleet.ErrRefused) || after != nil {
		t.Errorf("the old address gives %v, and the new one %v", before, after)
	}
}

func TestMembershipIsPrivate(t *testing.T) {
	archive := t.TempDir() + "/reins.db"
	address, err := fleet.ParseAddress("tls://me:secret@a.example:4222,b.example")
	if err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a server with no scheme gives %v, %v", address, err)
	}
	address, err = fleet.ParseAddress("tls://me:secret@a.example:4222,tls://b.example?replicas=3")
	if err := errors.Join(err, fleet.Membership{Host: "a", Address: address}.Save(archive)); err != nil {
		t.Fatal(err)
	}
	got, err := fleet.Load(archive, func(string) string { return "" })
	if err != nil || got.Address.Password != "secret" || got.Address.Replicas != 3 || got.Address.String() != "tls://a.example:4222,tls://b.example" {
		t.Errorf("loaded %#v, %v", got, err)
	}
	if info, err := os.Stat(fleet.File(archive)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestAHubThatIsTakenForAClusterSaysWhatToGive(t *testing.T) {
	address, err := fleet.ParseAddress("nats://" + fleettest.NewHub(t).Listening)
	if err == nil {
		_, err = fleet.Membership{Host: "a", Address: address}.Connect(t.Context(), nats.Timeout(time.Second))
	}
	if err == nil || !strings.Contains(err.Error(), "give the whole line") || fleet.Hopeless(err) {
		t.Errorf("got %v", err)
	}
}
