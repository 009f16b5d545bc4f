package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/internal/wire"
)

// actor is what the commands that act share: their flags, the wait for proof, and the report.
type actor struct {
	*cli
	verb    actions.Verb
	timeout time.Duration
	pane    string
	yes     bool
	// successor is an agent that runs in this terminal.
	successor *exec.Cmd
	answers   *bufio.Reader
	several   several
}

// asksFirst adds the flag that skips the question.
func (x *actor) asksFirst(command *cobra.Command) {
	command.Flags().BoolVarP(&x.yes, "yes", "y", false, "do not ask first")
}

func (x *actor) act(ctx context.Context, a *app.App, name string, request actions.Request) error {
	session, err := x.resolve(ctx, a, name, request)
	if err != nil {
		return err
	}
	request.Session = session.Key
	if isTerminal(x.stdin) {
		request.Terminal = x.startHere
	}
	entry, err := x.submit(ctx, a, session, request)
	if _, impossible := errors.AsType[*actions.Impossible](err); impossible {
		return fmt.Errorf("cannot %s %s: %w", request.Verb, human.ShortID(session.Key.ID), err)
	}
	if err != nil {
		return err
	}
	if entry.OfferLog && x.confirm(ctx, "The agent wrote no handoff. Build one from the log, and reset?") == nil {
		x.yes, request.Source = true, actions.FromLog
		entry, err = x.submit(ctx, a, session, request)
		if err != nil {
			return err
		}
	}
	return x.report(a, entry)
}

func (x *actor) submit(ctx context.Context, a *app.App, session event.Session, request actions.Request) (event.Entry, error) {
	if x.pane != "" {
		if err := a.Actions.Pin(ctx, session.Key, x.pane); err != nil {
			return event.Entry{}, err
		}
	}
	if err := x.confirmSuccessor(ctx, a, session, &request); err != nil {
		return event.Entry{}, err
	}
	if x.verb.ShowsFirst {
		if err := x.showFirst(ctx, a, &request); err != nil {
			return event.Entry{}, err
		}
	}
	if request.PinToRun {
		if err := pinToRunOf(ctx, a, request); err != nil {
			return event.Entry{}, err
		}
	}
	entry, err := a.Actions.Submit(ctx, request)
	if err != nil {
		return entry, err
	}
	return x.wait(ctx, a, entry.ID)
}

// showFirst lists what an action would change, asks, and binds the request to what was listed.
func (x *actor) showFirst(ctx context.Context, a *app.App, request *actions.Request) error {
	plan, err := a.Actions.Check(ctx, *request)
	if err != nil {
		return err
	}
	x.warn("%s", plan.Why)
	for _, line := range plan.Details {
		_, _ = fmt.Fprintln(x.stderr, "  "+safetext.Block(strings.ReplaceAll(line, "\n", " ")))
	}
	request.Shown = plan.Fingerprint
	return x.confirm(ctx, fmt.Sprintf("Go on with the %s?", request.Verb))
}

// confirmSuccessor asks before a context is lost, and before a successor starts without its flags or its provider's
// variables, or beside an agent that may still run.
func (x *actor) confirmSuccessor(ctx context.Context, a *app.App, session event.Session, request *actions.Request) error {
	if !x.verb.ReplacesProcess && !x.verb.DropsContext {
		return nil
	}
	plan, err := a.Actions.Check(ctx, *request)
	if err != nil {
		return err
	}
	// A script that is neither asked nor has said --yes is refused by Submit.
	request.DropFlags = plan.LostFlags != "" && (x.yes || x.verb.DropsContext || isTerminal(x.stdin))
	name := fmt.Sprintf("Session %s (%.60s)", human.ShortID(session.Key.ID), session.Title)
	switch risky := len(plan.Lacks) > 0 || request.DropFlags || plan.MayStillRun; {
	case x.verb.DropsContext && !x.yes:
		return x.confirm(ctx, fmt.Sprintf("%s will lose its context; %s. Go on with the %s?", name, plan.Why, request.Verb))
	case risky && isTerminal(x.stdin) && !x.yes:
		return x.confirm(ctx, fmt.Sprintf("%s: %s. Go on with the %s?", name, plan.Why, request.Verb))
	case risky || plan.TakesOver:
		x.warn("%s", plan.Why)
	}
	return nil
}

func (x *actor) wait(ctx context.Context, a *app.App, id int64) (event.Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, x.timeout)
	defer cancel()
	return a.Actions.Wait(ctx, id, func(e event.Entry) {
		switch {
		case !e.Status.Open() || x.successor != nil:
		case terminalWidth(x.stderr) == 0 && (e.Host == "" || e.HostID != 0): // a script hears only of a hub or a machine that is away
		case e.Channel == actions.ChannelFiles: // nothing was sent to anyone
			x.warn("%s", e.Reason)
		default:
			x.warn("%s: %s", e.Status, e.Reason)
		}
	})
}

