package store

import (
	"context"
	"strings"

	"reins/internal/event"
	"reins/internal/secret"
)

// WithoutSecrets drops the mentions of a word that redaction hides, if ctx asks for that. The indexes have the words
// of secrets too, and a match would tell that a guess at one was right. So the texts are read, and has says whether
// one still has the word. A word that many texts show is no secret, and its other mentions are kept unread.
func (s *Scope) WithoutSecrets(ctx context.Context, mentions []Mention, has func(text string) bool) ([]Mention, error) {
	const enoughShown = 16
	if !redacts(ctx) {
		return mentions, nil
	}
	var shown []Mention
	for i, m := range mentions {
		if len(shown) == enoughShown {
			return append(shown, mentions[i:]...), nil
		}
		text, masked, err := s.redactedText(ctx, m)
		if err != nil {
			return nil, err
		}
		if !masked || has(text) {
			shown = append(shown, m)
		}
	}
	return shown, nil
}

// redactedText returns what may be shown of a mention's text, and whether anything may be missing from it.
func (s *Scope) redactedText(ctx context.Context, m Mention) (text string, masked bool, _ error) {
	var key event.SessionKey
	if err := s.store.db.QueryRowContext(ctx, `SELECT agent, name FROM sessions WHERE id = ?`, int64(m.Session())).Scan(&key.Agent, &key.ID); err != nil {
		return "", false, err
	}
	if m.Seq() == 0 {
		session, err := Sessions{s.store}.Get(ctx, key)
		return session.Title, true, err // a title that was cut short loses its last word, and has no mask to show it
	}
	e, err := s.store.events().Get(ctx, key, m.Seq())
	if err != nil {
		return "", false, err
	}
	body, err := s.store.events().Body(ctx, e)
	text = body.Text + "\n" + body.Subject
	return text, strings.Contains(text, secret.Redacted), err
}
