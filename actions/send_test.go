package actions

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

// runSender carries out one action, in a process that a test can kill. With DIE set, it dies between
// the journal and a post to the inbox.
func runSender(home, action string) error {
	var routers []agent.Router
	if os.Getenv("DIE") != "" {
		routers = append(routers, routes{{Channel: "inbox", Steer: func(context.Context, string, string) error { os.Exit(1); return nil }}})
	}
	s, err := openService(context.Background(), home, routers...)
	if err != nil {
		return err
	}
	id, _ := strconv.ParseInt(action, 10, 64)
	_, err = s.Wait(context.Background(), id, nil)
	return err
}

// sendUntil starts a sender that runs a shell command just before its nth paste or key, and waits for that moment.
func (l *lab) sendUntil(entry event.Entry, nth int, command string) *exec.Cmd {
	l.Helper()
	program, err := exec.LookPath("tmux")
	l.must(err)
	dir, err := os.MkdirTemp(l.home, "")
	l.must(err)
	l.must(os.WriteFile(dir+"/script", fmt.Appendf(nil, `case "$*" in *send-keys*|*paste-buffer*) echo >>%[1]s/count
		if [ $(wc -l <%[1]s/count) = %[2]d ]; then trap '' PIPE; %[3]s; fi;; esac; exec %[4]s "$@"`, dir, nth,
		strings.ReplaceAll(command, "REACHED", ": >"+dir+"/reached"), program), 0o600))
	// A file that this process wrote may be busy while another test forks, so a child makes the program.
	l.must(exec.Command("sh", "-c", `{ echo '#!/bin/sh'; cat "$0/script"; } >"$0/tmux"; chmod +x "$0/tmux"`, dir).Run())
	sender := l.sender(entry, "PATH="+dir+":"+os.Getenv("PATH"))
	l.until("the sender has come that far", func() bool { return exists(dir + "/reached") })
	return sender
}

func (l *lab) sender(entry event.Entry, env string) *exec.Cmd {
	l.Helper()
	self, err := os.Executable()
	l.must(err)
	sender := exec.Command(self, "send", l.home, strconv.FormatInt(entry.ID, 10))
	sender.Env = append(os.Environ(), env)
	l.must(sender.Start())
	l.Cleanup(func() { _, _ = sender.Process.Kill(), sender.Wait() })
	return sender
}

// killedAt submits a request, whose sender is killed just before its nth paste or key.
func (l *lab) killedAt(nth int, request Request) event.Entry {
	l.Helper()
	entry := l.submit(request)
	_ = l.sendUntil(entry, nth, "kill -9 $PPID; REACHED; exit").Wait()
	return entry
}

func (l *lab) keys(a running, keys ...string) {
	l.Helper()
	_, err := a.pane.Server.Run(l.ctx, append([]string{"send-keys", "-t", a.pane.ID}, keys...)...)
	l.must(err)
}

func (l *lab) shows(a running, text string) {
	l.Helper()
	l.until("the screen shows "+text, func() bool {
		screen, _ := a.pane.Read(l.ctx)
		return strings.Contains(screen.Text, text)
	})
}

// heard returns how often the model was given a text.
func (l *lab) heard(id, text string) (times int) {
	for line := range strings.Lines(l.read(l.logPath(id))) {
		if strings.Contains(line, `"role":"user"`) {
			times += strings.Count(line, text)
		}
	}
	return times
}

func TestAKilledSendersSteerArrivesOnceAndFirst(t *testing.T) {
	for nth, moment := range []string{"stash", "paste", "Enter"} {
		t.Run("before "+moment, func(t *testing.T) {
			l := newLab(t)
			a := l.start("Hello", event.StateIdle, "--inbox", "off")
			l.keys(a, "my draft")
			l.shows(a, "my draft")
			first := l.killedAt(nth+1, steer(a, "First"))

			second := l.do(steer(a, "Second"))

			first = l.ends(first, event.StatusDelivered, "")
			equal(l, "in order", first.ProofSeq < second.ProofSeq, true)
			equal(l, "times heard", l.heard(a.key.ID, "First"), 1)
			equal(l, "times the draft was submitted", l.heard(a.key.ID, "my draft"), 0)
			l.shows(a, "❯ my draft\n")
		})
	}
}

func TestASuspendedSenderIsOvertakenAndRepeatsNothing(t *testing.T) {
	for nth, moment := range []string{"paste", "Enter"} {
		t.Run("before "+moment, func(t *testing.T) {
			l := newLab(t)
			a := l.start("Hello", event.StateIdle, "--inbox", "off")
			entry := l.submit(steer(a, "Once"))
			sender := l.sendUntil(entry, nth+1, "kill -STOP $PPID; REACHED; until [ -e "+l.home+"/go ] || ! kill -0 $PPID; do sleep .1; done")
			l.ends(entry, event.StatusDelivered, "")
			l.keys(a, "my draft")
			l.shows(a, "my draft")

			l.must(os.WriteFile(l.home+"/go", nil, 0o600))
			l.must(sender.Process.Signal(syscall.SIGCONT))
			l.must(sender.Wait())

			l.keys(a, " goes on")
			l.shows(a, "❯ my draft goes on\n")
			equal(l, "prompts", l.look(a.key).session.Prompts, 2)
			l.ends(entry, event.StatusDelivered, "")
		})
	}
}

