package tmux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Reply is a question, by which its page of the dialog is known, with the answer to it.
type Reply struct {
	Question string
	// Options are all the question's labels, and Chosen those that answer it. Without any, Text does.
	Options, Chosen []string
	Text            string
	Multiple        bool
}

// Reply answers the questions of one dialog, in order.
func (a *Answerer) Reply(ctx context.Context, replies []Reply) error {
	review := a.Profile.Dialogs.Review
	reviews := review != "" && len(replies) > 1
	return a.answer(ctx, ViewDialog, func() error {
		if a.Profile.Dialogs.Form != "" {
			return formFiller{a, replies}.fill(ctx)
		}
		if err := a.rewind(ctx, replies); err != nil {
			return err
		}
		for i, reply := range replies {
			if err := a.turnTo(ctx, replies, i); err != nil {
				return fmt.Errorf("question %d: %w", i+1, err)
			}
			if err := a.reply(ctx, reply, i == len(replies)-1 && !reviews); err != nil {
				return err
			}
		}
		if !reviews {
			return nil
		}
		var submit Option
		if err := a.await(ctx, func() (found bool) { submit, found = a.screen.Dialog().Find(review); return found }); err != nil {
			return err
		}
		for i, reply := range replies {
			if slices.ContainsFunc(append([]string{reply.Text}, reply.Chosen...), func(text string) bool { return draftHolds(a.screen.Text, text) == BoxLacks }) {
				return fmt.Errorf("its summary does not show the answer to question %d, so nothing was submitted", i+1)
			}
		}
		if err := a.moveTo(ctx, submit); err != nil {
			return err
		}
		return a.key(ctx, "Enter", true)
	})
}

// rewind goes back to the first question, so that no earlier half of an answer counts.
func (a *Answerer) rewind(ctx context.Context, replies []Reply) error {
	for range len(replies) + 1 {
		if err := a.toFirstOption(ctx); err != nil || replies[0].isOn(a.screen) {
			return err
		}
		page := a.screen.Dialog()
		_, reviewing := page.Find(a.Profile.Dialogs.Review)
		if !reviewing && !slices.ContainsFunc(replies, func(r Reply) bool { return r.isOn(a.screen) }) {
			break
		}
		if err := a.step(ctx, "Left", func() bool { return a.screen.Dialog().Question != page.Question }); err != nil {
			return err
		}
	}
	return errors.New("its screen does not show the question")
}

// toFirstOption leaves any field, in which keys would be text.
func (a *Answerer) toFirstOption(ctx context.Context) error {
	if err := a.emptyField(ctx); err != nil {
		return err
	}
	return a.moveTo(ctx, Option{Number: 1})
}

func (a *Answerer) reply(ctx context.Context, reply Reply, last bool) error {
	if err := a.toFirstOption(ctx); err != nil {
		return err
	}
	page := a.screen.Dialog()
	var chosen []Option
	for _, label := range reply.Chosen {
		option, found := page.labelled(label)
		if !found {
			return a.noSuchOption()
		}
		chosen = append(chosen, option)
	}
	if reply.Text != "" {
		// The option for the operator's own words follows the question's. It shows those words, so it has no fixed label.
		chosen = []Option{{Number: len(reply.Options) + 1}}
	}
	if page.Options[0].Checkbox && a.Profile.Dialogs.Toggle != "" {
		return a.toggle(ctx, chosen, reply.Text, last)
	} else if page.Options[0].Checkbox {
		return a.tick(ctx, chosen, reply.Text, last)
	}
	if reply.Text == "" {
		return a.pick(ctx, chosen[0], last)
	}
	if err := a.moveTo(ctx, chosen[0]); err != nil {
		return err
	}
	if notes := a.Profile.Dialogs.Notes; notes != "" {
		if err := a.step(ctx, "Tab", func() bool { return matches(notes, a.screen.Text) }); err != nil {
			return err
		}
	}
	return a.write(ctx, reply.Text, "Enter", last)
}

