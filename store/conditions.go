package store

import "strings"

// conditions builds a WHERE clause whose values are always parameters.
type conditions struct {
	clauses []string
	args    []any
}

func (c *conditions) addIf(wanted bool, clause string, args ...any) {
	if wanted {
		c.clauses, c.args = append(c.clauses, "("+clause+")"), append(c.args, args...)
	}
}

func (c *conditions) String() string {
	if len(c.clauses) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.clauses, " AND ")
}

// sqlLimit turns our "zero is all" into SQLite's.
func sqlLimit(limit int) int {
	if limit <= 0 {
		return -1
	}
	return limit
}