func TestAnAbandonedPasteNeverSubmitsTheOperatorsWords(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	entry := l.killedAt(2, steer(a, "Pasted"))
	l.keys(a, " and mine")
	l.shows(a, "and mine")
	l.until("it waits", func() bool { return strings.Contains(l.stepOnce(entry).Reason, "words typed after it") })
	equal(l, "the channel of a later steer", l.do(steer(a, "Urgent")).Channel, "inbox")
	l.keys(a, "C-u", "only mine")

	l.ends(entry, event.StatusDelivered, "")

	equal(l, "times heard", l.heard(a.key.ID, "Pasted"), 1)
	equal(l, "the operator's words", l.heard(a.key.ID, "mine"), 0)
	l.shows(a, "❯ only mine\n")
}

func TestAnAbandonedPasteIsErasedIfTheAgentHasWoken(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	entry := l.killedAt(2, steer(a, "Pasted"))
	l.keys(a, "C-w")
	l.await(a.key, event.StateWorking)

	l.until("the inbox has it", func() bool { return l.stepOnce(entry).Channel == "inbox" })

	l.shows(a, "❯\n")
	l.keys(a, "Escape")
	l.ends(entry, event.StatusDelivered, "")
	equal(l, "times heard", l.heard(a.key.ID, "Pasted"), 1)
}

func TestAnAfterTurnSteerWaitsAgainIfADialogOpensBeforeThePaste(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	request := steer(a, "Later")
	request.Timing = AfterTurn
	entry := l.submit(request)
	j, err := l.newJob(entry, l.look(a.key))
	l.must(err)
	route, _, err := j.now.steerRoute(l.ctx, AfterTurn)
	l.must(err)
	l.keys(a, "ASK", "Enter")
	l.shows(a, "Do you want")

	j.enter(stepSent, route.Channel, "")
	l.must(j.sendText(l.ctx, j.now, route, entry.Text))

	equal(l, "status", l.stepOnce(entry).Status, event.StatusQueued)
	l.keys(a, "Escape")
	equal(l, "channel", l.ends(entry, event.StatusDelivered, "").Channel, ChannelTmux)
	equal(l, "the dialog was approved", exists(l.dir+"/approved"), false)
}

func TestADraftIsNotTakenFromSomeoneWhoIsTyping(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle, "--inbox", "off")
	l.keys(a, "I am")
	l.shows(a, "I am")
	keyboard, err := l.look(a.key).keyboard()
	l.must(err)
	l.touch("typist")
	l.keys(a, "C-t")
	l.shows(a, "I am.")

	equal(l, "error", keyboard.Type(l.ctx, "Mine first"), tmux.ErrTyping)

	l.must(os.Remove(l.dir + "/typist"))
	l.do(steer(a, "Now"))
	l.shows(a, "❯ I am")
}

func TestAKilledSendersInterruptIsPressedByTheNext(t *testing.T) {
	for _, request := range []Request{{Verb: event.VerbInterrupt}, {Verb: event.VerbSteer, Text: "Stop", Timing: Now}} {
		t.Run(string(request.Verb), func(t *testing.T) {
			l := newLab(t)
			a := l.start("WORK", event.StateWorking)
			request.Session = a.key

			l.ends(l.killedAt(1, request), event.StatusDelivered, "of the log shows it")

			equal(l, "interrupts", l.heard(a.key.ID, "Request interrupted"), 1)
		})
	}
}

func TestASenderKilledBeforeItPostsToTheInboxLosesNothing(t *testing.T) {
	l := newLab(t)
	a := l.start("WORK", event.StateWorking)
	entry := l.submit(steer(a, "Posted"))
	_ = l.sender(entry, "DIE=1").Wait()

	l.until("the inbox has it", func() bool { l.stepOnce(entry); return l.read(l.dir+"/inbox.txt") != "" })

	// This time the post is made, and the journal does not say so.
	j, err := l.newJob(l.stepOnce(entry), nil)
	l.must(err)
	j.Sending = &sending{Session: a.key.ID, AfterSeq: j.StepSeq, Channel: "inbox", Text: j.mark(), Before: entry.Progress}
	l.must(j.save(l.ctx))
	l.until("it is queued", func() bool { return strings.Contains(l.read(l.logPath(a.key.ID)), "enqueue") })
	l.stepOnce(entry)
	l.keys(a, "Escape")
	l.ends(entry, event.StatusDelivered, "")
	equal(l, "posts", strings.Count(l.read(l.dir+"/inbox.txt"), "Posted"), 1)
}

