-- Everything here is remade from the chunks by `reins index --rebuild`.

CREATE TABLE events (
    id         INTEGER PRIMARY KEY, -- a free one at or soon after time / 16, so that matches come out newest first
    time       INTEGER NOT NULL,
    session    INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    key        INTEGER NOT NULL,
    kind       INTEGER NOT NULL,
    flags      INTEGER NOT NULL,
    stream     INTEGER NOT NULL,
    start      INTEGER NOT NULL,
    size       INTEGER NOT NULL,
    part       INTEGER NOT NULL,
    digest     INTEGER NOT NULL,
    pair       INTEGER NOT NULL, -- the seq of a call's result, or of a result's call
    tool       TEXT    NOT NULL,
    class      TEXT    NOT NULL,
    tag        TEXT    NOT NULL,
    summary    TEXT    NOT NULL,
    extra      TEXT,
    attachment TEXT
) STRICT;
CREATE INDEX events_by_seq ON events (session, seq, kind, flags);
CREATE INDEX events_by_key ON events (key);
CREATE INDEX events_by_attachment ON events (attachment) WHERE attachment IS NOT NULL;

-- Package query has already divided and folded the words, so the cheapest tokenizer will do.
-- Positions would more than double its size, so a phrase is found by its words and then checked.
CREATE VIRTUAL TABLE words USING fts5 (
    text, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '+#'"
);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
INSERT INTO words (words, rank) VALUES ('automerge', 8);
INSERT INTO words (words, rank) VALUES ('crisismerge', 32);

CREATE TABLE model_calls (
    session          INTEGER NOT NULL,
    key              INTEGER NOT NULL,
    flags            INTEGER NOT NULL,
    time             INTEGER NOT NULL,
    model            TEXT    NOT NULL,
    calls            INTEGER NOT NULL,
    input            INTEGER NOT NULL,
    output           INTEGER NOT NULL,
    cache_read       INTEGER NOT NULL,
    cache_write      INTEGER NOT NULL,
    cache_write_hour INTEGER NOT NULL,
    logged_nano_usd  INTEGER NOT NULL,
    PRIMARY KEY (session, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX model_calls_by_key ON model_calls (key);

-- The sums of the model calls that a session owns, by quarter of an hour.
CREATE TABLE spending (
    session          INTEGER NOT NULL,
    time             INTEGER NOT NULL, -- when the quarter starts
    model            TEXT    NOT NULL,
    calls            INTEGER NOT NULL,
    input            INTEGER NOT NULL,
    output           INTEGER NOT NULL,
    cache_read       INTEGER NOT NULL,
    cache_write      INTEGER NOT NULL,
    cache_write_hour INTEGER NOT NULL,
    logged_nano_usd  INTEGER NOT NULL,
    PRIMARY KEY (session, time, model)
) STRICT, WITHOUT ROWID;

-- Pairs of sessions that hold the same history, with the one that has the better claim first.
CREATE TABLE overlaps (
    first  INTEGER NOT NULL,
    second INTEGER NOT NULL,
    PRIMARY KEY (first, second)
) STRICT, WITHOUT ROWID;
CREATE INDEX overlaps_by_second ON overlaps (second);

-- How often a record with no key of its own has occurred in a stream.
CREATE TABLE repeats (
    stream INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    count  INTEGER NOT NULL,
    PRIMARY KEY (stream, digest)
) STRICT, WITHOUT ROWID;

CREATE TABLE problems (
    stream INTEGER NOT NULL,
    kind   TEXT    NOT NULL,
    detail TEXT    NOT NULL,
    count  INTEGER NOT NULL,
    line   INTEGER NOT NULL, -- of the first one
    start  INTEGER NOT NULL,
    PRIMARY KEY (stream, kind, detail)
) STRICT, WITHOUT ROWID;
