package tmux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// formPage is the page of a form that a screen shows. A form has one question a page, under its heading. Its options
// have no numbers, and a row that opens a field follows them. A question without options has only the field.
type formPage struct {
	// question is the index of the page's reply, and cursor that of the option at the cursor. Either is -1 if it is not known.
	question, cursor int
	ticked           bool
}

// heading is the last line of the question, which is all that its page is sure to show.
func (r Reply) heading() string {
	return withoutColons(r.Question[strings.LastIndexByte(r.Question, '\n')+1:])
}

func withoutColons(text string) string { return strings.ReplaceAll(squeezed(text), ":", "") }

func readForm(screen Screen, pattern string, replies []Reply) formPage {
	page := formPage{question: -1, cursor: -1}
	form := screen.Find(pattern)
	rows := compiled(`(?m)^ +❯ ?(?:([•✓]) )?(.*)$`).FindAllStringSubmatchIndex(form, -1)
	if len(rows) == 0 {
		return page
	}
	row := rows[len(rows)-1]
	above := form[:row[0]]
	above = withoutColons(above[strings.LastIndex(above, "\n\n")+1:])
	for i, reply := range replies {
		if strings.HasPrefix(above, reply.heading()) && (page.question < 0 || len(reply.heading()) > len(replies[page.question].heading())) {
			page.question = i
		}
	}
	if page.question < 0 {
		return page
	}
	labels, shown := replies[page.question].Options, squeezed(form[row[4]:row[5]])
	page.ticked = row[2] >= 0 && form[row[2]:row[3]] == "✓"
	// A label that wraps goes on below, so the longest that fits is the one.
	for i, label := range labels {
		label = squeezed(label)
		if len(label) >= len(shown) && strings.HasPrefix(squeezed(form[row[4]:]), label) && (page.cursor < 0 || label == shown) {
			page.cursor = i
		}
	}
	if len(labels) == 0 || page.cursor < 0 && strings.HasPrefix(shown, "Other(") {
		page.cursor = len(labels)
	}
	return page
}

// formFiller answers a form.
type formFiller struct {
	*Answerer
	replies []Reply
}

func (f formFiller) page() formPage { return readForm(f.screen, f.Profile.Dialogs.Form, f.replies) }

func (f formFiller) fill(ctx context.Context) error {
	for i, reply := range f.replies {
		if slices.ContainsFunc(f.replies[:i], func(r Reply) bool { return r.heading() == reply.heading() }) {
			return errors.New("two of its questions look the same; answer them in the agent's terminal")
		}
	}
	// Going back to the first page undoes an earlier half of an answer.
	for at := f.page().question; at > 0; at = f.page().question {
		if err := f.step(ctx, "BTab", func() bool { return f.page().question == at-1 }); err != nil {
			return err
		}
	}
	for i, reply := range f.replies {
		err := f.await(ctx, func() bool { return f.page().question == i && f.page().cursor >= 0 })
		if err == nil {
			err = f.answerPage(ctx, reply, i == len(f.replies)-1)
		}
		if err != nil {
			return fmt.Errorf("question %d: %w", i+1, err)
		}
	}
	return nil
}

func (f formFiller) answerPage(ctx context.Context, reply Reply, last bool) error {
	if reply.Multiple {
		if err := f.setTicks(ctx, reply); err != nil {
			return err
		}
	}
	if reply.Multiple || reply.Text != "" { // words that are left in the field would count beside the ticks
		if err := f.moveCursor(ctx, len(reply.Options)); err != nil {
			return err
		}
		if err := f.eraseField(ctx); err != nil {
			return err
		}
	}
	if reply.Text != "" {
		return f.pasteInField(ctx, reply.Text, "Enter", last)
	}
	if err := f.moveCursor(ctx, slices.Index(reply.Options, reply.Chosen[len(reply.Chosen)-1])); err != nil {
		return err
	}
	return f.key(ctx, "Enter", last)
}

// setTicks visits every option, since a long list does not show them all.
func (f formFiller) setTicks(ctx context.Context, reply Reply) error {
	for i, label := range reply.Options {
		if err := f.moveCursor(ctx, i); err != nil {
			return err
		}
		if right := func() bool { return f.page().ticked == slices.Contains(reply.Chosen, label) }; !right() {
			if err := f.step(ctx, f.Profile.Dialogs.Toggle, right); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f formFiller) moveCursor(ctx context.Context, to int) error {
	for at := f.page().cursor; at != to; at = f.page().cursor {
		key, next := "Down", at+1
		if to < at {
			key, next = "Up", at-1
		}
		if err := f.step(ctx, key, func() bool { return f.page().cursor == next && next >= 0 }); err != nil {
			return err
		}
	}
	return nil
}
