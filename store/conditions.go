package store

import (
	"database/sql"
	"strconv"
	"strings"
)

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

// scanList reads the numbers of a group_concat. A list in one row costs a fraction of a row for each.
func scanList[T ~int64](row scanner) ([]T, error) {
	list, err := scanValue[sql.NullString](row)
	if err != nil || !list.Valid {
		return nil, err
	}
	numbers := make([]T, 0, strings.Count(list.String, ",")+1)
	for text := range strings.SplitSeq(list.String, ",") {
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, T(number))
	}
	return numbers, nil
}
