-- Proof may come late, so every command looks at the recent actions that have none.
CREATE INDEX journal_unconfirmed ON journal (updated_at) WHERE status = 'unconfirmed';
