-- The rules that the operator set. What they did is in the journal.

CREATE TABLE guards (
    agent    TEXT    NOT NULL,
    session  TEXT    NOT NULL, -- with the agent, '' for the rules of every session
    settings TEXT    NOT NULL, -- a JSON object of texts
    set_at   INTEGER NOT NULL,
    PRIMARY KEY (session, agent)
) STRICT, WITHOUT ROWID;

-- The sessions that were seen alive under a rule to resume them, so that no older crash is.
CREATE TABLE resumable (
    agent   TEXT NOT NULL,
    session TEXT NOT NULL,
    PRIMARY KEY (session, agent)
) STRICT, WITHOUT ROWID;
