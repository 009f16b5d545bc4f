-- The index of `reins find`: titles, prompts, replies, changed files and commit messages, as stems
-- with their positions. It is derived. A row's id is a store.Mention.
CREATE VIRTUAL TABLE prose USING fts5 (
    stems, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#'"
);
CREATE VIRTUAL TABLE prose_stems USING fts5vocab (prose, 'row');

-- Sessions enter it as they are derived again.
UPDATE sessions SET format_version = 0;
