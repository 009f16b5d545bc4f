package store

import (
	"context"
	"database/sql"
	"sync"
)

// preparedReads is the read pool for queries that run for every log, where parsing one would cost
// more than running it. Their text must be constant. Closing the pool closes the statements.
type preparedReads struct {
	db         *sql.DB
	statements sync.Map
}

func (p *preparedReads) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := p.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := p.db.PrepareContext(ctx, query)
	if err == nil {
		p.statements.Store(query, statement)
	}
	return statement, err
}

// QueryContext implements querier.
func (p *preparedReads) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

// QueryRowContext implements querier.
func (p *preparedReads) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return p.db.QueryRowContext(ctx, query, args...) // only a query can make a Row carry the error
	}
	return statement.QueryRowContext(ctx, args...)
}
