package event

// Settings are what a session runs under and its command line may not tell, because they can change
// while it runs or the agent hides its flags. The values are the agent's own words. An empty field says nothing.
type Settings struct {
	// Mode is the permission mode, such as "plan".
	Mode string `json:"mode,omitempty"`
	// Approval says who is asked before a tool runs, for an agent that sets this apart from the mode.
	Approval string `json:"approval,omitempty"`
	Sandbox  string `json:"sandbox,omitempty"`
	// Tools lists the tools that the model is offered, with commas between them, or is NoTools.
	Tools    string `json:"tools,omitempty"`
	Provider string `json:"provider,omitempty"`
	Thinking string `json:"thinking,omitempty"`
}

// NoTools is the value of Settings.Tools for a model that is offered none.
const NoTools = ","

// Merge applies later settings to s.
func (s *Settings) Merge(later Settings) {
	replaceIfSet(&s.Mode, later.Mode)
	replaceIfSet(&s.Approval, later.Approval)
	replaceIfSet(&s.Sandbox, later.Sandbox)
	replaceIfSet(&s.Tools, later.Tools)
	replaceIfSet(&s.Provider, later.Provider)
	replaceIfSet(&s.Thinking, later.Thinking)
}
