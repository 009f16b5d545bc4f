package tmux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reins/internal/poll"
	"reins/internal/safetext"
)

// Dialogs is how an agent's dialogs take more than a plain yes or no. Its strings are patterns for an
// option's text, unless they say otherwise. What is left empty cannot be done by keys.
type Dialogs struct {
	// Always allows requests like this one from now on. It must not match an option that changes the mode.
	Always Key
	// Trust and Distrust answer whether a folder is trusted.
	Trust, Distrust string
	// Refuse takes a reason after Tab, and SendBack takes one as soon as the cursor is on it.
	Refuse, SendBack string
	// Questions says that questions can be answered. Review, if set, confirms the answers to several.
	Questions bool
	Review    string
	// Form, if set, says that questions come as a form. It is a pattern for the screen, whose first group is the form's page.
	Form string
	// Toggle, if set, is the key that ticks the box at the cursor, where digits do not. Enter then confirms the ticks.
	Toggle string
	// EmptyField is what an option that takes words shows while it has none.
	EmptyField string
	// Notes, if set, is a pattern for a screen on which Tab has opened a field below a question's options.
	Notes string
	// Held is a pattern for a screen on which a draft in the input box keeps the keys from the dialog.
	// Stashed is one for an input box whose draft was put aside.
	Held, Stashed string
}

// Answerer works one dialog. It chooses each key from the screen, so it also finishes an answer that was
// broken off. Each of its exported methods gives a whole answer.
type Answerer struct {
	Keyboard
	// StillOpen fails once the request that is being answered has closed.
	StillOpen func(context.Context) error
	// Fresh says that the dialog has only just opened, and so may not take keys yet.
	Fresh bool

	screen           Screen
	pressed, stashed bool
}

// Press answers with the first of the keys that applies. An option is found by its label.
func (a *Answerer) Press(ctx context.Context, keys ...Key) error {
	return a.answer(ctx, ViewPermission, func() error {
		for _, key := range keys {
			if option, found := key.OptionOn(a.screen); found {
				return a.pick(ctx, option, true)
			} else if key.Option == "" && key.applies(a.screen) {
				return a.key(ctx, key.Name, true)
			}
		}
		return a.noSuchOption()
	})
}

// Trust answers whether a folder is trusted. Digits do nothing in that dialog.
func (a *Answerer) Trust(ctx context.Context, trust bool) error {
	pattern := a.Profile.Dialogs.Distrust
	if trust {
		pattern = a.Profile.Dialogs.Trust
	}
	return a.answer(ctx, ViewDialog, func() error {
		option, found := a.screen.Dialog().Find(pattern)
		if !found {
			return a.noSuchOption()
		}
		if err := a.moveTo(ctx, option); err != nil {
			return err
		}
		return a.key(ctx, "Enter", true)
	})
}

// Refuse says no, with a reason.
func (a *Answerer) Refuse(ctx context.Context, reason string) error {
	return a.answer(ctx, ViewPermission, func() error {
		dialogs := a.Profile.Dialogs
		if err := a.emptyField(ctx); err != nil {
			return err
		}
		option, found := a.screen.Dialog().Find(dialogs.Refuse + "|" + dialogs.SendBack)
		if !found {
			return a.noSuchOption()
		}
		if err := a.moveTo(ctx, option); err != nil {
			return err
		}
		if !matches(dialogs.SendBack, a.selected().Text()) {
			if err := a.step(ctx, "Tab", func() bool { return matches(dialogs.SendBack, a.selected().Text()) }); err != nil {
				return err
			}
		}
		return a.write(ctx, reason, "Enter", true)
	})
}

// answer gets a draft out of the way, waits for the dialog, works it, and brings the draft back.
func (a *Answerer) answer(ctx context.Context, view View, work func() error) error {
	shown := func() bool { return a.Profile.Recognise(a.screen).View == view }
	drawn := func() bool { return a.held() || shown() }
	err := a.await(ctx, drawn)
	if err == nil && a.Fresh {
		// The delay counts from the drawing, which on a busy machine comes well after the agent reports the request.
		err = errors.Join(poll.Sleep(ctx, a.Profile.DialogDelay), a.await(ctx, drawn))
	}
	if err != nil {
		return errors.Join(err, shows(a.Profile.Recognise(a.screen)))
	}
	if a.held() {
		if err := a.stashDraft(ctx, shown); err != nil {
			return err
		}
	}
	err = work()
	switch {
	case err != nil && a.pressed:
		return fmt.Errorf("%w; part of the answer is in the dialog, so look at the agent's terminal", err)
	case err == nil && a.stashed:
		a.restoreDraft(ctx)
	}
	return err
}

