package relay_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"reins/actions"
	"reins/actions/guard"
	. "reins/internal/archivetest"
	"reins/internal/event"
)

const steerJob = `"verb":"steer","agent":"native","session":"job",`

func soon() time.Time { return time.Now().Add(time.Hour) }

func TestASteerIsCarriedOutOnceHoweverOftenItComes(t *testing.T) {
	_, laptop, box, job := pair(t, true)
	entry := laptop.steer(job, "egrets")
	equal(t, "the box's journal", box.journal(job, 1), "egrets queued")
	taken, err := box.Actions.Take(t.Context(), job, "inbox", event.VerbSteer)
	Must(t, err)
	entry, err = laptop.Actions.Wait(t.Context(), entry.ID, nil)
	Must(t, err)
	equal(t, "the result", fmt.Sprint(entry.Status, entry.Channel, entry.Host, entry.HostID), fmt.Sprint(event.StatusDelivered, event.Channel("inbox"), event.Host("box"), taken[0].ID))

	// So it comes after the sender or the owner was killed at the worst moment.
	laptop.post(entry.Forward, soon(), steerJob+`"text":"egrets"`)
	equal(t, "the box's journal", box.journal(job, 1), "egrets delivered")
	equal(t, "the laptop's journal", laptop.journal(job, 1), "egrets delivered")
}

func TestActionsWaitInTheirOrderForTheOwnerAndTheHub(t *testing.T) {
	hub, laptop, box, job := pair(t, true)
	box.stop()
	laptop.await(laptop.steer(job, "one"), event.StatusQueued, "on the hub")
	withdrawn := laptop.await(laptop.steer(job, "withdrawn"), event.StatusQueued, "on the hub")
	_, err := laptop.Actions.Cancel(t.Context(), withdrawn.ID)
	Must(t, err)
	_, err = laptop.Actions.Submit(t.Context(), actions.Request{Session: job, Verb: event.VerbApprove})
	holds(t, "an answer", err, "box cannot be reached")
	_, err = laptop.Relay.AllGuards().Set(t.Context(), job, guard.Settings{guard.KeyBudget: "1"})
	holds(t, "a guard", err, "not known to be set")

	hub.Stop()
	laptop.await(laptop.steer(job, "two"), event.StatusQueued, "the hub cannot be reached")
	laptop.steer(job, "three")
	hub.Start()
	box.start()

	equal(t, "the box's journal", box.journal(job, 4), "one queued, withdrawn cancelled, two queued, three queued")
	laptop.await(withdrawn, event.StatusCancelled, "withdrawn")
}

func TestAnActionThatIsTooLateSaysSo(t *testing.T) {
	hub, laptop, box, job := pair(t, true)
	id := rand.Text()
	laptop.post(id, time.Now().Add(-time.Second), steerJob+`"text":"late"`)
	holds(t, "at the owner", box.accepted(id).Reason, "expired before its machine got it")

	box.stop()
	posted := laptop.await(laptop.steer(job, "posted"), event.StatusQueued, "on the hub")
	hub.Stop()
	Eventually(t, "the laptop has lost the hub", func() bool {
		_, err := laptop.Relay.Fetch(t.Context(), posted)
		return fmt.Sprint(err) == "the hub cannot be reached"
	})
	unsent := laptop.steer(job, "unsent")
	laptop.Store.Clock().Advance(actions.DefaultExpiry + time.Minute)
	laptop.await(posted, event.StatusUnconfirmed, "box has not said whether it got it")
	laptop.await(unsent, event.StatusFailed, "expired before it could be sent")
}

