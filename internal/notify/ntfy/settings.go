package ntfy

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"reins/internal/secret"
)

// Settings is the [notify.ntfy] table. Its zero value turns the phone off.
type Settings struct {
	Server string `toml:"server" help:"the ntfy server; it must use https, unless it is on loopback"`
	Topic  string `toml:"topic" help:"where notifications go"`
	Token  Token  `toml:"token" help:"lets reins write to topic and read reply_topic"`
	// ReplyTopic turns replies on.
	ReplyTopic string `toml:"reply_topic" help:"where replies come from; it turns them on"`
	// ReplyToken is what the buttons publish with, so all who read Topic get it.
	ReplyToken Token `toml:"reply_token" help:"lets the buttons write to reply_topic"`
}

// Token is an access token. However it is printed, it does not show.
type Token string

// Format implements fmt.Formatter.
func (Token) Format(to fmt.State, _ rune) { _, _ = fmt.Fprint(to, secret.Redacted) }

// MarshalText implements encoding.TextMarshaler.
func (Token) MarshalText() ([]byte, error) { return []byte(secret.Redacted), nil }

// On reports whether a phone is to be told.
func (s Settings) On() bool { return s != Settings{} }

// Secret reports whether the settings must be kept from other users. Where a server has no accounts,
// the names of the topics are all that it takes to reply.
func (s Settings) Secret() bool { return s.Token != "" || s.ReplyTopic != "" }

// Redact masks secrets, and these tokens whatever their shape.
func (s Settings) Redact(text string) string {
	for _, token := range []Token{s.Token, s.ReplyToken} {
		if token != "" {
			text = strings.ReplaceAll(text, string(token), secret.Redacted)
		}
	}
	return secret.Redact(text)
}

// Validate's errors begin with the key at fault, and never quote a value.
func (s Settings) Validate() error {
	if !s.On() {
		return nil
	}
	topic := regexp.MustCompile(`^[-_A-Za-z0-9]{1,64}$`)
	unfit := func(token Token) bool {
		return strings.ContainsFunc(string(token), func(r rune) bool { return r <= ' ' || r > '~' })
	}
	server, err := url.Parse(s.Server)
	switch {
	case err != nil || server.Hostname() == "" || server.Scheme != "https" && server.Scheme != "http":
		return errors.New(`server takes an address such as "https://ntfy.example.com", and has no default`)
	case server.User != nil || strings.ContainsAny(s.Server, "?#"):
		return errors.New("server takes no password and no query; use the key token")
	case server.Scheme == "http" && server.Hostname() != "localhost" && !net.ParseIP(server.Hostname()).IsLoopback():
		return errors.New("server must use https, since plain http would show requests and tokens to the network")
	case !topic.MatchString(s.Topic):
		return errors.New("topic takes a name of up to 64 letters, digits, - and _")
	case s.ReplyTopic != "" && (!topic.MatchString(s.ReplyTopic) || s.ReplyTopic == s.Topic):
		return errors.New("reply_topic takes a name of up to 64 letters, digits, - and _, other than the topic's")
	case unfit(s.Token) || unfit(s.ReplyToken):
		return errors.New("token and reply_token cannot hold spaces or other than ASCII")
	case s.ReplyToken != "" && s.ReplyTopic == "":
		return errors.New("reply_token needs a reply_topic")
	case s.ReplyToken != "" && s.ReplyToken == s.Token:
		return errors.New("reply_token must differ from token, since it is sent in every button; take one of a user who may only write to reply_topic")
	}
	return nil
}
