package phone

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/notify/ntfy"
	"reins/internal/safetext"
	"reins/internal/secret"
)

const (
	// maxParts is how many notifications one request may fill, and maxButtons how many of its options get a button.
	maxParts   = 10
	maxButtons = 3 * ntfy.MaxButtons
	// partSize leaves room for the lines that say how to reply.
	partSize = ntfy.MaxText - 400
)

// offer is the text of a message, and the ways to reply to it.
type offer struct {
	text    string
	buttons []ntfy.Button
	// typed says what may be typed after the code. It is empty if no reply is taken.
	typed string
	// instead says why no reply is taken, and where to answer.
	instead string
}

// compose returns the notifications for a message. With no code, they offer no reply.
func compose(message Message, code string, server ntfy.Settings) (parts []ntfy.Message, takesReply bool) {
	clean := func(text string) string { return safetext.Block(server.Redact(text)) }
	short := func(text string) string { return fmt.Sprintf("%.60s", safetext.Line(clean(secret.RedactStart(text)))) }
	title, most, offered := message.Happened, 1, offer{text: message.Text}
	if message.Request != nil {
		title, most, offered = "needs you", maxParts, message.Request.offer()
		if why := message.unanswerable(offered); why != "" {
			offered = offer{text: offered.text, instead: why}
		}
	} else if message.Steerable && message.RefusedBy == "" {
		offered.typed = "what to tell the agent"
	}
	texts := split(strings.TrimSpace(clean(message.Outcome) + "\n\n" + clean(offered.text) + "\n\n" + offered.instead))
	if len(texts) > most {
		texts = texts[:most]
		texts[most-1] += "…"
		if message.Request != nil { // nobody should approve what they could not read
			offered = offer{}
			texts[most-1] += "\n\nThe rest is too long for a phone. `reins asks` shows it."
		}
	}
	title = strings.TrimSpace(short(message.Name) + " " + title)
	for i, text := range texts {
		part := ntfy.Message{Title: title, Text: cmp.Or(text, title), Urgent: message.Request != nil, Quiet: message.Quiet || i < len(texts)-1}
		if len(texts) > 1 {
			part.Title += fmt.Sprintf(" (%d of %d)", i+1, len(texts))
		}
		parts = append(parts, part)
	}
	if code == "" || offered.typed == "" {
		return parts, false
	}
	last := &parts[len(parts)-1]
	last.Text += fmt.Sprintf("\n\nTo type a reply, send %s and then %s to the topic %s.", code, offered.typed, server.ReplyTopic)
	var more []ntfy.Message
	for buttons := range slices.Chunk(offered.buttons[:min(len(offered.buttons), maxButtons)], ntfy.MaxButtons) {
		for i, button := range buttons {
			buttons[i] = ntfy.Button{Label: cmp.Or(short(button.Label), button.Reply), Reply: code + " " + button.Reply}
		}
		if last.Buttons == nil {
			last.Buttons = buttons
		} else {
			more = append(more, ntfy.Message{Title: title, Text: "More options for the same question.", Quiet: true, Buttons: buttons})
		}
	}
	return append(parts, more...), true
}

// unanswerable says why the phone may not answer a request, or is "". Nobody should approve what they could not read.
func (m Message) unanswerable(offered offer) string {
	switch ask := m.Request.Ask; {
	case m.RefusedBy != "":
		return fmt.Sprintf("Answer it on %s, which joined without --accept-actions.", m.RefusedBy)
	case ask.Kind.Approvable() && observe.Incomplete(ask):
		return "reins cannot show all of this request. Answer it in the agent's terminal."
	case ask.Kind.Approvable() && masksMoreThanTokens(offered.text):
		return "What is masked here may be more than a secret. Read it with `reins asks`, and answer it there."
	}
	return ""
}

func (r *Request) offer() offer {
	if len(r.Questions) > 0 {
		return r.offerQuestion()
	}
	text := strings.TrimPrefix(r.Ask.Tool+": "+r.Ask.Text, ": ")
	if !r.Ask.Kind.Approvable() {
		return offer{text: text + "\n\nreins does not know this dialog. Answer it in the agent's terminal."}
	}
	offered := offer{text: text, buttons: []ntfy.Button{{Label: "Approve", Reply: "yes"}, {Label: "Deny", Reply: "no"}}, typed: "yes, no, or your reason for a no"}
	if r.Ask.Kind == agent.AskTrust {
		offered.typed = "yes or no"
	}
	if r.Always != "" {
		offered.text += "\n\nAlways: " + r.Always
		offered.buttons = append(offered.buttons, ntfy.Button{Label: "Always", Reply: "always"})
	}
	return offered
}

func (r *Request) offerQuestion() offer {
	question := r.Questions[len(r.Chosen)]
	offered := offer{text: question.Text, typed: "a number or your own words"}
	if len(r.Questions) > 1 {
		offered.text = fmt.Sprintf("Question %d of %d: %s", len(r.Chosen)+1, len(r.Questions), question.Text)
	}
	for i, option := range question.Options {
		offered.text += strings.TrimSuffix(fmt.Sprintf("\n%d. %s: %s", i+1, option.Label, option.Description), ": ")
		offered.buttons = append(offered.buttons, ntfy.Button{Label: option.Label, Reply: tapOn(i)})
	}
	if question.Multiple {
		offered.text += "\nA button chooses that option alone."
		offered.typed = "several numbers, such as 1,2, or your own words"
	}
	return offered
}

// tapOn is the reply of an option's button. A bare number could be another option's label.
func tapOn(option int) string { return fmt.Sprint("#", option+1) }

// split divides a text into parts that fit, between lines where it can.
func split(text string) (parts []string) {
	for len(text) > partSize {
		end := strings.LastIndexByte(text[:partSize], '\n') + 1
		if end < partSize/2 {
			for end = partSize; !utf8.RuneStart(text[end]); {
				end--
			}
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return append(parts, text)
}
