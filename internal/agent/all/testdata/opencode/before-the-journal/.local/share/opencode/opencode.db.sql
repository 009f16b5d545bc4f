-- Invented: a session from before the journal, which a later version carries on.
PRAGMA journal_mode = WAL;
CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, time_created integer, time_updated integer);
CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, time_created integer, time_updated integer, data text);
INSERT INTO session VALUES ('ses_old', NULL, '/home/dev/shop', 'Retry the charge', 1772359200000, 1772359200000);
INSERT INTO message VALUES ('msg_1', 'ses_old', 1772359201000, 1772359201000, '{"role":"user","time":{"created":1772359201000}}');
INSERT INTO part VALUES ('prt_1', 'msg_1', 'ses_old', 1772359201000, 1772359201000, '{"type":"text","text":"Retry the charge"}');
INSERT INTO message VALUES ('msg_2', 'ses_old', 1772359202000, 1772359202000, '{"role":"assistant","parentID":"msg_1","modelID":"mock-1","time":{"created":1772359202000}}');
INSERT INTO part VALUES ('prt_2', 'msg_2', 'ses_old', 1772359202100, 1772359202100, '{"type":"tool","tool":"edit","callID":"c","state":{"input":{"filePath":"charge.go","oldString":"pay()","newString":"retry(pay)"},"time":{"start":1772359202100},"status":"running"}}');
-- read
UPDATE part SET time_updated = 1772359202200, data = json_set(data, '$.state.status', 'completed', '$.state.output', 'Edited') WHERE id = 'prt_2';
INSERT INTO part VALUES ('prt_3', 'msg_2', 'ses_old', 1772359202300, 1772359202300, '{"type":"tool","tool":"todowrite","callID":"c","state":{"input":{"todos":[{"content":"Retry","status":"completed"},{"content":"Test","status":"in_progress"}]},"time":{"start":1772359202300},"status":"completed","output":"ok"}}');
UPDATE message SET time_updated = 1772359202900, data = '{"role":"assistant","parentID":"msg_1","modelID":"mock-1","time":{"created":1772359202000,"completed":1772359202900},"finish":"stop","tokens":{"input":50,"output":10,"reasoning":5,"cache":{"read":100,"write":20}},"cost":0.01}' WHERE id = 'msg_2';
UPDATE session SET time_updated = 1772359202900;
CREATE TABLE event (id text PRIMARY KEY, aggregate_id text, seq integer, type text, data text, UNIQUE (aggregate_id, seq));
INSERT INTO event VALUES ('evt_0', 'ses_old', 0, 'message.updated.1', '{"info":{"id":"msg_3","role":"user","time":{"created":1772359203000}}}');
INSERT INTO event VALUES ('evt_1', 'ses_old', 1, 'message.part.updated.1', '{"part":{"id":"prt_4","messageID":"msg_3","type":"text","text":"Now test it"}}');
INSERT INTO event VALUES ('evt_2', 'ses_old', 2, 'message.part.updated.1', '{"part":{"id":"prt_5","messageID":"msg_3","type":"hologram","colour":"blue"}}');
INSERT INTO event VALUES ('evt_3', 'ses_old', 3, 'session.next.tool.called.1', '{"timestamp":1772359203500,"assistantMessageID":"m","callID":"c","tool":"bash","input":{"command":"go test"}}');
INSERT INTO event VALUES ('evt_4', 'ses_old', 4, 'session.next.tool.success.1', '{"timestamp":1772359203600,"assistantMessageID":"m","callID":"c","structured":{"exit":1},"content":[{"type":"text","text":"FAIL"}]}');
INSERT INTO event VALUES ('evt_5', 'ses_old', 5, 'message.updated.1', '{"info":{"role":"assistant","parentID":"msg_3","modelID":"mock-1","time":{"created":1772359204000,"completed":1772359204900},"error":{"name":"APIError","data":{"message":"Slow down","statusCode":429}},"id":"msg_4"}}');
-- read
DELETE FROM event;
DELETE FROM part;
DELETE FROM message;
DELETE FROM session;
