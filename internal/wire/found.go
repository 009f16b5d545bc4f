package wire

import "reins/store"

// Found is a line of `reins find`: a session, and the place in it that matched best.
type Found struct {
	Session
	Score   float64 `json:"score"`
	Seq     int     `json:"seq"`
	Snippet string  `json:"snippet"`
	// Subagent is the session that Seq belongs to, if that is one of this session's subagents.
	Subagent string `json:"subagent,omitempty"`
}

// NewFound adds a place to a session's line.
func NewFound(session Session, score float64, hit store.Hit) Found {
	found := Found{Session: session, Score: score, Seq: hit.Seq, Snippet: hit.Snippet}
	if hit.Session.ID != session.ID {
		found.Subagent = hit.Session.ID
	}
	return found
}
