-- Replication. Wherever a column `host` is empty, it means this machine.

-- The machine whose log of the session goes furthest.
ALTER TABLE sessions ADD COLUMN host TEXT NOT NULL DEFAULT '';

-- Another machine's stream has the path HOST:PATH, which is no file here, and the name that its owner gave it.
ALTER TABLE streams ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE streams ADD COLUMN name TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX streams_by_name ON streams (host, name) WHERE host != '';
-- How many bytes of this machine's stream the hub has acknowledged.
ALTER TABLE streams ADD COLUMN sent INTEGER NOT NULL DEFAULT 0;
CREATE INDEX streams_unsent ON streams (id) WHERE host = '' AND sent < size;

-- The messages that were malformed or too large, by what they should have been.
CREATE TABLE refusals (
    kind   TEXT    PRIMARY KEY,
    count  INTEGER NOT NULL,
    reason TEXT    NOT NULL, -- of the last one
    time   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
