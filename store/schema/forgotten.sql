-- The sessions that are not to be archived, each as a digest, so that not even its id is kept.
CREATE TABLE tombstones (digest TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- A row each time that sessions were forgotten. Until it is scrubbed, the files may hold their bytes.
CREATE TABLE erasures (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    scrubbed INTEGER NOT NULL DEFAULT 0
) STRICT;
