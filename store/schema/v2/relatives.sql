-- A session's successors, and its subagents that have no directory, are found without a look at all its subagents.
DROP INDEX sessions_by_parent;
CREATE INDEX sessions_by_parent ON sessions (parent, relation, length(cwd)) WHERE parent != '';