func (a *Answerer) held() bool {
	return a.Profile.Dialogs.Held != "" && matches(a.Profile.Dialogs.Held, a.screen.Text)
}

func (a *Answerer) stashDraft(ctx context.Context, dialogShown func() bool) error {
	draft := func() string { return draftOn(a.screen, a.Profile.Recognise(a.screen)) }
	before := draft()
	if err := errors.Join(poll.Sleep(ctx, typingPause), a.look(ctx)); err != nil {
		return err
	}
	keys := Applicable(a.Profile.Stash, a.screen)
	if !a.held() || draft() != before {
		return ErrTyping
	} else if len(keys) == 0 {
		return errors.New("a draft in its input box keeps the dialog from taking keys, and another is put aside already; send or clear one")
	}
	if err := a.step(ctx, keys[0], func() bool { return !a.held() && dialogShown() }); err != nil {
		return fmt.Errorf("its draft could not be put aside: %w", err)
	}
	a.stashed = true
	return poll.Sleep(ctx, a.Profile.DialogDelay)
}

// restoreDraft gives up if another dialog follows at once. The draft then returns after the next prompt.
func (a *Answerer) restoreDraft(ctx context.Context) {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if a.await(ctx, func() bool { return matches(a.Profile.Dialogs.Stashed, a.screen.Text) }) == nil {
		_ = a.Pane.press(ctx, a.Profile.Stash[0].Name) // the answer has arrived in any case
	}
}

func (a *Answerer) noSuchOption() error {
	return fmt.Errorf("its dialog has no option for that; it offers: %s", strings.Join(a.screen.Dialog().Texts(), "; "))
}

func (a *Answerer) look(ctx context.Context) (err error) {
	a.screen, _, err = a.Look(ctx)
	return err
}

func (a *Answerer) await(ctx context.Context, holds func() bool) error {
	for deadline := time.Now().Add(redrawTimeout); time.Now().Before(deadline); {
		if err := a.look(ctx); err != nil || holds() {
			return err
		}
		if err := poll.Sleep(ctx, redrawPoll); err != nil {
			return err
		}
	}
	return errors.New("its screen did not show what reins expected")
}

// ticket checks the request once more, and returns the commands that must precede the next input.
func (a *Answerer) ticket(ctx context.Context, last bool) ([][]string, error) {
	err := a.StillOpen(ctx)
	// A dialog that is half redrawn after the last key looks like another.
	const secondLooks = 5
	for i := 0; err != nil && a.pressed && i < secondLooks && poll.Sleep(ctx, redrawPoll) == nil; i++ {
		err = a.StillOpen(ctx)
	}
	if err != nil {
		return nil, err
	}
	first := !a.pressed
	a.pressed = true
	return attachedTicket(ctx).use(first, last), nil
}

// key presses a key. The last one is the one that hands the answer to the agent.
func (a *Answerer) key(ctx context.Context, name string, last bool) error {
	ticket, err := a.ticket(ctx, last)
	if err != nil {
		return err
	}
	return a.Pane.send(ctx, ticket, "send-keys", name)
}

// step presses a key, and waits for its effect.
func (a *Answerer) step(ctx context.Context, name string, done func() bool) error {
	if err := a.key(ctx, name, false); err != nil {
		return err
	}
	return a.await(ctx, done)
}

func (a *Answerer) selected() Option {
	options := a.screen.Dialog().Options
	if at := slices.IndexFunc(options, func(o Option) bool { return o.Selected }); at >= 0 {
		return options[at]
	}
	return Option{}
}

