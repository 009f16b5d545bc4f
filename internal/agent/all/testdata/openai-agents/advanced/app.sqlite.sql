-- Invented: AdvancedSQLiteSession with a table name of its own, and rarer items.
CREATE TABLE "chat log" (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, message_data TEXT NOT NULL, created_at TIMESTAMP);
CREATE TABLE turn_usage (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, branch_id TEXT, user_turn_number INTEGER, requests INTEGER, input_tokens INTEGER, output_tokens INTEGER, input_tokens_details JSON, created_at TIMESTAMP);
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('tools', '{"content":"Fix the typo","role":"user"}', '2026-03-01 10:00:01');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('tools', '{"type":"web_search_call","id":"ws_1","status":"completed","action":{"type":"search","query":"recieve spelling"}}', '2026-03-01 10:00:02');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('tools', '{"type":"shell_call","call_id":"c1","action":{"commands":["grep -r recieve"]}}', '2026-03-01 10:00:02');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('tools', '{"type":"shell_call_output","call_id":"c1","output":[{"stdout":"","stderr":"denied","outcome":{"type":"exit","exit_code":2}}]}', '2026-03-01 10:00:02');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('tools', '{"type":"apply_patch_call","call_id":"c2","operation":{"type":"update_file","path":"a.md","diff":"-recieve\n+receive"}}', '2026-03-01 10:00:02');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('tools', '{"type":"apply_patch_call_output","call_id":"c2","status":"completed","output":"Done"}', '2026-03-01 10:00:02');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('tools', '{"id":"msg_1","type":"message","role":"assistant","content":[{"type":"output_text","text":"Fixed."}]}', '2026-03-01 10:00:02');
INSERT INTO turn_usage VALUES (1, 'tools', 'main', 1, 3, 900, 60, '{"cached_tokens":400}', '2026-03-01 10:00:02');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('odd', '{"__enc__":1,"v":1,"kid":"k","payload":"gAAAA"}', '2026-03-01 10:00:03');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('odd', '{"cut', '2026-03-01 10:00:04');
INSERT INTO "chat log" (session_id, message_data, created_at) VALUES ('odd', '{"type":"dream","about":"sheep"}', '2026-03-01 10:00:05');
