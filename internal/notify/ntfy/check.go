package ntfy

import (
	"context"
	"errors"
	"net/http"
	"time"
)

const checkLimit = 5 * time.Second

// Check says what is wrong with the server, or with what it allows to whom. It publishes nothing.
func (s Settings) Check(ctx context.Context) []string {
	err := s.mayWrite(ctx, s.Topic, s.Token)
	if err != nil {
		return []string{"reins cannot publish to topic: " + err.Error()}
	}
	if s.ReplyTopic == "" {
		return nil
	}
	var problems []string
	if err := s.mayRead(ctx, s.ReplyTopic, s.Token); err != nil {
		problems = append(problems, "reins cannot read reply_topic: "+err.Error())
	}
	if err := s.mayWrite(ctx, s.ReplyTopic, s.ReplyToken); err != nil {
		problems = append(problems, "the buttons cannot publish to reply_topic, for which they need a reply_token that may: "+err.Error())
	}
	switch {
	case s.mayRead(ctx, s.Topic, "") == nil:
		problems = append(problems, "topic can be read without a token, so whoever learns its name can answer your agents")
	case s.ReplyToken != "" && (s.mayRead(ctx, s.Topic, s.ReplyToken) == nil || s.mayWrite(ctx, s.Topic, s.ReplyToken) == nil):
		problems = append(problems, "reply_token is sent in every button and also opens topic; take one of a user who may only write to reply_topic")
	}
	return problems
}

func (s Settings) mayRead(ctx context.Context, topic string, token Token) error {
	return s.do(ctx, call{name: "check reading", method: http.MethodGet, path: topic + "/auth", token: token, limit: checkLimit})
}

// mayWrite offers a message that cannot be published. ntfy looks at who sends it before it finds that out.
func (s Settings) mayWrite(ctx context.Context, topic string, token Token) error {
	err := s.do(ctx, call{name: "check writing", method: http.MethodPost, path: topic + "?priority=none", token: token, limit: checkLimit})
	if err == nil {
		return errors.New("the server does not answer as ntfy does")
	} else if Refused(err, http.StatusBadRequest) {
		return nil
	}
	return err
}
