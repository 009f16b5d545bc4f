package replica

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/fleet/fleettest"
	"reins/store"
)

var must = archivetest.Must

func TestLogsArriveByteForByte(t *testing.T) {
	_, owner, viewer := twoMachines(t)
	log, key := owner.newSession(1, "first", strings.Repeat("long ", 300_000))
	owner.Append(log, []byte("not JSON \xff\x00\n{\"cut\":"))
	plain := owner.Write("plain.log", []byte("no time on this line\nnor a newline"))
	_, err := owner.Tailer.Remember(t.Context(), plain)
	must(t, err)
	syncAll(owner, viewer)
	viewer.wantCopyOf(owner)
	if host := viewer.hostOf(key); host != "owner" {
		t.Errorf("the session is on %q", host)
	}
	if own, err := viewer.Ingest.Streams(t.Context(), key); len(own) > 0 || err != nil {
		t.Errorf("another machine's logs are taken for files here: %v, %v", own, err)
	}

	owner.Write(plain, []byte("no time on this line\nnor a newline yet\n"))
	owner.Write(log.Path(owner.Home), log.Prompt("rewritten"))
	syncAll(owner, viewer)
	viewer.wantCopyOf(owner)

	moved := filepath.Join(filepath.Dir(log.Path(owner.Home))+"-moved", filepath.Base(log.Path(owner.Home)))
	must(t, os.Rename(filepath.Dir(log.Path(owner.Home)), filepath.Dir(moved)))
	syncAll(owner, viewer)
	viewer.wantCopyOf(owner)
	must(t, viewer.Ingest.Rebuild(t.Context()))
	viewer.wantCopyOf(owner)
}

func TestRunningMachinesOutlastTheHub(t *testing.T) {
	hub, owner, viewer := twoMachines(t)
	log, key := owner.newSession(1, "before")
	owner.Watch()
	owner.run()
	viewer.run()
	shows := func(count int) func() bool { return func() bool { return len(viewer.Texts(key)) == count } }
	archivetest.Eventually(t, "the first prompt arrives", shows(1))
	hub.Stop()
	owner.say(log, "while it is away")
	hub.Start()
	archivetest.Eventually(t, "the second prompt arrives", shows(2))
	owner.say(log, "with another process at work")
	syncAll(owner, viewer)
	viewer.wantCopyOf(owner)
}

func TestActionsNotesAndLinksFollowTheirChanges(t *testing.T) {
	_, owner, viewer := twoMachines(t)
	ctx := t.Context()
	_, key := owner.newSession(1, "one", "two")
	_, next := owner.newSession(2, "three")
	owner.CatchUp()
	entry := event.Entry{Session: key, Verb: event.VerbSteer, Origin: event.OriginOperator, Text: "two", Status: event.StatusQueued, AfterSeq: 1}
	huge := event.Entry{Session: next, Verb: event.VerbNotice, Status: event.StatusNoted, Text: strings.Repeat("x", 5<<20)}
	note, err := owner.Notes.Add(ctx, key, 2, "the owner's")
	must(t, errors.Join(err, owner.Journal.Add(ctx, &huge), owner.Journal.Add(ctx, &entry), owner.Sessions.Link(ctx, next, key.ID, event.RelationFork)))
	syncAll(owner, viewer)
	viewer.wantCopyOf(owner)
	if notes, err := viewer.Notes.List(ctx, key); err != nil || len(notes) != 1 || notes[0].Seq != 2 {
		t.Fatalf("the notes are %+v, %v", notes, err)
	}

	entry.Status, entry.ProofSeq = event.StatusDelivered, 2
	_, err = viewer.Notes.Add(ctx, key, 1, "the viewer's")
	must(t, errors.Join(err, owner.Journal.Update(ctx, &entry), owner.Notes.Remove(ctx, key, note.ID)))
	syncAll(owner, viewer, owner)
	got, err := viewer.Journal.List(ctx, store.EntryFilter{Session: key})
	if err != nil || len(got) != 1 || got[0].Host != "owner" || got[0].Status != event.StatusDelivered || got[0].ProofSeq != 2 {
		t.Errorf("the journal is %+v, %v", got, err)
	}
	for _, m := range []*machine{owner, viewer} {
		if notes, err := m.Notes.List(ctx, key); err != nil || len(notes) != 1 || notes[0].Text != "the viewer's" {
			t.Errorf("the notes on %s are %+v, %v", m.member.Host, notes, err)
		}
	}
}