func TestAResetSurvivesAKillBeforeEachPasteAndEnter(t *testing.T) {
	for nth := 1; nth <= 6; nth++ {
		t.Run(strconv.Itoa(nth), func(t *testing.T) {
			l := newLab(t)
			a := l.start("Port billing", event.StateIdle)

			entry := l.ends(l.killedAt(nth, Request{Session: a.key, Verb: event.VerbReset}), event.StatusDelivered, "")

			equal(l, "requests for a handoff", l.heard(a.key.ID, "Write a handoff"), 1)
			equal(l, "first prompts", l.heard(entry.Successor, "You are taking over"), 1)
			equal(l, "the process was kept", a.process.Alive(), true)
			l.shows(a, "❯\n")
		})
	}
}

func TestAQueuedSteerReachesTheSuccessorOnce(t *testing.T) {
	for name, c := range map[string]struct {
		request Request
		reason  string
	}{
		"reset":               {Request{Verb: event.VerbReset, Source: FromLog}, "in its handoff"},
		"reset from a file":   {Request{Verb: event.VerbReset, Handoff: "mine.md"}, "in its first prompt"},
		"restart":             {Request{Verb: event.VerbRestart}, "in its first prompt"},
		"restart on a prompt": {Request{Verb: event.VerbRestart, Text: "Start over"}, "of the log shows it"},
		"resume":              {Request{Verb: event.VerbResume}, "of the log shows it"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			a := l.start("Port billing", event.StateIdle, "--inbox", "off")
			l.keys(a, "C-w")
			l.await(a.key, event.StateWorking)
			queued := l.submit(steer(a, "Then the docs"))
			c.request.Session = a.key
			if c.request.Handoff != "" {
				c.request.Handoff = l.dir + "/" + c.request.Handoff
				l.must(os.WriteFile(c.request.Handoff, []byte("My notes"), 0o600))
			}

			replaced := l.do(c.request)

			l.ends(queued, event.StatusDelivered, c.reason)
			successor := cmp.Or(replaced.Successor, a.key.ID)
			equal(l, "times heard", l.heard(successor, "Then the docs")+strings.Count(l.read(replaced.Handoff), "Then the docs"), 1)
		})
	}
}

func TestABacklogKeepsWithinTheChannelsLimit(t *testing.T) {
	for reason, limit := range map[string]agent.RateLimit{
		"one message every 1h": {Burst: 2, Every: time.Hour, Unread: 9},
		"read the 2 messages":  {Burst: 9, Every: time.Hour, Unread: 2},
	} {
		t.Run(reason, func(t *testing.T) {
			l := newLab(t)
			a := l.start("WORK", event.StateWorking, "--inbox", "off")
			var posted string
			post := func(_ context.Context, text, _ string) error { posted += text[len("Operator: "):][:1]; return nil }
			var entry event.Entry
			for _, text := range []string{"a", "b", "c"} {
				l.Service = l.open(routes{{Channel: "side", Steer: post, Limit: limit}})
				entry = l.stepOnce(l.submit(steer(a, text)))
			}
			equal(l, "posted", posted, "ab")
			equal(l, "status", entry.Status, event.StatusQueued)
			l.holds("the reason", entry.Reason, reason)

			l.clock.Advance(time.Hour)

			l.stepOnce(entry)
			equal(l, "it is posted an hour later", posted == "abc", limit.Unread > 2)
		})
	}
}

func TestATicketLetsItsKeysThroughOnceAndLeavesNothing(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	keyboard, err := l.look(a.key).keyboard()
	l.must(err)
	ticket, err := a.pane.Server.NewTicket(l.ctx)
	l.must(err)
	keys := []tmux.Key{{Name: "x"}, {Name: "y"}}

	l.must(keyboard.Press(ticket.Attach(l.ctx), keys))

	equal(l, "it can be used again", keyboard.Press(ticket.Attach(l.ctx), keys) == nil, false)
	l.keys(a, "z")
	l.shows(a, "❯ xyz\n")
	buffers, err := a.pane.Server.Run(l.ctx, "list-buffers")
	l.must(err)
	equal(l, "a buffer is left", strings.Contains(buffers, ticket.Name), false)
}

func TestStepsGrowRareUntilSomethingChanges(t *testing.T) {
	now := time.Now()
	old := schedule{}.stepped("waiting", now.Add(-time.Hour)).stepped("waiting", now)
	if old.due("waiting", now.Add(slowestStep/2)) || !old.due("waiting", now.Add(slowestStep)) || !old.due("idle", now) {
		t.Errorf("after an hour with no news, the next step is in %v", old.next.Sub(now))
	}
	if fresh := old.stepped("idle", now); !fresh.due("idle", now.Add(stepEvery)) {
		t.Errorf("after news, the next step is in %v", fresh.next.Sub(now))
	}
}
