package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strconv"
	"time"
)

// querier is the read pool or a write transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// tx is a write transaction. Its statements stay prepared, so their text must be constant.
type tx struct {
	ctx    context.Context
	writer *writer
}

func (t *tx) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := t.writer.statements[query]; ok {
		return statement, nil
	}
	statement, err := t.writer.conn.PrepareContext(t.ctx, query)
	if err == nil {
		t.writer.statements[query] = statement
	}
	return statement, err
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.affect(query, args...)
	return err
}

// affect is exec, and reports whether any row changed.
func (t *tx) affect(query string, args ...any) (bool, error) {
	statement, err := t.prepared(query)
	if err != nil {
		return false, err
	}
	result, err := statement.ExecContext(t.ctx, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// script runs statements that are not worth keeping prepared.
func (t *tx) script(statements string) error {
	_, err := t.writer.conn.ExecContext(t.ctx, statements)
	return err
}

func (t *tx) queryRow(query string, args ...any) *sql.Row {
	return t.QueryRowContext(t.ctx, query, args...)
}

// QueryContext implements querier. Once begun, a transaction is not cancelled.
func (t *tx) QueryContext(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := t.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(t.ctx, args...)
}

// QueryRowContext implements querier.
func (t *tx) QueryRowContext(_ context.Context, query string, args ...any) *sql.Row {
	statement, err := t.prepared(query)
	if err != nil {
		return t.writer.conn.QueryRowContext(t.ctx, query, args...) // only a query can make a Row carry the error
	}
	return statement.QueryRowContext(t.ctx, args...)
}

// scanner is one row of a result.
type scanner interface{ Scan(dest ...any) error }

// eachRow calls visit for every row of a query.
func eachRow(ctx context.Context, db querier, visit func(scanner) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = visit(rows)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// collect returns every row of a query, masked if ctx asks for that.
func collect[T any](ctx context.Context, db querier, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := eachRow(ctx, db, func(row scanner) error {
		value, err := scan(row)
		redact(ctx, &value)
		all = append(all, value)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// scanValue scans a row of one column.
func scanValue[T any](row scanner) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}

// idList binds many numbers as one parameter, for `IN (SELECT value FROM json_each(?))`.
func idList(ids []int64) string {
	list := make([]byte, 1, 2+21*len(ids))
	list[0] = '['
	for i, id := range ids {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendInt(list, id, 10)
	}
	return string(append(list, ']'))
}

func toJSON[T any](value T) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

func nullIfEmpty(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }

// toMillis stores the zero time as zero.
func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
