-- From this version on, the column `model` of model_calls and spending holds an event.BilledModel as text.
ALTER TABLE model_calls ADD COLUMN web_searches INTEGER NOT NULL DEFAULT 0;
ALTER TABLE model_calls ADD COLUMN prompt INTEGER NOT NULL DEFAULT 0; -- in tokens, or 0 if that is unknown
ALTER TABLE spending ADD COLUMN web_searches INTEGER NOT NULL DEFAULT 0;

-- An agent's own accounts of what it has used. They are derived, like the calls.
CREATE TABLE running_totals (
    session INTEGER NOT NULL,
    start   INTEGER NOT NULL,
    tokens  INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    models  TEXT    NOT NULL, -- JSON
    PRIMARY KEY (session, start, tokens)
) STRICT, WITHOUT ROWID;
CREATE INDEX running_totals_by_start ON running_totals (start);

-- Every agent's calls now need their day and their size, so all sessions are derived again.
UPDATE sessions SET format_version = 0;
