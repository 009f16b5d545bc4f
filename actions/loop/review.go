package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reins/actions/loop/features"
	"reins/actions/spawn"
	"reins/internal/human"
	"reins/internal/lease"
	"reins/internal/proc"
	"reins/internal/safetext"
)

// Check is one run of the done-condition.
type Check struct {
	Iteration int           `json:"iteration"`
	Exit      int           `json:"exit"`
	TimedOut  bool          `json:"timed_out,omitempty"`
	Took      time.Duration `json:"took"`
	// Missing is the program or script that it begins with, if that was not there.
	Missing string `json:"missing,omitempty"`
	// Output is the start and the end of what it printed.
	Output string `json:"output,omitempty"`
}

// The statuses with which a shell says that it could not start a program.
const cannotRun, notFound = 126, 127

// Passed reports whether the done-condition held.
func (c Check) Passed() bool { return c.Exit == 0 && !c.TimedOut }

// Result gives "passed", "failed with status 2" or "timed out after 10m". For a check that could not
// run, it adds the shell's words.
func (c Check) Result() string {
	switch {
	case c.TimedOut:
		return "timed out after " + human.Duration(c.Took)
	case (c.Exit == cannotRun || c.Exit == notFound || c.Missing != "") && c.Output != "":
		return fmt.Sprintf("failed with status %d: %.200s", c.Exit, safetext.Line(c.Output[strings.LastIndex(c.Output, "\n")+1:]))
	case c.Exit != 0:
		return fmt.Sprintf("failed with status %d", c.Exit)
	}
	return "passed"
}

var errCheckCut = errors.New("the check was cut short")

// review judges the files as the last step left them. If the run is halted meanwhile, it records nothing.
func (d *Driver) review(ctx context.Context) error {
	step, earlier := d.step(), d.run.review()
	review := d.reviewFeatures()
	baseline, err := d.baseline(ctx, d.run.ID)
	if err != nil {
		return err
	}
	// The ratchet looks first, since a changed check could put itself back.
	flags, grown, err := d.ratchet().Inspect(ctx, baseline)
	if err != nil {
		return err
	}
	review.Files, err = d.fingerprint(ctx)
	if err != nil {
		return err
	}
	review.Checkpoint, err = d.checkpointReview(ctx, review.Files)
	if err != nil {
		return err
	}
	checks := step.Role == RoleWork || step.Role == RoleEvaluate && (d.stale || review.Files != earlier.Files)
	review.Flags, review.Check = flags, earlier.Check
	if checks {
		review.Check, err = d.check(ctx)
		if errors.Is(err, errCheckCut) {
			return nil
		} else if err != nil {
			return err
		}
		review.Files, err = d.fingerprint(ctx)
		if err != nil {
			return err
		}
	}
	step.Review, d.stale = &review, false
	if err := d.save(ctx, &d.run, grown); err != nil {
		return err
	}
	return d.tellReview(ctx, review, earlier, checks)
}

// checkpointReview returns the ref of the files under review. If the operator has edited them since
// the step's first review, they get one of their own.
func (d *Driver) checkpointReview(ctx context.Context, files string) (string, error) {
	step := d.step()
	ref := d.run.Checkpoint(step.Iteration)
	switch {
	case step.Review == nil && step.Role == RoleEvaluate:
		return "", nil
	case step.Review == nil:
	case step.Review.Files == files:
		return step.Review.Checkpoint, nil
	default:
		ref += "-edited"
	}
	return d.checkpoint(ctx, step.Iteration, ref)
}

// reviewFeatures counts the features, and ends the set-up once it is complete.
func (d *Driver) reviewFeatures() Review {
	spec := &d.run.Spec
	path := spec.featureList()
	if path == "" {
		return Review{}
	}
	d.countFeatures()
	list, err := features.Read(path)
	review := Review{Features: features.CountOf(list)}
	switch {
	case err != nil:
		review.Lacks = "the feature list cannot be read: " + err.Error()
	case len(list) == 0:
		review.Lacks = spec.name(path) + " lists no feature"
	case !spec.Init:
	case review.Features.Passing > 0:
		review.Lacks = spec.name(path) + ` has features that pass, though every one must start with "passes": false`
	case !exists(filepath.Join(spec.Dir, "init.sh")):
		review.Lacks = "there is no init.sh"
	case !exists(spec.progressFile()):
		review.Lacks = "there is no " + spec.name(spec.progressFile())
	default:
		spec.Init, spec.Features = false, path
	}
	return review
}

func (d *Driver) tellReview(ctx context.Context, review, earlier Review, checked bool) (err error) {
	for _, flag := range review.Flags {
		if !slices.Contains(earlier.Flags, flag) {
			err = errors.Join(err, d.tell(ctx, "flagged: "+flag.String(), "`reins runs accept "+flag.ID+"` lets it stand"))
		}
	}
	if len(earlier.Flags) > 0 && len(review.Flags) == 0 {
		err = errors.Join(err, d.tell(ctx, "no change is flagged any more", ""))
	}
	if review.Lacks != "" {
		err = errors.Join(err, d.tell(ctx, review.Lacks, ""))
	}
	switch {
	case checked && review.Features.Total > 0:
		return errors.Join(err, d.tell(ctx, fmt.Sprintf("check %s; features %s", review.Check.Result(), review.Features), review.Check.Output))
	case checked:
		return errors.Join(err, d.tell(ctx, "check "+review.Check.Result(), review.Check.Output))
	case d.step().Role == RoleInit && review.Lacks == "":
		return errors.Join(err, d.tell(ctx, "set up with "+human.Plural(review.Features.Total, "feature"), ""))
	}
	return err
}

// check runs the done-condition as it was recorded.
func (d *Driver) check(ctx context.Context) (*Check, error) {
	const head, tail = 2 << 10, 10 << 10
	if err := lease.Check(ctx); err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(d.run.Folder(), "check.out"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	began := time.Now()
	token := newToken()
	err = d.run.keeper(process{Token: token}).Start(spawn.Script(d.run.Spec.Dir, d.run.Spec.Done, ""), output, d.exits, func(keeper proc.ID) error {
		d.run.Checker, d.run.Reason = process{keeper, token}, fmt.Sprintf("iteration %d: checking", d.run.Iteration())
		return d.record(ctx)
	})
	check := &Check{Iteration: d.run.Iteration()}
	for err == nil && d.run.checker().Running() && !check.TimedOut && !flooded(output) {
		err = errors.Join(d.rest(ctx), d.readOrders(ctx))
		if err == nil && d.halting() != "" {
			err = errCheckCut
		}
		check.TimedOut = d.run.Spec.CheckTimeout > 0 && time.Since(began) > d.run.Spec.CheckTimeout && d.run.checker().Running()
	}
	check.Took = time.Since(began)
	// The status is read before any signal, which a check might answer by exiting with 0.
	exit, known := d.run.checker().ExitStatus()
	check.Exit = exit
	if !known {
		check.Exit = 128 + int(syscall.SIGTERM)
	}
	if err := d.haltCheck(ctx, d.run); err != nil {
		return nil, err
	}
	d.run.checker().Forget()
	d.run.Checker = process{}
	if err != nil {
		return nil, err
	}
	text, err := excerpt(output.Name(), 0, head, tail)
	check.Output = safetext.Block(text)
	if !check.Passed() {
		check.Missing = d.run.Spec.MissingCheck()
	}
	return check, err
}

// flooded keeps a check that prints without end from filling the disk before its time is up.
func flooded(output *os.File) bool {
	const most = 1 << 30
	info, err := output.Stat()
	return err == nil && info.Size() > most
}
