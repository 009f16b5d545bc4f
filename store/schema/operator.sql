-- What the operator keeps. A session is named as text and an event by its anchor, so that a
-- rebuild leaves all of it in place.

CREATE TABLE notes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    agent      TEXT    NOT NULL,
    session    TEXT    NOT NULL,
    key        INTEGER NOT NULL,
    stream     INTEGER NOT NULL,
    start      INTEGER NOT NULL,
    text       TEXT    NOT NULL, -- empty for a bookmark
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX notes_by_session ON notes (session);

-- The last event of each session that the operator saw.
CREATE TABLE seen (
    agent   TEXT    NOT NULL,
    session TEXT    NOT NULL,
    key     INTEGER NOT NULL,
    stream  INTEGER NOT NULL,
    start   INTEGER NOT NULL,
    PRIMARY KEY (session, agent)
) STRICT, WITHOUT ROWID;

-- What the operator typed, to be recalled. The highest id is the latest.
CREATE TABLE inputs (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (kind, text)
) STRICT;
