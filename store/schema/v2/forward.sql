-- The journal also holds copies of other machines' rows, which are only ever shown.
ALTER TABLE journal ADD COLUMN host    TEXT    NOT NULL DEFAULT ''; -- '' for this machine's own
ALTER TABLE journal ADD COLUMN host_id INTEGER NOT NULL DEFAULT 0;  -- its id there, or 0 while it is on its way
ALTER TABLE journal ADD COLUMN forward TEXT    NOT NULL DEFAULT ''; -- the id of an action that crossed machines
ALTER TABLE journal ADD COLUMN version INTEGER NOT NULL DEFAULT 0;  -- rises with each step, since a clock may not

-- A machine that is made anew under its old name counts its ids from 1 again.
CREATE UNIQUE INDEX journal_copies ON journal (host, host_id, created_at) WHERE host_id != 0;
-- This is what keeps a forwarded action from being carried out twice.
CREATE UNIQUE INDEX journal_forwarded ON journal (forward, host) WHERE forward != '';
