package muse

import (
	"strings"

	"reins/internal/agent/decode"
	"reins/internal/agent/live"
)

// isBookkeeping knows the records that Muse Code writes for itself, or that repeat what another tells.
// They are most of a log. They stay in the archive, and make no event.
func isBookkeeping(kind string) bool {
	const kinds = `run/model_response_created run/model_request_configured run/provider_request_options_configured
		run/model_input_trace_recorded run/goal_usage_attribution run/resource_usage_sampled run/user_prompt_display
		run/context_compaction_candidate run/context_projection_checkpoint run/tool_results_cleared run/tool_result_model_visible_content
		run/memory_reminder_child_session_linked approval/stage_requirement_resolved runtime.session/agent_tree_initialized
		runtime.retained_fact runtime.user_intent.materialized runtime.mcp_tool_identity_catalog runtime.model_reconfigure.completed
		session.started session.login.completed session.description.generated command.invoked`
	return live.Among(kinds, kind) || strings.HasSuffix(kind, "_delta") || strings.HasSuffix(kind, ".observed") ||
		decode.HasAnyPrefix(kind, "task/", "run/task_", "run/context_block_", "run/reminder_", "run/skill_", "run/inbox_", "run/hook_run_",
			"run/workflow_", "approval/automated_review_", "approval_wait.effect.", "tool_batch.effect.", "reminder.cleanup_effect.",
			"runtime.session.", "runtime.command_intake.", "runtime.session_start.", "subagent.control.", "async.owner.",
			"session.payment_gate.", "session.subscription_entrypoint.")
}
