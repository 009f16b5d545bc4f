-- What is to be told to the phone, and for a few days what has been. An occasion is told once.
CREATE TABLE phone_messages (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent    TEXT    NOT NULL,
    session  TEXT    NOT NULL,
    occasion TEXT    NOT NULL,
    time     INTEGER NOT NULL,
    content  TEXT    NOT NULL,
    sent     INTEGER NOT NULL DEFAULT 0,
    -- The digest of the code that a reply must begin with, and ntfy's id of the reply that used it.
    digest   BLOB UNIQUE,
    used_by  TEXT    NOT NULL DEFAULT '',
    UNIQUE (session, agent, occasion)
) STRICT;
CREATE INDEX phone_messages_unsent ON phone_messages (id) WHERE NOT sent;
