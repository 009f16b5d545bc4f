-- `reins status` must find the latest sessions, and the latest that tell of a plan, without reading all.
CREATE INDEX sessions_by_update ON sessions (updated_at DESC, name, agent);
CREATE INDEX sessions_with_plan ON sessions (agent, updated_at) WHERE instr(summary, '"plan_usage":');
-- The latest sessions of a project, for the terminal UI and MCP.
CREATE INDEX sessions_by_cwd ON sessions (cwd, updated_at DESC);
