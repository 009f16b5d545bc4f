package managed

import "reins/internal/event"

// readWorkflow reads the events of a workflow run, which is work that the agent leaves to go on in the background.
func (e *entry) readWorkflow() (known bool) {
	switch e.kind {
	case "workflow_run.created":
		text := "Started the workflow " + e.text("name") + "\n" + e.text("description")
		for _, phase := range e.line.Get("phases.#.name").Array() {
			text += "\n- " + phase.Str
		}
		e.AddText(event.KindSystem, event.TagNotification, text)
	case "workflow_run.error":
		e.AddText(event.KindError, "", "A workflow failed: "+e.text("error.message"))
	case "workflow_run.status_ended":
		if result := e.text("result.type"); result != "error" { // which has an event of its own
			e.AddText(event.KindSystem, event.TagNotification, "A workflow has "+result)
		}
	case "workflow_run.status_running", "workflow_run.status_idle", "workflow_run.phase_started", "workflow_run.phase_ended":
	default:
		return false
	}
	return true
}
