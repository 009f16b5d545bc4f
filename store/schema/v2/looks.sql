-- When the operator last looked at reins, and when they had left before this visit, or 0. It has at most one row.
CREATE TABLE looks (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    latest  INTEGER NOT NULL,
    left_at INTEGER NOT NULL
) STRICT;
