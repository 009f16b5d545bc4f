-- Invented, with the columns of agent schema 23 that are read.
PRAGMA journal_mode = WAL;
CREATE TABLE session_nodes (session_key TEXT PRIMARY KEY, current_session_id TEXT, entry_json TEXT, updated_at INTEGER, label TEXT, fork_source_session_id TEXT);
CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, previous_session_id TEXT, reason TEXT, created_at INTEGER, updated_at INTEGER, status TEXT, spawned_by TEXT);
CREATE TABLE transcript_events (session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB, PRIMARY KEY (session_id, seq));
CREATE TABLE transcript_rewrite_watermarks (session_id TEXT PRIMARY KEY, generation TEXT);
CREATE TABLE session_transcript_archives (session_id TEXT, encoding TEXT, archive_blob BLOB, archive_name TEXT);
INSERT INTO session_nodes VALUES ('agent:main:main', 'monday', '{"contextTokens":200000}', 1772359200000, 'Main chat', NULL);
INSERT INTO session_windows (session_id, session_key, created_at, updated_at, reason) VALUES ('monday', 'agent:main:main', 1772359200000, 1772359200000, 'initial');
INSERT INTO transcript_rewrite_watermarks VALUES ('monday', 'g1');
INSERT INTO transcript_events VALUES ('monday', 0, '{"type":"session","version":4,"id":"monday","timestamp":"2026-03-01T10:00:00.000Z","cwd":"/home/dev/shop"}', 1772359200000, NULL);
INSERT INTO transcript_events VALUES ('monday', 1, '{"type":"message","id":"e1","parentId":null,"timestamp":"2026-03-01T10:00:01.000Z","message":{"role":"user","content":"Check the disk"}}', 1772359200001, NULL);
INSERT INTO transcript_events VALUES ('monday', 2, '{"type":"message","id":"e2","parentId":"e1","timestamp":"2026-03-01T10:00:02.000Z","message":{"role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"toolCall","id":"c1","name":"exec","arguments":{"command":"df"}}],"stopReason":"toolUse","usage":{"input":102,"output":10,"cacheRead":50,"cacheWrite":0,"cost":{"total":0.001}}}}', 1772359200002, NULL);
-- A tool result, packed with zstd.
INSERT INTO transcript_events VALUES ('monday', 3, NULL, 1772359200003, x'28b52ffd0458750500928c251f60499c030519542eabfc8239227fd28f6691952114eb7a52c20c180500702ecf83f07813cfe288625aa108a3b779f33d40eff25d14317a12fa891e7635b7836eb9d43e317a4b954033654ca02d23236f6ef41585485503c95407e44d857682545da39fcaec20b2c1dd011c87777846817186e30c01e992d18ca2b65d596be434b0cb99628c7cdce86419f909aab52b469f59583b0107006a88219aa60c44dbc26530adc9c15a38ed2403af1d2273');
INSERT INTO transcript_events VALUES ('monday', 4, '{"type":"message","id":"e4","parentId":"e3","timestamp":"2026-03-01T10:00:04.000Z","message":{"role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"It is full."}],"stopReason":"stop","usage":{"input":104,"output":10,"cacheRead":50,"cacheWrite":0,"cost":{"total":0.001}}}}', 1772359200004, NULL);
INSERT INTO transcript_events VALUES ('monday', 5, '{"type":"message","id":"e5","parentId":"e4","timestamp":"2026-03-01T10:00:05.000Z","message":{"role":"user","content":"My password is hunter2"}}', 1772359200005, NULL);
INSERT INTO transcript_events VALUES ('monday', 6, '{"type":"message","id":"e6","parentId":"e5","timestamp":"2026-03-01T10:00:06.000Z","message":{"role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"Noted."}],"stopReason":"stop","usage":{"input":106,"output":10,"cacheRead":50,"cacheWrite":0,"cost":{"total":0.001}}}}', 1772359200006, NULL);
-- read
-- One row is edited, and the suffix after it is written again.
BEGIN;
UPDATE transcript_events SET event_json = '{"type":"message","id":"e5","parentId":"e4","timestamp":"2026-03-01T10:00:05.000Z","message":{"role":"user","content":"My password is ***"}}' WHERE seq = 5;
DELETE FROM transcript_events WHERE seq = 6;
INSERT INTO transcript_events VALUES ('monday', 6, '{"type":"message","id":"e7","parentId":"e5","timestamp":"2026-03-01T10:00:07.000Z","message":{"role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"Do not tell me that."}],"stopReason":"stop","usage":{"input":107,"output":10,"cacheRead":50,"cacheWrite":0,"cost":{"total":0.001}}}}', 1772359200006, NULL);
UPDATE transcript_rewrite_watermarks SET generation = 'g2';
COMMIT;
INSERT INTO transcript_events VALUES ('monday', 7, '{"type":"compaction","id":"e8","parentId":"e7","timestamp":"2026-03-01T10:00:08.000Z","summary":"The disk is full.","firstKeptEntryId":"e5","tokensBefore":167,"tokensAfter":40}', 1772359200007, NULL);
INSERT INTO session_windows (session_id, session_key, created_at, updated_at, spawned_by) VALUES ('helper', 'agent:main:subagent:1', 1772359210000, 1772359210000, 'agent:main:main');
INSERT INTO transcript_events VALUES ('helper', 0, '{"type":"session","version":4,"id":"helper","timestamp":"2026-03-01T10:00:10.000Z","cwd":"/home/dev/shop"}', 1772359200000, NULL);
INSERT INTO transcript_events VALUES ('helper', 1, '{"type":"message","id":"e11","parentId":null,"timestamp":"2026-03-01T10:00:11.000Z","message":{"role":"user","content":"Find large files"}}', 1772359200001, NULL);
UPDATE session_windows SET status = 'killed' WHERE session_id = 'helper';
INSERT INTO session_nodes VALUES ('agent:main:fork', 'fork', '{}', 1772359200000, NULL, 'monday');
INSERT INTO session_windows (session_id, session_key, created_at, updated_at, reason) VALUES ('fork', 'agent:main:fork', 1772359220000, 1772359220000, 'fork');
INSERT INTO transcript_events VALUES ('fork', 0, '{"type":"session","version":4,"id":"fork","timestamp":"2026-03-01T10:00:20.000Z","cwd":"/home/dev/shop","parentSession":"monday"}', 1772359200000, NULL);
INSERT INTO transcript_events VALUES ('fork', 1, '{"type":"message","id":"e1","parentId":null,"timestamp":"2026-03-01T10:00:01.000Z","message":{"role":"user","content":"Check the disk"}}', 1772359200001, NULL);
INSERT INTO transcript_events VALUES ('fork', 2, '{"type":"message","id":"e21","parentId":"e1","timestamp":"2026-03-01T10:00:21.000Z","message":{"role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"Which one?"}],"stopReason":"stop","usage":{"input":121,"output":10,"cacheRead":50,"cacheWrite":0,"cost":{"total":0.001}}}}', 1772359200002, NULL);
-- read
BEGIN;
INSERT INTO session_windows (session_id, session_key, created_at, updated_at, previous_session_id, reason) VALUES ('tuesday', 'agent:main:main', 1772359230000, 1772359230000, 'monday', 'rollover');
UPDATE session_nodes SET current_session_id = 'tuesday' WHERE session_key = 'agent:main:main';
COMMIT;
INSERT INTO transcript_events VALUES ('tuesday', 0, '{"type":"session","version":4,"id":"tuesday","timestamp":"2026-03-01T10:00:30.000Z","cwd":"/home/dev/shop"}', 1772359200000, NULL);
INSERT INTO transcript_events VALUES ('tuesday', 1, '{"type":"message","id":"e31","parentId":null,"timestamp":"2026-03-01T10:00:31.000Z","message":{"role":"user","content":"Good morning"}}', 1772359200001, NULL);
INSERT INTO transcript_events VALUES ('tuesday', 2, '{"type":"reset","id":"e32","parentId":"e31","timestamp":"2026-03-01T10:00:32.000Z","reason":"new"}', 1772359200002, NULL);
INSERT INTO transcript_events VALUES ('tuesday', 3, NULL, 1772359200000, x'0001');
INSERT INTO session_transcript_archives VALUES ('gone', 'zstd', x'28b52ffd045835090096543c21404d9c03f8acd1b2bd853a4df5841792dc8bbce85dc46aec4f805d319aa306c6803300320033004eb308c6c9094aa9855a52a954c941a210008508284a71fa71d6c63b6d9dfca70e4eb3e6b4243c84939fb6181f9dfe33b16e046738d8f7ee034eeffb3e659c0c1f21a7ef14ba918973d04b33827d87eb7172b2dc775831de51447eb4890c8833c61d6d18014e0b9117876f0ee7da1a389357e2ab10802cc8fe3d8dc819b41ce3b43b53c7c9fbd6c616e35294c8ec0faaee88af1d1e87da108a288aa244a9854abbb5ba6ea4376afadb2042409aad17bc6116e3a41652276549d20b3dafb9919093d34fe37ac1a31b031300201832490533968c5e1666732a5c1d2b6e79867bb06f632256c605382e6a8cc113480071bd8119188e1d36e8d1b688012c5c8e72', 'gone.jsonl.deleted.zst');
DELETE FROM transcript_events WHERE session_id = 'monday';
