-- The occasions for which some process has run the notification command.
CREATE TABLE notified (
    agent    TEXT    NOT NULL,
    session  TEXT    NOT NULL,
    occasion TEXT    NOT NULL,
    time     INTEGER NOT NULL,
    PRIMARY KEY (session, agent, occasion)
) STRICT, WITHOUT ROWID;
