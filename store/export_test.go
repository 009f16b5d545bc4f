package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// WritePlans returns the steps of SQLite's plan for each statement that a write transaction has run.
func (s *Store) WritePlans(ctx context.Context) (map[string][]string, error) {
	plans := map[string][]string{}
	for statement := range s.writer.statements {
		enough := slices.Repeat([]any{sql.NullString{}}, strings.Count(statement, "?"))
		steps, err := collect(ctx, s.db, func(row scanner) (step string, _ error) {
			var number int
			err := row.Scan(&number, &number, &number, &step)
			return step, err
		}, "EXPLAIN QUERY PLAN "+statement, enough...)
		if err != nil {
			return nil, err
		}
		plans[statement] = steps
	}
	return plans, nil
}
