package store

// Sessions reads sessions and how they are related.
type Sessions struct{ *database }

// Events reads a session's events and the bytes behind them.
type Events struct{ *database }

// Index searches all history.
type Index struct{ *database }

// Spending reads model calls and their sums.
type Spending struct{ *database }

// Journal holds the actions, and the processes that they are for.
type Journal struct{ *database }

// Live holds what other machines say of their processes.
type Live struct{ *database }

// Guards holds the rules that the operator set for sessions.
type Guards struct{ *database }

// Runs holds runs and their steps.
type Runs struct{ *database }

// Notes holds the operator's notes and bookmarks.
type Notes struct{ *database }

// Inputs remembers what the operator typed.
type Inputs struct{ *database }

// Ingest takes in the bytes of logs, and derives the rest from them.
type Ingest struct{ *database }

// Privacy forgets sessions, and keeps excluded ones out.
type Privacy struct{ *database }

// Fleet holds what has been sent to other machines, and takes in what they send.
type Fleet struct{ *database }

// Health checks and backs up the archive.
type Health struct{ *database }

func newStore(d *database) *Store {
	return &Store{database: d,
		Sessions: Sessions{d}, Events: Events{d}, Index: Index{d}, Spending: Spending{d},
		Journal: Journal{d}, Live: Live{d}, Guards: Guards{d}, Runs: Runs{d}, Notes: Notes{d},
		Inputs: Inputs{d}, Ingest: Ingest{d}, Privacy: Privacy{d}, Health: Health{d},
		Fleet: Fleet{d},
	}
}

// One subject reaches another through these.

func (s *database) events() Events   { return Events{s} }
func (s *database) ingest() Ingest   { return Ingest{s} }
func (s *database) privacy() Privacy { return Privacy{s} }
func (s *database) health() Health   { return Health{s} }
