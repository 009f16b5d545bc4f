package store

import (
	"context"

	"reins/internal/event"
)

// Run is a run's row. Facts, here and in its steps and baselines, is JSON that package loop defines.
type Run struct {
	ID    int64
	Tree  string
	Facts []byte
}

// RunStep is one agent process of a run.
type RunStep struct {
	Number  int
	Session event.SessionKey
	Facts   []byte
}

// RunBaselines is what a run's ratchet remembers, by name.
type RunBaselines map[string][]byte

// RunAmendment is something that the operator added to a run, and that holds for the rest of it.
type RunAmendment struct {
	ID   int64
	Kind AmendmentKind
	Text string
}

// AmendmentKind says what an amendment's text is.
type AmendmentKind string

// The kinds of amendment.
const (
	AmendmentPin    AmendmentKind = "pin"    // a steer for every later iteration
	AmendmentAccept AmendmentKind = "accept" // the id of a flagged change that may stand
)

// Save writes a run together with those of its steps and baselines that are given. A run
// without an ID is added, and gets one.
func (s Runs) Save(ctx context.Context, run *Run, steps []RunStep, baselines RunBaselines) error {
	return s.write(ctx, func(t *tx) error {
		err := t.queryRow(`INSERT INTO runs (id, tree, facts) VALUES (nullif(?, 0), ?, ?)
			ON CONFLICT DO UPDATE SET facts = excluded.facts RETURNING id`,
			run.ID, run.Tree, string(run.Facts)).Scan(&run.ID)
		if err != nil {
			return err
		}
		for _, step := range steps {
			if err := t.exec(`INSERT OR REPLACE INTO run_steps (run, number, agent, session, facts) VALUES (?, ?, ?, ?, ?)`,
				run.ID, step.Number, step.Session.Agent, step.Session.ID, string(step.Facts)); err != nil {
				return err
			}
		}
		for name, facts := range baselines {
			if err := t.exec(`INSERT OR REPLACE INTO run_baselines (run, name, facts) VALUES (?, ?, ?)`, run.ID, name, string(facts)); err != nil {
				return err
			}
		}
		return nil
	})
}

// RunFilter narrows a list of runs. Zero fields do not.
type RunFilter struct {
	ID   int64
	Tree string
	// Session keeps the run that started this session.
	Session event.SessionKey
	Limit   int
}

// List lists runs, newest first.
func (s Runs) List(ctx context.Context, filter RunFilter) ([]Run, error) {
	var where conditions
	where.addIf(filter.ID != 0, `id = ?`, filter.ID)
	where.addIf(filter.Tree != "", `tree = ?`, filter.Tree)
	where.addIf(!filter.Session.IsZero(), `id IN (SELECT run FROM run_steps WHERE session = ? AND agent = ?)`,
		filter.Session.ID, filter.Session.Agent)
	return collect(ctx, s.db, func(row scanner) (Run, error) {
		var r Run
		err := row.Scan(&r.ID, &r.Tree, &r.Facts)
		return r, err
	}, `SELECT id, tree, facts FROM runs`+where.String()+` ORDER BY id DESC LIMIT ?`, append(where.args, sqlLimit(filter.Limit))...)
}

// Steps returns a run's steps in order.
func (s Runs) Steps(ctx context.Context, run int64) ([]RunStep, error) {
	return collect(ctx, s.db, func(row scanner) (RunStep, error) {
		var step RunStep
		err := row.Scan(&step.Number, &step.Session.Agent, &step.Session.ID, &step.Facts)
		return step, err
	}, `SELECT number, agent, session, facts FROM run_steps WHERE run = ? ORDER BY number`, run)
}

// Baselines returns all of a run's baselines.
func (s Runs) Baselines(ctx context.Context, run int64) (RunBaselines, error) {
	baselines := RunBaselines{}
	err := eachRow(ctx, s.db, func(row scanner) error {
		var name string
		var facts []byte
		err := row.Scan(&name, &facts)
		baselines[name] = facts
		return err
	}, `SELECT name, facts FROM run_baselines WHERE run = ?`, run)
	return baselines, err
}

// Amend records an amendment, and returns its ID.
func (s Runs) Amend(ctx context.Context, run int64, kind AmendmentKind, text string) (id int64, err error) {
	err = s.write(ctx, func(t *tx) error {
		return t.queryRow(`INSERT INTO run_amendments (run, kind, text) VALUES (?, ?, ?) RETURNING id`, run, kind, text).Scan(&id)
	})
	return id, err
}

// DropAmendment withdraws an amendment.
func (s Runs) DropAmendment(ctx context.Context, id int64) error {
	return s.writeOne(ctx, durable, `DELETE FROM run_amendments WHERE id = ?`, id)
}

// Amendments returns a run's amendments, oldest first.
func (s Runs) Amendments(ctx context.Context, run int64) ([]RunAmendment, error) {
	return collect(ctx, s.db, func(row scanner) (RunAmendment, error) {
		var a RunAmendment
		err := row.Scan(&a.ID, &a.Kind, &a.Text)
		return a, err
	}, `SELECT id, kind, text FROM run_amendments WHERE run = ? ORDER BY id`, run)
}
