-- The second column is 0 in the owner's row, so that it is found without a look at each copy.
DROP INDEX events_by_key;
CREATE INDEX events_by_key ON events (key, (flags & 1) * session);
DROP INDEX model_calls_by_key;
CREATE INDEX model_calls_by_key ON model_calls (key, (flags & 1) * session);
