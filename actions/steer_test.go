package actions

import (
	"context"
	"errors"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
)

func steer(a running, text string) Request {
	return Request{Session: a.key, Verb: event.VerbSteer, Text: text}
}

func TestSteersArriveOnceAndInOrderWithSeveralWorkers(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle, "--inbox", "off")
	equal(l, "a worker runs", l.WorkerRunning(), false)
	ctx, stop := context.WithCancel(l.ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for range 2 {
		other := l.open()
		workers.Go(func() { other.Work(ctx, func(err error) { t.Error(err) }) })
	}
	l.until("a worker runs", l.WorkerRunning)
	var entries []event.Entry
	for _, text := range []string{"one", "!two", "three\x1b[201~\rfour"} {
		entries = append(entries, l.submit(steer(a, text)))
	}
	for i, want := range []string{"one", "Operator: !two", "three␛[201~␍four"} {
		proof, err := l.store.Events.Get(l.ctx, a.key, l.ends(entries[i], event.StatusDelivered, "").ProofSeq)
		l.must(err)
		text, marked := event.Unmarked(proof.Summary)
		equal(l, "prompt", text, want)
		equal(l, "it has a mark", marked, true)
		equal(l, "its place", proof.Seq, 3+2*i)
	}
	equal(l, "prompts", l.look(a.key).session.Prompts, 4)
}

func TestASteerWithNoProofIsUnconfirmedAndNotSentAgain(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle, "--inbox", "deaf")
	_, err := a.pane.Server.Run(l.ctx, "set-option", "-w", "-t", a.pane.ID, "synchronize-panes", "on")
	l.must(err)
	entry := l.stepOnce(l.submit(steer(a, "Are you there?")))

	l.clock.Advance(time.Minute)

	entry = l.ends(entry, event.StatusUnconfirmed, "does not show the text")

	equal(l, "channel for a pane whose keys go to others too", entry.Channel, "inbox")
	l.stepOnce(entry)
	l.until("the inbox has it", func() bool { return l.read(l.dir+"/inbox.txt") != "" })
	equal(l, "times sent", strings.Count(l.read(l.dir+"/inbox.txt"), "Are you there?"), 1)

	_, err = a.pane.Server.Run(l.ctx, "set-option", "-w", "-t", a.pane.ID, "synchronize-panes", "off")
	l.must(err)
	l.keys(a, "Hello again", "Enter") // the fake reads its inbox when a turn ends
	l.until("the late proof is found", func() bool {
		l.must(errors.Join(l.catchUp(l.ctx), l.Confirm(l.ctx)))
		entry, err = l.store.Journal.Get(l.ctx, entry.ID)
		return err == nil && entry.Status == event.StatusDelivered && entry.ProofSeq > 0
	})
}

func TestAQueuedSteerLeavesADialogAloneAndCanBeCancelledOrExpire(t *testing.T) {
	l := newLab(t)
	a := l.start("ASK", event.StateBlocked, "--inbox", "off")
	stale := l.stepOnce(l.submit(steer(a, "Soon stale")))
	l.clock.Advance(DefaultExpiry)
	l.ends(stale, event.StatusFailed, "expired")
	kept, withdrawn := l.submit(steer(a, "No, do not run that")), l.submit(steer(a, "Never mind"))
	equal(l, "status", l.stepOnce(kept).Status, event.StatusQueued)
	_, err := l.Cancel(l.ctx, withdrawn.ID)
	l.must(err)

	l.refuses(Request{Session: a.key, Verb: event.VerbApprove, Ask: "an earlier one"}, "no longer open")
	denied := l.do(Request{Session: a.key, Verb: event.VerbDeny})

	equal(l, "what was denied", denied.Text, "Bash: rm -r build")
	l.ends(kept, event.StatusDelivered, "")
	equal(l, "the dialog was approved", exists(l.dir+"/approved"), false)
	equal(l, "the cancelled one arrived", strings.Contains(l.read(l.logPath(a.key.ID)), "Never mind"), false)
	if _, err := l.Cancel(l.ctx, kept.ID); err == nil {
		t.Error("a delivered steer was cancelled")
	}
}

func TestAQueuedSteerIsBoundToItsProcess(t *testing.T) {
	l := newLab(t)
	a := l.start("WORK", event.StateWorking, "--inbox", "off")
	tool := l.tool()
	defer func() { _ = tool.Signal(syscall.SIGKILL) }()
	entry := l.submit(steer(a, "For the old process"))
	l.must(a.process.Signal(syscall.SIGKILL))
	l.await(a.key, event.StateCrashed)
	l.refuses(steer(a, "Hello?"), "reins resume")
	l.pane(l.home+"/fake", "--home", l.home, "--resume", a.key.ID)
	l.await(a.key, event.StateIdle)

	l.ends(entry, event.StatusFailed, "no longer has the session")
}

