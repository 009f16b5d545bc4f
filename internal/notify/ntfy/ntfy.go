// Package ntfy speaks to a ntfy server, which carries notifications to a phone and replies back.
// Its errors and debug lines name no token and no topic, since a topic's name may be its password.
package ntfy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"reins/internal/outside"
	"reins/internal/safetext"
)

const (
	// MaxButtons is how many a message may have.
	MaxButtons = 3
	// MaxText leaves room for a title and buttons in the 4,000 bytes that the phones' push services carry.
	MaxText = 2500

	callLimit = 15 * time.Second
	// listenFor ends a subscription, so that one which died in silence is soon replaced.
	listenFor = 2 * time.Minute
)

// Message is a notification.
type Message struct {
	Title, Text string
	// Urgent makes the phone vibrate for longer, and Quiet not at all.
	Urgent, Quiet bool
	Buttons       []Button
}

// Button publishes Reply on the reply topic when it is tapped.
type Button struct{ Label, Reply string }

// Reply is a message on the reply topic.
type Reply struct {
	ID    string `json:"id"`
	Event string `json:"event"`
	Unix  int64  `json:"time"`
	Text  string `json:"message"`
}

// Refusal is an answer other than success.
type Refusal struct {
	Status int
	Why    string
}

func (r *Refusal) Error() string { return fmt.Sprintf("the server answers %d: %s", r.Status, r.Why) }

// Refused reports whether the error is a refusal with this status.
func Refused(err error, status int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status == status
}

// publication and action are ntfy's JSON for publishing.
type publication struct {
	Topic    string   `json:"topic"`
	Title    string   `json:"title"`
	Message  string   `json:"message"`
	Priority int      `json:"priority,omitempty"`
	Actions  []action `json:"actions,omitempty"`
}

type action struct {
	Action  string            `json:"action"`
	Label   string            `json:"label"`
	URL     string            `json:"url"`
	Method  string            `json:"method"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body"`
	Clear   bool              `json:"clear"`
}

// Publish sends a message to the topic.
func (s Settings) Publish(ctx context.Context, message Message) error {
	sent := publication{Topic: s.Topic, Title: message.Title, Message: message.Text}
	if message.Quiet {
		sent.Priority = 2
	} else if message.Urgent {
		sent.Priority = 4
	}
	for _, button := range message.Buttons {
		sent.Actions = append(sent.Actions, action{Action: "http", Label: button.Label, URL: s.address(s.ReplyTopic), Method: http.MethodPost,
			Headers: s.ReplyToken.headers(), Body: button.Reply, Clear: true})
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // six bytes for each < could pass the server's limit
	if err := encoder.Encode(sent); err != nil {
		return err
	}
	return s.do(ctx, call{name: "publish", method: http.MethodPost, token: s.Token, body: &body})
}

// Listen hands over the replies that the server has kept for so long, and then new ones. It returns nil
// after a while, to be called again.
func (s Settings) Listen(ctx context.Context, since time.Duration, take func(Reply) error) error {
	opened := false
	err := s.do(ctx, call{name: "listen", method: http.MethodGet, path: s.ReplyTopic + "/json?since=" + since.String(), token: s.Token, limit: listenFor,
		read: func(stream io.Reader) error {
			const longest = 1 << 20
			limited := &io.LimitedReader{R: stream}
			for lines := json.NewDecoder(limited); ; {
				var reply Reply
				limited.N = longest
				if err := lines.Decode(&reply); err != nil {
					return err
				}
				opened = true
				if reply.Event != "message" || reply.ID == "" {
					continue
				}
				if err := take(reply); err != nil {
					return err
				}
			}
		}})
	if opened && (errors.Is(err, outside.ErrSilent) || errors.Is(err, io.EOF)) {
		return nil
	}
	return err
}

type call struct {
	name, method, path string
	token              Token
	body               io.Reader
	limit              time.Duration
	read               func(io.Reader) error
}

func (s Settings) do(ctx context.Context, c call) error {
	return outside.Call{Peer: "ntfy", Name: c.name, Limit: cmp.Or(c.limit, callLimit)}.Do(ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, c.method, s.address(c.path), c.body)
		if err != nil {
			return withoutAddress(err)
		}
		for name, value := range c.token.headers() {
			request.Header.Set(name, value)
		}
		// A redirect could take the message to another host, or to plain http.
		client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		response, err := client.Do(request)
		if err != nil {
			return withoutAddress(err)
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			var said struct{ Error string }
			_ = json.NewDecoder(io.LimitReader(response.Body, 1000)).Decode(&said) // a proxy's page says no more than its status
			return &Refusal{response.StatusCode, safetext.Line(s.Redact(cmp.Or(said.Error, http.StatusText(response.StatusCode))))}
		}
		if c.read == nil {
			return nil
		}
		return c.read(response.Body)
	})
}

func (s Settings) address(path string) string { return strings.TrimRight(s.Server, "/") + "/" + path }

func (t Token) headers() map[string]string {
	if t == "" {
		return nil
	}
	return map[string]string{"Authorization": "Bearer " + string(t)}
}

func withoutAddress(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
