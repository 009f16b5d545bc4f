package store

import (
	"context"
	"strings"
)

// InputKind is a place where the operator types, and can recall what they typed before.
type InputKind string

// The kinds of input.
const (
	InputQuery InputKind = "query"
	InputSteer InputKind = "steer"
)

// keptInputs is how many inputs of each kind are kept.
const keptInputs = 200

// Add puts text first in the history of its kind, once. Blank text is not kept.
func (s Inputs) Add(ctx context.Context, kind InputKind, text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return s.write(ctx, func(t *tx) error {
		if err := t.exec(`INSERT OR REPLACE INTO inputs (kind, text) VALUES (?, ?)`, kind, text); err != nil {
			return err
		}
		return t.exec(`DELETE FROM inputs WHERE id IN (SELECT id FROM inputs WHERE kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)`,
			kind, keptInputs)
	})
}

// List returns the history of a kind, newest first.
func (s Inputs) List(ctx context.Context, kind InputKind) ([]string, error) {
	return collect(ctx, s.db, scanValue[string], `SELECT text FROM inputs WHERE kind = ? ORDER BY id DESC`, kind)
}