func (x *actor) confirm(ctx context.Context, question string) error {
	if x.yes {
		return nil
	}
	line, err := x.ask(ctx, safetext.Line(question)+" [y/N] ")
	if err != nil {
		return err
	}
	if line == "" {
		return wrongCall("there was no answer, so nothing was done; --yes skips the question")
	}
	if answer := strings.ToLower(strings.TrimSpace(line)); answer != "y" && answer != "yes" {
		return errors.New("nothing was done")
	}
	return nil
}

// ask returns the line that the operator answers, which is empty if stdin has ended.
func (x *actor) ask(ctx context.Context, prompt string) (string, error) {
	if x.answers == nil {
		x.answers = bufio.NewReader(x.stdin)
	}
	_, _ = fmt.Fprint(x.stderr, prompt)
	answers := make(chan string, 1)
	go func() {
		line, _ := x.answers.ReadString('\n')
		answers <- line
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-answers:
		if line == "" {
			_, _ = fmt.Fprintln(x.stderr)
		}
		return line, nil
	}
}

func (x *actor) startHere(args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	x.successor = cmd
	return nil
}

// report prints how an action stands. Only proof of delivery is success, unless no wait was asked for.
func (x *actor) report(a *app.App, e event.Entry) error {
	if x.successor != nil && e.Status != event.StatusFailed {
		return nil // the screen is the agent's now
	}
	if err := x.printEntry(e); err != nil {
		return err
	}
	var pulled event.Channel
	if e.Status == event.StatusQueued {
		pulled, _ = a.Actions.Pulled(context.Background(), e.Session, e.Verb) // only words the message
	}
	switch {
	case e.Status == event.StatusDelivered:
		if x.json && e.Attach != "" {
			x.warn("attach with: %s", actions.AttachText(e))
		}
		return nil
	case !e.Status.Open() && actions.FilesAreBack(e):
		return fmt.Errorf("the files are back, but the agent may not know: %s\nTell it with `reins steer %s`; another undo would take this one back",
			e.Reason, human.ShortID(e.Session.ID))
	case !e.Status.Open():
		return fmt.Errorf("%s %s: %s\nBefore you try again, `reins events %s --last 10` shows what the agent got, and `reins doctor %[4]s` what reaches it",
			e.Verb, e.Status, e.Reason, human.ShortID(e.Session.ID))
	case e.HostID != 0:
		x.warn("action %d is still %s: %s\n%s has it, and carries it on.", e.ID, e.Status, e.Reason, e.Host)
	case pulled != "":
		x.warn("action %d is still %s: %s\nThe harness gets it when it next calls `reins inbox`.", e.ID, e.Status, e.Reason)
	case actions.OnHub(e):
		x.warn("action %d is still %s: %s\n`reins actions --wait %[1]d` waits for it, and `reins actions --cancel %[1]d` withdraws it.", e.ID, e.Status, e.Reason)
	case a.Actions.WorkerRunning():
		x.warn("action %d is still %s: %s\nA running reins will carry it on.", e.ID, e.Status, e.Reason)
	default:
		x.warn("action %d is still %s: %s\nNothing is running to carry it on: start `reins` or `reins watch`, or run `reins actions --wait %[1]d`.", e.ID, e.Status, e.Reason)
	}
	if x.timeout == 0 {
		return nil
	}
	return exitError{code: exitFailure}
}

func (c *cli) printEntry(e event.Entry) error {
	if c.json {
		return wire.WriteLine(c.stdout, wire.NewAction(e, c.here))
	}
	text := fmt.Sprintf("%s %s: %s", e.Verb, human.ShortID(e.Session.ID), e.Status)
	if e.Channel != "" {
		text += " (" + string(e.Channel) + ")"
	}
	details := [][2]string{{"handoff", e.Handoff}, {"successor", e.Successor}, {"attach", actions.AttachText(e)}}
	if actions.FindVerb(e.Verb).Answers {
		details = [][2]string{{"request", e.Text}}
	}
	if e.Verb == event.VerbUndo {
		details = [][2]string{{"saved", actions.SavedBy(e)}}
		if e.Status == event.StatusDelivered {
			details = slices.Insert(details, 0, [2]string{"proof", e.Reason})
		} else if actions.FilesAreBack(e) {
			details = slices.Insert(details, 0, [2]string{"files", "are back; only the notice to the agent has not arrived"})
		}
	}
	for _, detail := range details {
		if detail[1] != "" {
			text += fmt.Sprintf("\n  %-10s %s", detail[0], detail[1])
		}
	}
	return c.printf("%s\n", text)
}

// textOrStdin returns the text, or for "-" what is on stdin.
func (c *cli) textOrStdin(text string) (string, error) {
	if text != "-" {
		return text, nil
	}
	data, err := io.ReadAll(io.LimitReader(c.stdin, actions.MaxText+1))
	return string(data), err
}

func isTerminal(r io.Reader) bool {
	file, ok := r.(*os.File)
	return ok && term.IsTerminal(file.Fd())
}
