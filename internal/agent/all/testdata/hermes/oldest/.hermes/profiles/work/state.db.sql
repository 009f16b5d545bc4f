-- Invented: only the columns that every version has.
CREATE TABLE sessions (id TEXT PRIMARY KEY, source TEXT, model TEXT, parent_session_id TEXT, started_at REAL, ended_at REAL, end_reason TEXT, input_tokens INTEGER, output_tokens INTEGER);
CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT, tool_calls TEXT, tool_name TEXT, timestamp REAL);
INSERT INTO sessions (id, source, model, started_at) VALUES ('retried', 'cli', 'claude-sonnet-4-5', 1772359200.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('retried', 'user', 'Name a colour', 1772359201.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('retried', 'assistant', 'Seven.', 1772359202.0);
UPDATE sessions SET input_tokens = 10, output_tokens = 1;
-- read
-- A retry deletes every row, and writes back those that stay.
BEGIN;
DELETE FROM messages;
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('retried', 'user', 'Name a colour', 1772359201.0);
COMMIT;
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('retried', 'assistant', 'Blue.', 1772359203.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('retried', 'oracle', 'Hmm.', 1772359204.0);
UPDATE sessions SET model = 'gpt-5.5', input_tokens = 25, output_tokens = 2;
-- read
DELETE FROM messages;
DELETE FROM sessions;
