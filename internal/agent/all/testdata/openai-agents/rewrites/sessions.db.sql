-- Invented: each way in which the SDK deletes history.
PRAGMA journal_mode = WAL;
CREATE TABLE agent_messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, message_data TEXT NOT NULL, created_at TIMESTAMP);
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"content":"yes","role":"user"}', '2026-03-01 10:00:01');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Run the tests."}]}', '2026-03-01 10:00:02');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"type":"function_call","call_id":"call_1","name":"run_tests","arguments":"{\"path\":\"./...\"}"}', '2026-03-01 10:00:02');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"type":"function_call_output","call_id":"call_1","output":"An error occurred while running the tool. Please try again. Error: timeout"}', '2026-03-01 10:00:02');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"id":"msg_1","type":"message","role":"assistant","content":[{"type":"output_text","text":"It timed out."}]}', '2026-03-01 10:00:02');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"content":"yes","role":"user"}', '2026-03-01 10:00:03');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"id":"msg_2","type":"message","role":"assistant","content":[{"type":"output_text","text":"Trying again."}]}', '2026-03-01 10:00:04');
-- read
DELETE FROM agent_messages WHERE session_id = 'compacted';
-- read
BEGIN;
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"type":"message","role":"user","content":[{"type":"input_text","text":"yes"}]}', '2026-03-01 10:00:05');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"type":"message","role":"user","content":[{"type":"input_text","text":"yes"}]}', '2026-03-01 10:00:05');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"type":"compaction","id":"cmp_1","encrypted_content":"c2VjcmV0"}', '2026-03-01 10:00:05');
COMMIT;
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('compacted', '{"content":"yes","role":"user"}', '2026-03-01 10:00:06');
-- A compaction fails, and the same items are put back.
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('restored', '{"content":"Plan the move","role":"user"}', '2026-03-01 10:00:10');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('restored', '{"id":"msg_3","type":"message","role":"assistant","content":[{"type":"output_text","text":"First pack."}]}', '2026-03-01 10:00:11');
-- read
DELETE FROM agent_messages WHERE session_id = 'restored';
BEGIN;
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('restored', '{"content":"Plan the move","role":"user"}', '2026-03-01 10:00:12');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('restored', '{"id":"msg_3","type":"message","role":"assistant","content":[{"type":"output_text","text":"First pack."}]}', '2026-03-01 10:00:12');
COMMIT;
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('restored', '{"content":"And then?","role":"user"}', '2026-03-01 10:00:13');
-- The last reply is popped.
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('popped', '{"content":"Name a colour","role":"user"}', '2026-03-01 10:00:20');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('popped', '{"id":"msg_4","type":"message","role":"assistant","content":[{"type":"output_text","text":"Seven."}]}', '2026-03-01 10:00:21');
-- read
DELETE FROM agent_messages WHERE id = (SELECT max(id) FROM agent_messages);
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('popped', '{"id":"msg_5","type":"message","role":"assistant","content":[{"type":"output_text","text":"Blue."}]}', '2026-03-01 10:00:22');
-- The session is cleared, and starts with the same words.
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('cleared', '{"content":"Hello","role":"user"}', '2026-03-01 10:00:30');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('cleared', '{"id":"msg_6","type":"message","role":"assistant","content":[{"type":"output_text","text":"Hi."}]}', '2026-03-01 10:00:31');
-- read
DELETE FROM agent_messages WHERE session_id = 'cleared';
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('cleared', '{"content":"Hello","role":"user"}', '2026-03-01 10:00:32');
INSERT INTO agent_messages (session_id, message_data, created_at) VALUES ('cleared', '{"id":"msg_7","type":"message","role":"assistant","content":[{"type":"output_text","text":"Hi again."}]}', '2026-03-01 10:00:33');
