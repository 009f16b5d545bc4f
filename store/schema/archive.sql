-- What the agents logged. Times are Unix milliseconds.

CREATE TABLE sessions (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    name  TEXT NOT NULL, -- the agent's own id
    -- Derived from here on. The columns are what SQL needs of the summary.
    summary        TEXT    NOT NULL DEFAULT '{}',
    format_version INTEGER NOT NULL DEFAULT 0,
    revision       INTEGER NOT NULL DEFAULT 0,
    last_seq       INTEGER NOT NULL DEFAULT 0,
    updated_at     INTEGER NOT NULL DEFAULT 0,
    cwd            TEXT    NOT NULL DEFAULT '',
    parent         TEXT    NOT NULL DEFAULT '',
    relation       TEXT    NOT NULL DEFAULT '',
    UNIQUE (name, agent)
) STRICT;
CREATE INDEX sessions_by_revision ON sessions (revision);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent != '';
CREATE INDEX sessions_by_format ON sessions (agent, format_version);

-- One generation of one session's bytes from one file, database or API.
CREATE TABLE streams (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    session     INTEGER NOT NULL,
    path        TEXT    NOT NULL,
    generation  INTEGER NOT NULL,
    description TEXT    NOT NULL,
    sort_key    TEXT    NOT NULL,
    attachment  TEXT,
    first_seen  INTEGER NOT NULL,
    size        INTEGER NOT NULL DEFAULT 0,
    cursor      TEXT    NOT NULL DEFAULT '',
    -- Derived: how many of the bytes have been decoded, and the state after them.
    decoded     INTEGER NOT NULL DEFAULT 0,
    progress    TEXT    NOT NULL DEFAULT '{}',
    UNIQUE (path, session, generation)
) STRICT;
CREATE INDEX streams_by_session ON streams (session, sort_key);
CREATE INDEX streams_by_attachment ON streams (attachment) WHERE attachment IS NOT NULL;
CREATE INDEX streams_behind ON streams (session) WHERE decoded < size;

-- The raw bytes, each piece one zstd frame. No piece crosses a multiple of 512 KiB.
CREATE TABLE chunks (
    stream INTEGER NOT NULL,
    start  INTEGER NOT NULL,
    size   INTEGER NOT NULL,
    data   BLOB    NOT NULL,
    UNIQUE (stream, start)
) STRICT;

-- When the bytes up to an offset were first seen. Kept for records that have no time of their own.
CREATE TABLE arrivals (
    stream INTEGER NOT NULL,
    up_to  INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    PRIMARY KEY (stream, up_to)
) STRICT, WITHOUT ROWID;

-- Lineage that no log tells. It overrides what the log says.
CREATE TABLE links (
    agent    TEXT NOT NULL,
    session  TEXT NOT NULL,
    parent   TEXT NOT NULL,
    relation TEXT NOT NULL,
    PRIMARY KEY (agent, session)
) STRICT, WITHOUT ROWID;

-- How each file looked when it was last read to its end.
CREATE TABLE files (
    path       TEXT PRIMARY KEY,
    stamp      TEXT NOT NULL DEFAULT '',
    checkpoint TEXT NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;

-- The paths that the operator named.
CREATE TABLE paths (path TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE counters (
    revision INTEGER NOT NULL, -- the last that was given to a session
    id_drift INTEGER NOT NULL  -- the furthest that an event's id lies after the first for its time
) STRICT;
INSERT INTO counters VALUES (0, 0);