func TestAHubThatLostDataGetsItAgain(t *testing.T) {
	for _, loss := range []string{"all", "since a backup"} {
		t.Run(loss, func(t *testing.T) {
			hub, owner, viewer := twoMachines(t)
			log, _ := owner.newSession(1, "one")
			syncAll(owner, viewer)
			data, backup := filepath.Join(hub.Options.Folder, "jetstream"), t.TempDir()
			hub.Stop()
			if loss != "all" {
				must(t, os.CopyFS(backup, os.DirFS(data)))
			}
			hub.Start()
			owner.say(log, "two")
			syncAll(owner)
			hub.Stop()
			must(t, errors.Join(os.RemoveAll(data), os.CopyFS(data, os.DirFS(backup))))
			hub.Start()
			late := join(t, hub, "late")
			syncAll(viewer, owner, viewer, late)
			viewer.wantCopyOf(owner)
			late.wantCopyOf(owner)
		})
	}
}

// The viewer has told the hub nothing since the backup, and the hub has passed its positions by the time that it is back.
func TestAViewerNoticesAHubThatWentBack(t *testing.T) {
	hub, owner, viewer := twoMachines(t)
	syncAll(owner, viewer)
	data, backup := filepath.Join(hub.Options.Folder, "jetstream"), t.TempDir()
	hub.Stop()
	must(t, os.CopyFS(backup, os.DirFS(data)))
	hub.Start()
	owner.newSession(1, "read before the loss")
	syncAll(owner)
	before, err := viewer.Fleet.Hub(t.Context())
	syncAll(viewer)
	must(t, errors.Join(err, viewer.Fleet.SetCards(t.Context(), before.Cards)))
	hub.Stop()
	must(t, errors.Join(os.RemoveAll(data), os.CopyFS(data, os.DirFS(backup))))
	hub.Start()
	for seed := 2; seed < 9; seed++ {
		owner.newSession(seed, "sent after it")
	}
	syncAll(owner, viewer, owner, viewer)
	viewer.wantCopyOf(owner)
}

func TestWhatTheHubDroppedIsNamedAndSentAgain(t *testing.T) {
	_, owner, viewer := twoMachines(t)
	log, key := owner.newSession(1, "one")
	syncAll(owner, viewer)
	had, err := os.Stat(log.Path(owner.Home))
	must(t, err)
	owner.say(log, "two")
	has, err := os.Stat(log.Path(owner.Home))
	must(t, err)
	_, err = owner.Notes.Add(t.Context(), key, 1, "a note")
	must(t, err)
	syncAll(owner)
	owner.outliveRetention()
	owner.Write(log.Path(owner.Home), log.Prompt("a later generation, which arrives first"))
	syncAll(owner, viewer)
	gaps := viewer.gaps()
	if len(gaps) != 2 || gaps[0].Stream != "" || !gaps[1].Missing || gaps[1].Session != key || gaps[1].From != had.Size() || gaps[1].To != has.Size() {
		t.Fatalf("the gaps are %+v, and not the rows and bytes %d to %d", gaps, had.Size(), has.Size())
	}
	syncAll(owner, viewer)
	viewer.wantCopyOf(owner)
}

func TestSyncGetsAGapFromAnOwnerThatIsThere(t *testing.T) {
	_, owner, viewer := twoMachines(t)
	owner.newSession(1, "one")
	syncAll(owner)
	owner.outliveRetention()
	owner.run()
	viewer.onHub(func(c *connection) error {
		archivetest.Eventually(t, "the owner is there", func() bool { return c.answers(t.Context(), "owner") })
		return nil
	})
	syncAll(viewer)
	viewer.wantCopyOf(owner)
}

func holds(t *testing.T, folder string, text []byte) (found bool) {
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // the hub may have just removed it
			found = found || bytes.Contains(content, text)
		}
		return err
	}))
	return found
}

func TestForgettingReachesTheHubAndEveryArchive(t *testing.T) {
	hub, owner, viewer := twoMachines(t)
	ctx := t.Context()
	away := join(t, hub, "away")
	_, key := owner.newSession(1, "the password is "+rand.Text())
	owner.newSession(2, "this one stays")
	syncAll(owner, viewer, away)
	_, err := viewer.Notes.Add(ctx, key, 1, "a note that quotes it")
	must(t, err)
	syncAll(viewer)
	var sent [][]byte
	subjects := logSubject("*", store.DigestOf(key), "*")
	owner.onHub(func(c *connection) error {
		for _, host := range []event.Host{"owner", "viewer"} {
			msg, err := c.Log.GetLastMsgForSubject(ctx, strings.Replace(subjects, "*", string(host), 1))
			must(t, err)
			sent = append(sent, msg.Data)
		}
		return nil
	})
	onHub := func(data []byte) bool { return holds(t, hub.Options.Folder, data) }
	archivetest.Eventually(t, "the hub's files have the messages", func() bool { return onHub(sent[0]) && onHub(sent[1]) })

	must(t, owner.Privacy.Forget(ctx, []event.SessionKey{key}))
	syncAll(owner, viewer)
	if slices.ContainsFunc(sent, onHub) {
		t.Error("the hub's files still have the session")
	}
	owner.outliveRetention()
	syncAll(away)
	for _, m := range []*machine{viewer, away} {
		m.wantCopyOf(owner)
		if holds(t, filepath.Dir(m.Path()), []byte(key.ID)) {
			t.Errorf("the archive of %s still names the session", m.member.Host)
		}
	}
}

