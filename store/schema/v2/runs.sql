-- A pause, resume or stop of a run as a whole is an action in the journal, under the agent 'run'.
-- One that a driver had yet to heed waits there for six hours, as a new one would.
INSERT INTO journal (agent, session, verb, origin, text, evidence, created_at, updated_at, after, status, channel, progress)
SELECT 'run', 'run-' || w.run, w.text, 'operator', '', '', unixepoch() * 1000, unixepoch() * 1000, '', 'queued', 'run',
       json_object('request', json_object(), 'expires', strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '+6 hours'))
FROM run_wishes w JOIN runs r ON r.id = w.run
WHERE w.kind = 'request' AND r.facts ->> 'state' IN ('running', 'paused', 'waiting')
ORDER BY w.id;
DELETE FROM run_wishes WHERE kind = 'request';

-- What is left holds for the rest of a run: pinned steers and accepted flags.
ALTER TABLE run_wishes RENAME TO run_amendments;
