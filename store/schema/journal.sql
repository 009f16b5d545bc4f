-- What was done to the agents. Sessions are named as text, since one may have no log yet.

CREATE TABLE journal (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    agent      TEXT    NOT NULL,
    session    TEXT    NOT NULL,
    verb       TEXT    NOT NULL,
    origin     TEXT    NOT NULL,
    text       TEXT    NOT NULL,
    evidence   TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    after      TEXT    NOT NULL, -- the anchor of the event that it follows, or ''
    updated_at INTEGER NOT NULL,
    status     TEXT    NOT NULL,
    channel    TEXT    NOT NULL DEFAULT '',
    reason     TEXT    NOT NULL DEFAULT '',
    proof      TEXT    NOT NULL DEFAULT '', -- the anchor of the event that proved delivery, or ''
    successor  TEXT    NOT NULL DEFAULT '',
    handoff    TEXT    NOT NULL DEFAULT '',
    attach     TEXT    NOT NULL DEFAULT '',
    offer_log  INTEGER NOT NULL DEFAULT 0,
    progress   TEXT    NOT NULL
) STRICT;
CREATE INDEX journal_by_session ON journal (session);
CREATE INDEX journal_open ON journal (id) WHERE status IN ('queued', 'sent');

-- The last process that each session was seen in. A changed row gets a new id.
CREATE TABLE processes (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    agent   TEXT NOT NULL,
    session TEXT NOT NULL,
    facts   TEXT NOT NULL, -- its identity, pane and flags, with secrets masked; never its environment
    UNIQUE (session, agent)
) STRICT;
