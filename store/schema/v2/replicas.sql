-- Replication. Wherever a column `host` is empty, it means this machine.

-- The machine whose log of the session goes furthest.
ALTER TABLE sessions ADD COLUMN host TEXT NOT NULL DEFAULT '';
-- The directory in which it was restored, which takes the place of the one that its log names.
ALTER TABLE sessions ADD COLUMN moved_to TEXT NOT NULL DEFAULT '';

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

ALTER TABLE notes ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE notes ADD COLUMN name TEXT NOT NULL DEFAULT ''; -- as in shared_rows, for another machine's

-- Each journal row, note and link that a machine shares. One that was deleted stays here, so that the others learn of it.
CREATE TABLE shared_rows (
    host     TEXT    NOT NULL,
    name     TEXT    NOT NULL, -- its kind, then its id and time or, for a link, its session
    agent    TEXT    NOT NULL,
    session  TEXT    NOT NULL,
    -- It rises with each change. It follows the clock, so that it also does after a backup is put back.
    revision INTEGER NOT NULL DEFAULT (CAST(unixepoch('subsec') * 1000 AS INTEGER)),
    sent     INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (host, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX shared_rows_by_session ON shared_rows (session, agent, host);
CREATE INDEX shared_rows_unsent ON shared_rows (revision) WHERE host = '' AND NOT sent;

-- The sessions whose list on the hub is out of date.
CREATE TABLE unlisted (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    agent   TEXT NOT NULL,
    session TEXT NOT NULL,
    UNIQUE (session, agent)
) STRICT;

-- Writing to this view marks one of this machine's rows as changed.
CREATE VIEW changed_rows (name, agent, session) AS SELECT name, agent, session FROM shared_rows WHERE host = '' AND NOT sent;
CREATE TRIGGER row_changed INSTEAD OF INSERT ON changed_rows BEGIN
    INSERT INTO unlisted (agent, session) SELECT agent, session FROM shared_rows
        WHERE host = '' AND name = new.name AND session != new.session ON CONFLICT DO NOTHING;
    INSERT INTO shared_rows (host, name, agent, session) VALUES ('', new.name, new.agent, new.session)
        ON CONFLICT DO UPDATE SET session = new.session, revision = max(revision + 1, excluded.revision), sent = 0;
END;

-- A run's own rows stay here, since every machine has a run 1.
CREATE TRIGGER action_added AFTER INSERT ON journal WHEN new.host = '' AND new.agent != 'run' BEGIN
    INSERT INTO changed_rows (name, agent, session) VALUES (format('action %d %d', new.id, new.created_at), new.agent, new.session);
END;
CREATE TRIGGER action_changed AFTER UPDATE ON journal WHEN new.host = '' AND new.agent != 'run' BEGIN
    INSERT INTO changed_rows (name, agent, session) VALUES (format('action %d %d', new.id, new.created_at), new.agent, new.session);
END;
CREATE TRIGGER note_added AFTER INSERT ON notes WHEN new.host = '' BEGIN
    INSERT INTO changed_rows (name, agent, session) VALUES (format('note %d %d', new.id, new.created_at), new.agent, new.session);
END;
CREATE TRIGGER note_removed AFTER DELETE ON notes WHEN old.host = '' BEGIN
    UPDATE shared_rows SET revision = revision + 1, sent = 0 WHERE host = '' AND name = format('note %d %d', old.id, old.created_at);
END;

INSERT INTO changed_rows (name, agent, session)
SELECT format('action %d %d', id, created_at), agent, session FROM journal WHERE agent != 'run'
UNION ALL SELECT format('note %d %d', id, created_at), agent, session FROM notes
UNION ALL SELECT format('link %s %s', agent, session), agent, session FROM links;

-- What other machines are known to have sent, until it is all here.
CREATE TABLE expected (
    host     TEXT    NOT NULL,
    agent    TEXT    NOT NULL,
    session  TEXT    NOT NULL,
    stream   TEXT    NOT NULL, -- its name, or '' for the session's rows
    size     INTEGER NOT NULL, -- in bytes, or the sum of the rows' revisions
    position INTEGER NOT NULL, -- how far the hub's log had come by then
    PRIMARY KEY (session, agent, host, stream)
) STRICT, WITHOUT ROWID;

-- The sessions that a machine has forgotten, and of which it takes back all that it sent. Each is named as in tombstones.
CREATE TABLE withdrawals (
    host   TEXT    NOT NULL,
    digest TEXT    NOT NULL,
    sent   INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (host, digest)
) STRICT, WITHOUT ROWID;
CREATE INDEX withdrawals_unsent ON withdrawals (digest) WHERE host = '' AND NOT sent;

-- The names under which this archive has been in a fleet. The last is the one that it has now, or had when it left.
CREATE TABLE own_names (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    host            TEXT    NOT NULL UNIQUE,
    accepts_actions INTEGER NOT NULL,
    send_only       INTEGER NOT NULL
) STRICT;

-- The sessions that a machine sent under a name which it has since given up.
CREATE TABLE superseded (
    host     TEXT    NOT NULL, -- the old name, also for this machine
    digest   TEXT    NOT NULL,
    position INTEGER NOT NULL DEFAULT 0, -- what the hub's log has after it counts again
    own      INTEGER NOT NULL DEFAULT 0, -- it was this archive that sent it, and so must erase it there too
    sent     INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (digest, host)
) STRICT, WITHOUT ROWID;
CREATE INDEX superseded_unsent ON superseded (digest) WHERE own AND NOT sent;

-- What each other machine last said of its sending.
CREATE TABLE members (
    host            TEXT    PRIMARY KEY,
    heard_at        INTEGER NOT NULL, -- by this machine's clock
    accepts_actions INTEGER NOT NULL,
    send_only       INTEGER NOT NULL,
    unsent_bytes    INTEGER NOT NULL,
    retired         INTEGER NOT NULL  -- its machine has another name now
) STRICT, WITHOUT ROWID;

-- How far this archive has come with its hub. It has at most one row.
CREATE TABLE hub (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    archive       TEXT    NOT NULL DEFAULT (hex(randomblob(8))),
    identity      TEXT    NOT NULL DEFAULT '',
    server        TEXT    NOT NULL DEFAULT '',
    cards         INTEGER NOT NULL DEFAULT 0,
    log_position  INTEGER NOT NULL DEFAULT 0,
    list_position INTEGER NOT NULL DEFAULT 0,
    problem       TEXT    NOT NULL DEFAULT '',
    since         INTEGER NOT NULL DEFAULT 0
) STRICT;
