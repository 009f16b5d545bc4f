-- Version 1 took a record dated in the future for its session's latest activity. This has such
-- sessions derived again.
UPDATE sessions SET format_version = -1 WHERE updated_at > unixepoch() * 1000;