func TestWhatCannotBeOverwrittenInTimeIsPurged(t *testing.T) {
	_, owner, _ := twoMachines(t)
	_, key := owner.newSession(1, "forgotten")
	owner.newSession(2, "kept")
	syncAll(owner)
	owner.onHub(func(c *connection) error {
		must(t, (&sender{connection: c, overwriting: overwriteBudget}).erase(t.Context(), logSubject("owner", store.DigestOf(key), "*")))
		info, err := c.Log.Info(t.Context())
		must(t, err)
		if info.State.Msgs != 1 {
			t.Errorf("the hub has %d messages, and not only the other session's", info.State.Msgs)
		}
		return nil
	})
}

func TestForgettingACopyLeavesTheOthers(t *testing.T) {
	hub, owner, viewer := twoMachines(t)
	log, key := owner.newSession(1, "one")
	third := join(t, hub, "third")
	syncAll(owner, viewer, third)
	must(t, viewer.Privacy.Forget(t.Context(), []event.SessionKey{key}))
	owner.say(log, "two")
	syncAll(viewer, owner, viewer, third)
	third.wantCopyOf(owner)
	if logs, gaps := viewer.logs("owner"), viewer.gaps(); len(logs)+len(gaps) > 0 {
		t.Errorf("it came back: %v, %v", logs, gaps)
	}
}

func TestAnExcludedProjectStaysOffTheHub(t *testing.T) {
	_, owner, viewer := twoMachines(t)
	log, key := owner.newSession(1, "archived before it was excluded")
	owner.CatchUp()
	owner.Privacy.Exclude([]string{log.Cwd})
	for _, key := range []event.SessionKey{key, {Agent: key.Agent, ID: "one with no log yet"}} {
		must(t, owner.Journal.Add(t.Context(), &event.Entry{Session: key, Verb: event.VerbSteer, Status: event.StatusQueued, Text: "secret"}))
	}
	syncAll(owner)
	owner.onHub(func(c *connection) error {
		if logs, lists := c.Log.CachedInfo().State.Msgs, c.Lists.CachedInfo().State.Msgs; logs != 0 || lists != 1 {
			t.Errorf("the hub has %d messages and %d lists, and not only the card", logs, lists)
		}
		return nil
	})
	owner.Privacy.Exclude(nil)
	syncAll(owner, viewer)
	viewer.wantCopyOf(owner)
}

func TestOneSessionOnTwoMachines(t *testing.T) {
	hub, first, second := twoMachines(t)
	third := join(t, hub, "third")
	wantHosts := func(key event.SessionKey, want ...event.Host) {
		t.Helper()
		syncAll(first, second, first, third)
		if got := []event.Host{first.hostOf(key), second.hostOf(key), third.hostOf(key)}; !slices.Equal(got, want) {
			t.Errorf("the session is on %q, want %q", got, want)
		}
	}
	log, key := first.newSession(1, "begun")
	wantHosts(key, "", "owner", "owner")
	copied, err := os.ReadFile(log.Path(first.Home))
	must(t, err)
	second.Append(log, copied)
	wantHosts(key, "", "", "owner")
	second.say(log, "carried on")
	wantHosts(key, "viewer", "", "viewer")
	first.WantTexts(key, "begun", "carried on")

	must(t, first.Privacy.Forget(t.Context(), []event.SessionKey{key}))
	syncAll(first, second, third)
	third.wantCopyOf(second)
	second.WantTexts(key, "begun", "carried on")

	log, key = second.newSession(2, "mine")
	first.say(log, "another machine's, and longer")
	wantHosts(key, "", "", "owner")
	second.WantTexts(key, "mine")
	for _, m := range []*machine{first, second} {
		for name, want := range m.logs("") {
			if third.logs(m.member.Host)[name] != want {
				t.Errorf("%s of %s did not arrive whole", name, m.member.Host)
			}
		}
	}
}

