package phone

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/notify/ntfy"
	"reins/store"
)

// codeLength gives 50 bits: few enough to type, and far too many to guess through a server in a day.
const codeLength = 10

func newCode() string { return strings.ToLower(rand.Text()[:codeLength]) }

// digestOf ignores case, since a phone capitalises the first word.
func digestOf(code string) []byte {
	digest := sha256.Sum256([]byte(strings.ToLower(code)))
	return digest[:]
}

// listener reads the reply topic. It keeps no place in it, since taking a reply again does nothing.
type listener struct {
	*Phone
	// taken holds the replies of the last subscription, which the next gets again.
	taken map[string]bool
}

func (l *listener) listen(ctx context.Context) error {
	before := l.taken
	l.taken = map[string]bool{}
	err := l.server.Listen(ctx, lifetime, func(reply ntfy.Reply) (err error) {
		if !before[reply.ID] {
			err = l.take(ctx, reply)
		}
		l.taken[reply.ID] = err == nil
		return err
	})
	if err != nil {
		return fmt.Errorf("replies cannot be read: %w", err)
	}
	return nil
}

// take acts on a reply at most once, and queues what the phone is to be told of it.
func (p *Phone) take(ctx context.Context, reply ntfy.Reply) error {
	text := strings.TrimSpace(reply.Text)
	words := strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	code := strings.TrimRight(strings.TrimSuffix(text, words), ".,:")
	kept, err := p.messages.WithCode(ctx, digestOf(code))
	slog.Debug("reply from the phone", "message", kept.ID, "used", kept.UsedBy != "")
	switch {
	case err != nil || kept.ID == 0 && len(code) == codeLength: // the code may be another machine's
		return err
	case kept.ID == 0:
		return p.explainCodes(ctx, reply)
	}
	asked, err := contentOf(kept)
	if err != nil {
		return err
	}
	next := Message{Name: asked.Name, Request: asked.Request}
	switch kept.UsedBy {
	case "":
		if first, err := p.messages.UseCode(ctx, kept.ID, reply.ID); !first {
			return err
		}
		// The code is gone, so a reins that is asked to stop sees this through.
		ctx = context.WithoutCancel(ctx)
		next = p.act(ctx, kept, asked, strings.TrimSpace(words))
	case reply.ID: // this is told only if the real outcome was not
		next.Outcome = "reins was stopped while it took your reply. `reins actions` shows whether it was sent."
	default:
		return p.Tell(ctx, kept.Session, fmt.Sprint("second reply to ", kept.ID),
			Message{Name: asked.Name, Outcome: "That notification has had its reply, so this one did nothing."})
	}
	return p.Tell(ctx, kept.Session, fmt.Sprint("reply to ", kept.ID), next)
}

// explainCodes answers a reply that has no code, once for each notification: strangers may be able to write to the topic.
func (p *Phone) explainCodes(ctx context.Context, reply ntfy.Reply) error {
	kept, err := p.messages.LastUnanswered(ctx)
	if kept.ID == 0 || kept.Time.Unix() > reply.Unix {
		return err
	}
	return p.Tell(ctx, kept.Session, fmt.Sprint("no code for ", kept.ID),
		Message{Name: "reins", Outcome: "A reply must begin with the code in its notification, so this one did nothing."})
}

// act submits what a reply asks for, and returns the message that follows it.
func (p *Phone) act(ctx context.Context, kept store.PhoneMessage, asked Message, words string) Message {
	next := Message{Name: asked.Name}
	if p.store.Clock().Since(kept.Time) > lifetime {
		next.Outcome, next.Request = "That notification is over a day old, so your reply did nothing.", asked.Request
		return next
	}
	request := actions.Request{Verb: event.VerbSteer, Text: words}
	if open := asked.Request; open != nil {
		next.Request = open
		switch state, _ := p.look(ctx, kept.Session, open); {
		case state == closed:
			return Message{Name: asked.Name, Outcome: "That request has closed, so your reply did nothing."}
		case state == cannotTell:
			next.Outcome = "reins cannot see the agent just now, so your reply did nothing."
			return next
		case words == "":
			next.Outcome = "Your reply had only the code."
			return next
		}
		request = open.answeredWith(words)
		if len(request.Choices) < len(open.Questions) {
			open.Chosen = request.Choices
			return next
		}
		open.Chosen = nil // after a failure, the questions begin again
	}
	request.Session, request.Evidence = kept.Session, "a reply from the phone"
	entry, err := p.actions.Submit(ctx, request)
	if entry.ID == 0 {
		next.Outcome = fmt.Sprintf("Your %s was not sent: %v", nounFor(request.Verb), err)
	}
	next.Action = entry.ID
	return next
}

// answeredWith reads a reply. Only a plain yes approves: any other words are the reason for a no.
func (r *Request) answeredWith(words string) actions.Request {
	request := actions.Request{Verb: event.VerbDeny, Ask: r.Ask.ID}
	if len(r.Questions) > 0 {
		request.Verb, request.Choices = event.VerbAnswer, slices.Concat(r.Chosen, []agent.Choice{choiceOf(r.Questions[len(r.Chosen)], words)})
		return request
	}
	switch strings.ToLower(strings.TrimRight(words, ".!")) {
	case "yes", "y", "ok", "approve":
		request.Verb = event.VerbApprove
	case "always":
		request.Verb, request.Always = event.VerbApprove, true
	case "no", "n", "deny":
	default:
		request.Text = words
	}
	return request
}

func choiceOf(question agent.Question, words string) agent.Choice {
	for i, label := range question.Labels() {
		if words == tapOn(i) {
			return agent.Choice{Labels: []string{label}}
		}
	}
	if labels, known := actions.LabelsNamed(question, words); known {
		return agent.Choice{Labels: labels}
	}
	return agent.Choice{Text: words}
}