// setBoxes leaves just the chosen boxes ticked.
func (a *Answerer) setBoxes(ctx context.Context, chosen []Option) error {
	for _, box := range a.screen.Dialog().Options {
		isBox := func(o Option) bool { return o.Number == box.Number }
		if !box.Checkbox || box.Checked == slices.ContainsFunc(chosen, isBox) {
			continue
		}
		toggled := func() bool {
			return slices.ContainsFunc(a.screen.Dialog().Options, func(o Option) bool { return isBox(o) && o.Checked != box.Checked })
		}
		key := strconv.Itoa(box.Number)
		if a.Profile.Dialogs.Toggle != "" {
			key = a.Profile.Dialogs.Toggle
			if err := a.moveTo(ctx, box); err != nil {
				return err
			}
		}
		if err := a.step(ctx, key, toggled); err != nil {
			return err
		}
	}
	return nil
}

// toggle answers a list whose ticks Enter confirms. The box of the field ticks itself.
func (a *Answerer) toggle(ctx context.Context, chosen []Option, text string, last bool) error {
	if text == "" {
		if err := a.setBoxes(ctx, chosen); err != nil {
			return err
		}
		return a.key(ctx, "Enter", last)
	}
	if err := a.setBoxes(ctx, nil); err != nil {
		return err
	}
	if err := a.moveTo(ctx, chosen[0]); err != nil {
		return err
	}
	return a.write(ctx, text, "Enter", last)
}

// tick leaves just the chosen boxes ticked, and goes on by the row below them.
func (a *Answerer) tick(ctx context.Context, chosen []Option, text string, last bool) error {
	if err := a.setBoxes(ctx, chosen); err != nil {
		return err
	}
	options := a.screen.Dialog().Options
	below := options[len(options)-1]
	if below.Checkbox {
		return a.noSuchOption()
	}
	if text != "" {
		if err := a.moveTo(ctx, chosen[0]); err != nil {
			return err
		}
		// Only in the field does Tab go to the row below. Elsewhere it skips to the next question.
		if err := a.write(ctx, text, "Tab", false); err != nil {
			return err
		}
		if err := a.await(ctx, func() bool { return a.selected().Label == below.Label }); err != nil {
			return err
		}
	}
	if err := a.moveTo(ctx, below); err != nil {
		return err
	}
	return a.key(ctx, "Enter", last)
}

// isOn allows for a heading above the question, and for a question of several paragraphs.
func (r Reply) isOn(screen Screen) bool {
	page := screen.Dialog()
	shown, asked := squeezed(page.Question), squeezed(r.Question)
	if shown == "" || !strings.HasSuffix(shown, asked) && !strings.HasSuffix(asked, shown) {
		return false
	}
	return !slices.ContainsFunc(r.Options, func(label string) bool { _, found := page.labelled(label); return !found })
}

// labelled finds the option with this label, or else the only one that begins with it, as when it wraps.
func (d Dialog) labelled(label string) (Option, bool) {
	label = squeezed(label)
	if at := slices.IndexFunc(d.Options, func(o Option) bool { return squeezed(o.Label) == label }); at >= 0 {
		return d.Options[at], true
	}
	found := slices.DeleteFunc(slices.Clone(d.Options), func(o Option) bool {
		wraps := strings.HasPrefix(label, squeezed(o.Label)) // a description may stand between the lines of a label
		return !strings.HasPrefix(squeezed(o.Text()), label) && (!wraps || !strings.Contains(squeezed(o.Detail), label[len(squeezed(o.Label)):]))
	})
	if len(found) != 1 {
		return Option{}, false
	}
	return found[0], true
}

// squeezed leaves out what wrapping, Markdown and the mark of an earlier answer add to a text or take from it.
func squeezed(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("│✔`*", r) {
			return -1
		}
		return r
	}, text)
}
