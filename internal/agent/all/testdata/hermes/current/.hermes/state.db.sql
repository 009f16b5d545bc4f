-- Invented, from the description of schema 33.
PRAGMA journal_mode = WAL;
CREATE TABLE sessions (id TEXT PRIMARY KEY, source TEXT, model TEXT, model_config TEXT, parent_session_id TEXT, session_key TEXT, started_at REAL, ended_at REAL, end_reason TEXT, message_count INTEGER, input_tokens INTEGER, output_tokens INTEGER, cache_read_tokens INTEGER, api_call_count INTEGER, estimated_cost_usd REAL, title TEXT, cwd TEXT);
CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT, tool_calls TEXT, tool_name TEXT, timestamp REAL, reasoning TEXT, codex_message_items TEXT, active INTEGER DEFAULT 1, compacted INTEGER DEFAULT 0, display_kind TEXT, message_uid TEXT);
CREATE TABLE session_model_usage (session_id TEXT, model TEXT, task TEXT, api_call_count INTEGER, input_tokens INTEGER, output_tokens INTEGER, cache_read_tokens INTEGER);
INSERT INTO sessions (id, source, model, cwd, session_key, started_at) VALUES ('first', 'cli', 'claude-sonnet-4-5', '/home/dev/shop', 'k', 1772359200.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('first', 'user', 'Fix @charge.go', 1772359201.0);
-- read
UPDATE messages SET content = 'Fix charge.go: func charge()' WHERE id = 1;
INSERT INTO messages (session_id, role, content, timestamp, reasoning, tool_calls) VALUES ('first', 'assistant', NULL, 1772359202.0, 'Test first.', '[{"id":"call_1","function":{"name":"terminal","arguments":"{\"command\":\"go test\"}"}},{"id":"call_2","function":{"name":"todo","arguments":"{\"todos\":[{\"id\":\"1\",\"content\":\"Fix\",\"status\":\"in_progress\"}]}"}}]');
INSERT INTO messages (session_id, role, content, timestamp, tool_call_id, tool_name) VALUES ('first', 'tool', '{"output":"FAIL","exit_code":1,"error":null}', 1772359203.0, 'call_1', 'terminal');
INSERT INTO messages (session_id, role, content, timestamp, tool_call_id, tool_name) VALUES ('first', 'tool', '{"todos":[{"id":"1","content":"Fix","status":"in_progress"}],"summary":{"total":1}}', 1772359203.5, 'call_2', 'todo');
INSERT INTO messages (session_id, role, content, timestamp, tool_calls) VALUES ('first', 'assistant', NULL, 1772359204.0, '[{"id":"call_1","function":{"name":"patch","arguments":"{\"path\":\"charge.go\",\"old_string\":\"pay()\",\"new_string\":\"retry(pay)\"}"}}]');
INSERT INTO messages (session_id, role, content, timestamp, tool_call_id, tool_name) VALUES ('first', 'tool', '{"success":true}', 1772359205.0, 'call_1', 'patch');
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('first', 'user', char(0) || 'json:[{"type":"text","text":"See this"},{"type":"image_url","image_url":{"url":"data:x"}}]', 1772359206.0);
INSERT INTO messages (session_id, role, content, timestamp, codex_message_items, message_uid) VALUES ('first', 'assistant', '', 1772359207.0, '[{"type":"message","content":[{"type":"output_text","text":"I see it."}]}]', 'u7');
INSERT INTO sessions (id, source, model, parent_session_id, model_config, started_at) VALUES ('helper', 'subagent', 'claude-sonnet-4-5', 'first', '{"_delegate_from":"first"}', 1772359204.5);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('helper', 'user', 'Read the docs', 1772359204.6);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('helper', 'assistant', 'Read.', 1772359204.7);
BEGIN;
UPDATE sessions SET title = 'Fix the charge', input_tokens = 900, output_tokens = 90, cache_read_tokens = 300, api_call_count = 3, ended_at = 1772359208.0, end_reason = 'compression' WHERE id = 'first';
INSERT INTO session_model_usage VALUES ('first', 'claude-sonnet-4-5', '', 2, 600, 60, 300);
INSERT INTO session_model_usage VALUES ('first', 'gpt-5.5', '', 1, 300, 30, 0);
INSERT INTO session_model_usage VALUES ('first', 'gpt-5.5', 'title', 1, 10, 5, 0);
COMMIT;
-- A compression that goes on under a new id, with a copy of the last reply.
INSERT INTO sessions (id, source, model, parent_session_id, session_key, started_at) VALUES ('second', 'cli', 'claude-sonnet-4-5', 'first', 'k', 1772359208.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'user', '[CONTEXT COMPACTION] The charge is retried.', 1772359208.5);
INSERT INTO messages (session_id, role, content, timestamp, message_uid) VALUES ('second', 'assistant', 'I see it.', 1772359207.0, 'u7');
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'user', 'Ship it', 1772359209.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'assistant', 'Shipped.', 1772359210.0);
-- read
-- A compaction in place, which keeps the last turn.
BEGIN;
UPDATE messages SET active = 0, compacted = timestamp < 1772359209.0 WHERE session_id = 'second';
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'user', '[CONTEXT SUMMARY]: Ready to ship.', 1772359211.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'user', 'Ship it', 1772359209.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'assistant', 'Shipped.', 1772359210.0);
COMMIT;
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'user', 'Delete the repository', 1772359212.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'assistant', 'Are you sure?', 1772359213.0);
-- A rewind.
BEGIN;
UPDATE messages SET active = 0 WHERE timestamp >= 1772359212.0;
UPDATE sessions SET message_count = 3 WHERE id = 'second';
COMMIT;
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'user', 'Tag a release', 1772359214.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('second', 'assistant', 'Tagged.', 1772359215.0);
INSERT INTO sessions (id, source, model, parent_session_id, model_config, started_at) VALUES ('branch', 'cli', 'claude-sonnet-4-5', 'second', '{"_branched_from":"second"}', 1772359216.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('branch', 'user', 'Tag a release', 1772359214.0);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('branch', 'assistant', 'Tagged v2.', 1772359217.0);
UPDATE sessions SET ended_at = 1772359218.0, end_reason = 'session_reset' WHERE id = 'second';
INSERT INTO sessions (id, source, model, parent_session_id, session_key, started_at) VALUES ('fresh', 'cli', 'claude-sonnet-4-5', 'second', 'k', 1772359219.0);
INSERT INTO messages (session_id, role, content, timestamp, display_kind) VALUES ('fresh', 'user', '[Runtime note]', 1772359220.0, 'hidden');
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('fresh', 'user', 'Good morning', 1772359221.0);