// moveTo puts the cursor on an option.
func (a *Answerer) moveTo(ctx context.Context, target Option) error {
	const mostSteps = 40
	for range mostSteps {
		options := a.screen.Dialog().Options
		from := slices.IndexFunc(options, func(o Option) bool { return o.Selected })
		to := slices.IndexFunc(options, func(o Option) bool { return o.Number == target.Number && (o.Number > 0 || o.Label == target.Label) })
		direction := "Down"
		switch {
		case to < 0:
			return a.noSuchOption()
		case to == from:
			return nil
		case to < from:
			direction = "Up"
		}
		was := options[from]
		moved := func() bool { return a.selected().Label != was.Label || a.selected().Number != was.Number }
		if err := a.step(ctx, direction, moved); err != nil {
			return err
		}
	}
	return errors.New("the cursor did not reach the option")
}

// pick chooses an option. Once the cursor has moved, it may be in a field, which would take a digit for text.
func (a *Answerer) pick(ctx context.Context, option Option, last bool) error {
	if a.selected().Number == 1 && option.Number >= 1 && option.Number <= 9 {
		return a.key(ctx, strconv.Itoa(option.Number), last)
	}
	if err := a.emptyField(ctx); err != nil {
		return err
	}
	if err := a.moveTo(ctx, option); err != nil {
		return err
	}
	return a.key(ctx, "Enter", last)
}

// emptyField erases what an earlier answer left in the field that the cursor may be in.
func (a *Answerer) emptyField(ctx context.Context) error {
	if notes := a.Profile.Dialogs.Notes; notes != "" && matches(notes, a.screen.Text) {
		return a.step(ctx, "Tab", func() bool { return !matches(notes, a.screen.Text) })
	}
	if a.Profile.Erase == "" || a.selected().Number == 1 {
		return nil
	}
	return a.eraseField(ctx)
}

func (a *Answerer) eraseField(ctx context.Context) error {
	const mostLines = "30" // many more at once are taken for pasted text
	ticket, err := a.ticket(ctx, false)
	if err != nil {
		return err
	}
	if err := a.Pane.send(ctx, ticket, "send-keys", "-N", mostLines, a.Profile.Erase); err != nil {
		return err
	}
	// An empty field shows no effect to wait for.
	return errors.Join(poll.Sleep(ctx, a.Profile.DialogDelay/2), a.look(ctx))
}

// write puts text into the field that has the cursor, and presses a key once the screen shows it.
func (a *Answerer) write(ctx context.Context, text, key string, last bool) error {
	if empty := a.Profile.Dialogs.EmptyField; !matches(empty, a.selected().Text()) {
		if err := errors.Join(a.emptyField(ctx), a.await(ctx, func() bool { return matches(empty, a.selected().Text()) })); err != nil {
			return err
		}
	}
	return a.pasteInField(ctx, text, key, last)
}

func (a *Answerer) pasteInField(ctx context.Context, text, key string, last bool) error {
	before := a.screen.Text
	if _, err := a.ticket(ctx, false); err != nil {
		return err
	}
	// The space keeps a backslash at the end from turning Enter into a new line.
	text = safetext.Block(text)
	if strings.HasSuffix(text, `\`) {
		text += " "
	}
	if err := a.Pane.paste(Ticket{}.Attach(ctx), text); err != nil {
		return err
	}
	if err := a.await(ctx, func() bool { return a.screen.Text != before && draftHolds(a.screen.Text, text) != BoxLacks }); err != nil {
		return err
	}
	return a.key(ctx, key, last)
}

// turnTo waits for a question's page. Qwen Code goes two pages on after an answer in words, so it may have to go back.
func (a *Answerer) turnTo(ctx context.Context, replies []Reply, i int) error {
	const bothTurns = 400 * time.Millisecond
	if i > 0 && replies[i-1].Text != "" {
		if err := poll.Sleep(ctx, bothTurns); err != nil {
			return err
		}
	}
	shown := func() bool { return replies[i].isOn(a.screen) }
	passed := func() bool {
		if i+1 < len(replies) {
			return replies[i+1].isOn(a.screen)
		}
		_, reviewing := a.screen.Dialog().Find(a.Profile.Dialogs.Review)
		return reviewing && a.Profile.Dialogs.Review != ""
	}
	if err := a.await(ctx, func() bool { return shown() || passed() }); err != nil || shown() {
		return err
	}
	return a.step(ctx, "Left", shown)
}