func TestANameIsOneMachinesAtATime(t *testing.T) {
	hub, owner, viewer := twoMachines(t)
	log, key := owner.newSession(1, "from the first sandbox")
	owner.CatchUp()
	stop := owner.run()
	viewer.run()
	archivetest.Eventually(t, "the owner is there", func() bool { return len(viewer.Texts(key)) == 1 })
	namesake := join(t, hub, "owner")
	_, admitting := namesake.Admit(t.Context(), namesake.member)
	if err := namesake.Sync(t.Context()); !errors.Is(err, ErrNameTaken) || !errors.Is(admitting, ErrNameTaken) {
		t.Fatalf("a namesake gets %v and %v", admitting, err)
	}
	stop()

	// Its successor has a new archive, and the same path.
	namesake.Machine = archivetest.Open(t, owner.Home, filepath.Join(t.TempDir(), "reins.db"))
	namesake.Service.Store = namesake.Machine.Store
	namesake.Write(log.Path(owner.Home), log.Prompt("from the second"))
	namesake.CatchUp()
	namesake.run()
	archivetest.Eventually(t, "the successor's log arrives", func() bool { return len(viewer.Texts(key)) == 2 })
	viewer.WantTexts(key, "from the first sandbox", "from the second")
}

func TestSendOnlyReceivesNothing(t *testing.T) {
	_, owner, viewer := twoMachines(t)
	owner.member.SendOnly = true
	owner.newSession(1, "sent")
	_, key := viewer.newSession(2, "not for the sandbox")
	syncAll(viewer, owner, viewer)
	if len(owner.Texts(key)) > 0 || len(viewer.logs("owner")) != 1 {
		t.Errorf("the sandbox has %q, and sent %d logs", owner.Texts(key), len(viewer.logs("owner")))
	}
}

func TestBadMessagesAreCountedAndHoldNothingUp(t *testing.T) {
	t.Parallel()
	hub := fleettest.NewHub(t)
	owner, viewer := join(t, hub, "owner"), join(t, hub, "viewer")
	_, key := owner.newSession(1, "one")
	owner.CatchUp()
	var sound store.Piece
	for piece := range owner.Fleet.UnsentPieces(t.Context()) {
		sound = piece
	}
	syncAll(owner, viewer)
	spoilt := func(spoil func(*store.Piece)) []byte {
		piece := sound
		spoil(&piece)
		packed, err := message{Piece: &piece}.pack()
		must(t, err)
		return packed
	}
	bad := [][]byte{
		nil,
		[]byte("not packed"),
		packer().EncodeAll([]byte("not JSON"), nil),
		packer().EncodeAll([]byte(`{"from a later release":1}`), nil),
		packer().EncodeAll([]byte(`{"row":{"name":"note 1 1"}}`), nil),
		packer().EncodeAll(make([]byte, 4*largestUnpacked), nil),
		spoilt(func(p *store.Piece) { p.Offset = -1 }),
		spoilt(func(p *store.Piece) { p.Data = make([]byte, 1<<20) }),
		spoilt(func(p *store.Piece) { p.Session.ID = "another" }),
		spoilt(func(p *store.Piece) { p.Data = []byte("other bytes than before") }),
	}
	owner.onHub(func(c *connection) error {
		for _, data := range bad {
			_, err := c.Publish(t.Context(), logSubject("owner", store.DigestOf(key), piecePart), data)
			must(t, err)
		}
		_, err := c.Publish(t.Context(), "reins.log.no-session", nil)
		return err
	})
	owner.newSession(2, "after them")
	syncAll(owner, viewer)
	viewer.wantCopyOf(owner)
	if refusals, err := viewer.Fleet.Refusals(t.Context()); err != nil || len(refusals) != 1 || refusals[0].Count != int64(len(bad)+1) {
		t.Errorf("refused %+v, %v, of %d", refusals, err, len(bad)+1)
	}
}

func TestAProblemAndItsEndAreBothReported(t *testing.T) {
	hub, owner, _ := twoMachines(t)
	hub.Stop()
	var recoveries atomic.Int64
	owner.Recovered = func() { recoveries.Add(1) }
	owner.run()
	archivetest.Eventually(t, "a read is told of the problem", func() bool { return owner.Role().Held() && owner.Fetch(t.Context()) != nil })
	hub.Start()
	archivetest.Eventually(t, "the recovery is reported", func() bool { return recoveries.Load() == 1 })
	must(t, owner.Fetch(t.Context()))
}

func TestAFetchDoesNotWaitForMessagesThatWereErased(t *testing.T) {
	_, owner, viewer := twoMachines(t)
	owner.newSession(1, "kept")
	syncAll(owner)
	_, key := owner.newSession(2, "the last that was sent")
	syncAll(owner)
	must(t, owner.Privacy.Forget(t.Context(), []event.SessionKey{key}))
	syncAll(owner)
	ctx, cancel := context.WithTimeout(t.Context(), idleWait/2)
	defer cancel()
	must(t, viewer.Fetch(ctx))
	viewer.wantCopyOf(owner)
}