func TestTwoProcessesOnOneSessionGetNothingUntilThePaneIsNamed(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	second := l.pane(l.home+"/fake", "--home", l.home, "--resume", a.key.ID)
	l.until("both are seen", func() bool { return l.look(a.key).seen.Doubt != "" })
	l.refuses(steer(a, "Which of you?"), "--pane")
	l.refuses(Request{Session: a.key, Verb: event.VerbStop}, "--pane")
	if err := l.Pin(l.ctx, a.key, "%9999"); !errors.Is(err, ErrInvalid) {
		t.Errorf("pinning a pane that does not exist: %v", err)
	}
	if err := l.Pin(l.ctx, a.key, l.pane("sleep", "600").ID); err == nil {
		t.Error("a pane with another program was pinned")
	}

	l.must(l.Pin(l.ctx, a.key, second.ID))

	l.Service = l.open()
	equal(l, "the pane that another reins uses", l.look(a.key).seen.Pane, second)
	l.do(steer(a, "You"))
}

type routes []agent.Route

func (r routes) Routes(context.Context, agent.Target) []agent.Route { return r }

func TestPulledActionsWaitToBeTakenOnce(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	l.Service = l.open(routes{{Channel: "pull", Pull: []event.Verb{event.VerbSteer}}})
	entry := l.submit(steer(a, "Fetch me"))
	equal(l, "status", l.stepOnce(entry).Status, event.StatusQueued)
	for _, want := range []int{1, 0} {
		taken, err := l.Take(l.ctx, a.key, "pull", event.VerbSteer)
		l.must(err)
		equal(l, "taken", len(taken), want)
	}
	l.ends(entry, event.StatusDelivered, "fetched")
}

func TestRefusals(t *testing.T) {
	l := newLab(t)
	a := l.start("LIMIT", event.StateLimited)
	l.refuses(steer(a, " \n"), "empty")
	l.refuses(steer(a, strings.Repeat("x", MaxText+1)), "limit of 100000 bytes")
	l.refuses(steer(a, "\xff"), "UTF-8")
	l.refuses(Request{Session: a.key, Verb: event.VerbInterrupt}, "no turn to interrupt")
	l.refuses(Request{Session: a.key, Verb: event.VerbApprove}, "asks for nothing")
	l.refuses(Request{Session: a.key, Verb: event.VerbReset, Handoff: l.dir + "/none.md"}, "none.md")
	queued := l.submit(steer(a, "Left by another reins"))

	l.options.ReadOnly = true
	for _, verb := range Verbs() {
		l.refuses(Request{Session: a.key, Verb: verb.Name, Text: "text"}, "read-only")
	}
	equal(l, "what a read-only reins makes of a queued action", l.stepOnce(queued).Status, event.StatusQueued)
	entries, err := l.Entries(l.ctx, a.key)
	l.must(err)
	equal(l, "entries", len(entries), 1)
}

func TestWatchSignalsAChangeAndEntriesKeepTheirPlace(t *testing.T) {
	l := newLab(t)
	a := l.start("WORK", event.StateWorking)
	_, err := l.Notice(l.ctx, a.key, event.OriginGuard, "It is slow", "10 minutes")
	l.must(err)
	snapshots := l.Watch(l.ctx)
	session := l.look(a.key).session
	equal(l, "first state", (<-snapshots).Status(session).State, event.StateWorking)

	interrupt := l.do(Request{Session: a.key, Verb: event.VerbInterrupt})

	equal(l, "next state", (<-snapshots).Status(session).State, event.StateIdle)
	l.must(l.store.Ingest.Rebuild(l.ctx))
	entries, err := l.Entries(l.ctx, a.key)
	l.must(err)
	equal(l, "the notice's place", entries[0].AfterSeq, 2)
	equal(l, "its evidence", entries[0].Evidence, "10 minutes")
	equal(l, "the proof", entries[1].ProofSeq, interrupt.ProofSeq)
}

func TestACommandThatOnlyReadsConfirmsASteer(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	sent := l.stepOnce(l.submit(steer(a, "Thanks")))
	l.until("a command that only reads confirms it", func() bool {
		l.must(errors.Join(l.catchUp(l.ctx), l.Confirm(l.ctx)))
		entry, err := l.store.Journal.Get(l.ctx, sent.ID)
		return err == nil && entry.Status == event.StatusDelivered
	})
}
