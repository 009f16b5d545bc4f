package actions

import (
	"context"
	"encoding/json"
	"path/filepath"

	"reins/internal/event"
)

// Pulled returns the channel through which a session's harness fetches such actions with Take, or
// "" if reins has to deliver them.
func (s *Service) Pulled(ctx context.Context, session event.SessionKey, verb event.Verb) (event.Channel, error) {
	v, err := s.view(ctx, session)
	if err != nil {
		return "", err
	}
	route, _ := v.pulls(verb)
	return route.Channel, nil
}

// RequestOf returns the options that an action was asked for with. A notice has none.
func RequestOf(entry event.Entry) Request { return progressOf(entry).Request }

func progressOf(entry event.Entry) progress {
	var p progress
	_ = json.Unmarshal(entry.Progress, &p) // stepping the action reports a broken one
	return p
}

// OwnHandoff returns the handoff file that reins made for a reset, and never one of the operator's.
func OwnHandoff(entry event.Entry) string {
	if RequestOf(entry).Handoff != "" || filepath.Base(filepath.Dir(entry.Handoff)) != handoffFolder {
		return ""
	}
	return entry.Handoff
}
