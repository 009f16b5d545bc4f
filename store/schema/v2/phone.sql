-- What is to be told to the phone, and for a few days what has been. An occasion is told once.
CREATE TABLE phone_messages (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent    TEXT    NOT NULL,
    session  TEXT    NOT NULL,
    occasion TEXT    NOT NULL,
    time     INTEGER NOT NULL,
    content  TEXT    NOT NULL,
    sent     INTEGER NOT NULL DEFAULT 0,
    -- ntfy's id of the one reply that was taken.
    used_by  TEXT    NOT NULL DEFAULT '',
    UNIQUE (session, agent, occasion)
) STRICT;
CREATE INDEX phone_messages_unsent ON phone_messages (id) WHERE NOT sent;

-- The digests of the codes that a reply may begin with. Each attempt to send a message has a code of its
-- own, and one that seemed to fail may have arrived.
CREATE TABLE phone_codes (
    digest  BLOB PRIMARY KEY,
    message INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