func TestAMachineThatTakesNoActionsSaysWhy(t *testing.T) {
	_, laptop, box, job := pair(t, false)
	const why = "box takes no actions from other machines; join it again with --accept-actions"
	for _, verb := range actions.Verbs() {
		_, err := laptop.Actions.Submit(t.Context(), actions.Request{Session: job, Verb: verb.Name, Text: "x"})
		holds(t, string(verb.Name), err, why)
		equal(t, "it is impossible", errors.As(err, new(*actions.Impossible)), true)
	}
	_, err := laptop.Actions.Start(t.Context(), actions.StartRequest{Host: "box", Dir: box.Cwd, Prompt: "x"})
	holds(t, "start", err, why)
	_, err = laptop.Relay.AllGuards().Set(t.Context(), job, guard.Settings{guard.KeyBudget: "1"})
	holds(t, "guard", err, why)
	_, err = laptop.Relay.AllDiffs().Diff(t.Context(), laptop.awaitSession(job), 0)
	holds(t, "diff", err, why)

	// One that does not ask first is refused too, and does not get in by way of the next restart.
	laptop.post(rand.Text(), soon(), steerJob+`"text":"unasked"`)
	equal(t, "the sender's journal", laptop.journal(job, 1), "unasked failed")
	brief, err := box.Actions.Brief(t.Context(), job)
	Must(t, err)
	equal(t, "a restart's prompt", brief.Prompt(), "Count the herons")

	box.stop()
	_, err = laptop.Actions.Submit(t.Context(), actions.Request{Session: job, Verb: event.VerbSteer, Text: "x"})
	holds(t, "while it is away", err, why)
}

func TestAGuardIsSetWhereItsAgentRuns(t *testing.T) {
	_, laptop, box, job := pair(t, true)
	guards := laptop.Relay.AllGuards()
	_, err := guards.Set(t.Context(), job, guard.Settings{guard.KeyTimeBudget: "9h"})
	Must(t, err)
	there, err := box.Guards.Get(t.Context(), job)
	Must(t, err)
	seen, err := guards.Get(t.Context(), job)
	Must(t, err)
	kept, err := laptop.Store.Guards.List(t.Context(), job)
	Must(t, err)
	equal(t, "the budget there", there.Rules.Time, 9*time.Hour)
	holds(t, "its meter here", seen.Meters, "of 9h")
	equal(t, "the guards kept here", len(kept), 0)
	_, err = guards.Set(t.Context(), job, guard.Settings{guard.KeyBudget: "lots"})
	equal(t, "a bad value is invalid", errors.Is(err, actions.ErrInvalid), true)
	_, err = laptop.Guards.Set(t.Context(), job, guard.Settings{guard.KeyBudget: "1"})
	holds(t, "setting it here", err, "runs only where its agent does")
}

func TestARequestCannotNameAProcessAPaneOrAPath(t *testing.T) {
	_, laptop, box, job := pair(t, true)
	malformed := []string{`"process":{"pid":1}`, `"pane":"%0"`, `"handoff":"/etc/passwd"`, `"dir":"/"`, `"origin":"guard"`, `"text":7`, `"session":""`, `"`}
	for _, field := range malformed {
		laptop.post(rand.Text(), soon(), steerJob+field)
	}
	laptop.post("short", soon(), steerJob+`"text":"x"`)
	if got := box.refused("action"); got < int64(len(malformed)+1) {
		t.Errorf("%d were counted as refused", got)
	}
	equal(t, "the journal", box.journal(job, 0), "")

	outside := t.TempDir()
	Must(t, os.Symlink(outside, filepath.Join(box.Cwd, "link")))
	const start = `"verb":"start","agent":"claude","session":"new","text":"x","start":`
	for fields, why := range map[string]string{
		start + fmt.Sprintf(`{"dir":%q}`, outside):                        "does not let others",
		start + `{"dir":"~/link"}`:                                        "does not let others",
		start + `{"dir":"~/.."}`:                                          "does not let others",
		start + `{"dir":"~/nowhere"}`:                                     "has no directory ~/nowhere",
		start + `{"dir":"."}`:                                             "has no directory",
		start + `{"dir":"~","flags":["--debug-file","/tmp/x"]}`:           "cannot name a path",
		start + `{"dir":"~","flags":["--add-dir=../x"]}`:                  "cannot name a path",
		start + `{"dir":"~","flags":["-C/tmp"]}`:                          "cannot name a path",
		start + `{"dir":"~","flags":["-c","log_dir=\"~/x\""]}`:            "cannot name a path",
		start + `{"dir":"~","guard":{"budget":"lots"}}`:                   "invalid request",
		`"verb":"notice","agent":"native","session":"job","text":"x"`:     "has no action",
		`"verb":"approve","agent":"native","session":"job"`:               "must name its request",
		`"verb":"resume","agent":"claude","session":"../../etc/cron.d/x"`: "does not have this session",
	} {
		id := rand.Text()
		laptop.post(id, soon(), fields)
		entry := box.accepted(id)
		holds(t, fields, string(entry.Status)+": "+entry.Reason, "failed: ")
		holds(t, fields, entry.Reason, why)
	}
}
