-- Runs. The JSON columns are defined by package loop.

CREATE TABLE runs (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    tree  TEXT NOT NULL, -- the root of its working tree
    facts TEXT NOT NULL  -- its task, done-condition, limits and state
) STRICT;

-- One row for each agent process that a run started.
CREATE TABLE run_steps (
    run     INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    agent   TEXT    NOT NULL,
    session TEXT    NOT NULL, -- '' until it is known
    facts   TEXT    NOT NULL,
    PRIMARY KEY (run, number)
) STRICT;
CREATE INDEX run_steps_by_session ON run_steps (session);

-- What the ratchet holds a run to, a row a file.
CREATE TABLE run_baselines (
    run   INTEGER NOT NULL,
    name  TEXT    NOT NULL,
    facts TEXT    NOT NULL,
    PRIMARY KEY (run, name)
) STRICT;

-- What the operator told a run. Any process writes here; only the one that drives it writes the rest.
CREATE TABLE run_wishes (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    run  INTEGER NOT NULL,
    kind TEXT    NOT NULL,
    text TEXT    NOT NULL
) STRICT;
