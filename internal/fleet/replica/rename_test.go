package replica

import (
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

// rename joins again under another name, which no other archive may have had.
func (m *machine) rename(to event.Host) {
	m.t.Helper()
	m.member.Host = to
	if used, err := m.Admit(m.t.Context(), m.member); used || err != nil {
		m.t.Errorf("the name %s counts as another archive's: %v, %v", to, used, err)
	}
	must(m.t, m.Announce(m.t.Context(), m.member))
}

func (m *machine) wantOthers(want ...event.Host) {
	m.t.Helper()
	members, err := m.Fleet.Members(m.t.Context())
	must(m.t, err)
	var got []event.Host
	for _, other := range members {
		if !other.Retired && other.Host != m.member.Host {
			got = append(got, other.Host)
		}
	}
	if !slices.Equal(got, want) {
		m.t.Errorf("%s lists %q, want %q", m.member.Host, got, want)
	}
}

func TestARenamedMachineIsShownOnce(t *testing.T) {
	for _, names := range [][]event.Host{{"server"}, {"server", "vm"}, {"server", "owner"}, {"server", "owner", "server"}} {
		t.Run(string(names[len(names)-1]), func(t *testing.T) {
			hub, owner, viewer := twoMachines(t)
			ctx, away := t.Context(), join(t, hub, "away")
			log, key := owner.newSession(1, "one", "two")
			owner.CatchUp()
			_, err := owner.Notes.Add(ctx, key, 1, "the owner's")
			must(t, errors.Join(err, owner.Journal.Add(ctx, &event.Entry{Session: key, Verb: event.VerbSteer, Status: event.StatusQueued, Text: "once"})))
			syncAll(owner, viewer, away)
			_, err = viewer.Notes.Add(ctx, key, 2, "the viewer's")
			must(t, err)
			for _, name := range names {
				owner.rename(name)
				syncAll(owner, viewer)
			}
			late := join(t, hub, "late")
			syncAll(away, late, owner, viewer)
			viewer.wantOthers(slices.Sorted(slices.Values([]event.Host{"away", "late", owner.member.Host}))...)
			owner.wantOthers("away", "late", "viewer")
			for _, m := range []*machine{owner, viewer, away, late} {
				host := owner.member.Host
				if m == owner {
					host = ""
				}
				streams, noStreams := m.Ingest.AllStreams(ctx, key)
				entries, noEntries := m.Journal.List(ctx, store.EntryFilter{Session: key})
				notes, noNotes := m.Notes.List(ctx, key)
				must(t, errors.Join(noStreams, noEntries, noNotes))
				if m.hostOf(key) != host || len(streams) != 1 || len(entries) != 1 || entries[0].Host != host || len(m.gaps()) > 0 {
					t.Errorf("%s has it on %q, with %d logs, the actions %+v and the gaps %+v", m.member.Host, m.hostOf(key), len(streams), entries, m.gaps())
				}
				if len(notes) != 2 || notes[0].Seq != 1 || notes[1].Seq != 2 {
					t.Errorf("%s has the notes %+v", m.member.Host, notes)
				}
			}
			owner.say(log, "three")
			syncAll(owner, viewer, late)
			viewer.wantCopyOf(owner)
			late.wantCopyOf(owner)
		})
	}
}

func TestForgettingErasesWhatWasSentUnderAnyName(t *testing.T) {
	// Each step is a new name, or one of the words below.
	for _, story := range []string{"server sync forget", "server forget", "forget server", "server sync vm sync forget",
		"server sync owner forget", "server exclude sync forget"} {
		t.Run(story, func(t *testing.T) {
			hub, owner, viewer := twoMachines(t)
			ctx, away := t.Context(), join(t, hub, "away")
			log, key := owner.newSession(1, "the password is "+rand.Text())
			syncAll(owner, viewer, away)
			var sent []byte
			subjects := logSubject("*", store.DigestOf(key), "*")
			owner.onHub(func(c *connection) error {
				msg, err := c.Log.GetLastMsgForSubject(ctx, subjects)
				must(t, err)
				sent = msg.Data
				return nil
			})
			archivetest.Eventually(t, "the hub's files have the message", func() bool { return holds(t, hub.Options.Folder, sent) })
			for step := range strings.FieldsSeq(story) {
				switch step {
				case "sync":
					syncAll(owner, viewer)
				case "forget":
					must(t, owner.Privacy.Forget(ctx, []event.SessionKey{key}))
				case "exclude":
					owner.Privacy.Exclude([]string{log.Cwd})
				default:
					owner.rename(event.Host(step))
				}
			}
			late := join(t, hub, "late")
			syncAll(owner, viewer, away, late)
			owner.onHub(func(c *connection) error {
				if _, err := c.Log.GetLastMsgForSubject(ctx, subjects); !errors.Is(err, jetstream.ErrMsgNotFound) || holds(t, hub.Options.Folder, sent) {
					t.Errorf("the hub still has the session: %v", err)
				}
				return nil
			})
			for _, m := range []*machine{viewer, away, late} {
				if holds(t, filepath.Dir(m.Path()), []byte(key.ID)) {
					t.Errorf("the archive of %s still names the session", m.member.Host)
				}
			}
		})
	}
}

func TestARenameLeavesOtherArchivesOfTheOldNameAlone(t *testing.T) {
	hub, earlier, viewer := twoMachines(t)
	renamed, later := join(t, hub, "owner"), join(t, hub, "owner")
	_, first := earlier.newSession(1, "before")
	_, second := renamed.newSession(2, "between")
	_, third := later.newSession(3, "after")
	syncAll(earlier, renamed, viewer)
	if used, err := later.Admit(t.Context(), later.member); !used || err != nil {
		t.Errorf("a namesake is not told of the other: %v", err)
	}
	renamed.rename("server")
	syncAll(later, renamed)
	_, err := renamed.Notes.Add(t.Context(), third, 1, "on another's session")
	must(t, err)
	must(t, renamed.Privacy.Forget(t.Context(), []event.SessionKey{third}))
	syncAll(renamed, viewer)
	viewer.wantOthers("owner", "server")
	if got := []event.Host{viewer.hostOf(first), viewer.hostOf(second), viewer.hostOf(third)}; !slices.Equal(got, []event.Host{"owner", "server", "owner"}) {
		t.Errorf("the sessions are on %q", got)
	}
	viewer.WantTexts(first, "before")
	viewer.WantTexts(third, "after")
}

func TestAnActionForAnOldNameIsNeitherLostNorDoubled(t *testing.T) {
	_, owner, viewer := twoMachines(t)
	ctx := t.Context()
	_, key := owner.newSession(1, "one")
	syncAll(owner, viewer)
	steer := func(on *machine, to event.Host, id string, status event.Status) {
		must(t, on.Journal.Add(ctx, &event.Entry{Host: to, Forward: id, Session: key, Verb: event.VerbSteer, Status: status}))
	}
	steer(viewer, "owner", "taken", event.StatusQueued)
	steer(viewer, "owner", "waiting", event.StatusQueued)
	steer(owner, "", "taken", event.StatusDelivered)
	owner.rename("server")
	syncAll(owner, viewer)
	got, err := viewer.Journal.List(ctx, store.EntryFilter{Session: key})
	if err != nil || len(got) != 2 || got[0].Status != event.StatusDelivered || got[1].Status != event.StatusQueued {
		t.Errorf("the journal is %+v, %v", got, err)
	}
}
