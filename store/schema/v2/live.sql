-- What other machines last said of their processes. It is kept here so that every reins can read it without a connection.

CREATE TABLE live_machines (
    host            TEXT    PRIMARY KEY,
    heard_at        INTEGER NOT NULL, -- by this machine's clock
    gone            INTEGER NOT NULL, -- the hub no longer has its state
    accepts_actions INTEGER NOT NULL,
    sees            TEXT    NOT NULL, -- the agents whose processes it can look for, as JSON
    digest          TEXT    NOT NULL  -- of all that it said
) STRICT;

CREATE TABLE live_sessions (
    host    TEXT NOT NULL,
    agent   TEXT NOT NULL,
    session TEXT NOT NULL,
    state   TEXT NOT NULL, -- JSON that package observe defines
    PRIMARY KEY (host, agent, session)
) STRICT;
