package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/app"
	"reins/internal/config"
	"reins/internal/event"
	"reins/internal/human"
	"reins/store"
	"reins/tail"
)

// checkup is what `reins doctor` found. Its JSON is one line.
type checkup struct {
	Verdict  verdict        `json:"verdict"`
	Archive  string         `json:"archive"`
	Bytes    int64          `json:"archive_bytes"`
	Schema   int            `json:"schema"`
	Config   string         `json:"config"`
	Agents   []agentCheckup `json:"agents"`
	Paths    []place        `json:"paths"`
	Excluded []place        `json:"excluded"`
	Problems []problem      `json:"problems"`
	Phone    *phoneCheckup  `json:"phone"`
	Fleet    *fleetCheckup  `json:"fleet"`
}

type phoneCheckup struct {
	Server   string   `json:"server"`
	Replies  bool     `json:"replies"`
	Problems []string `json:"problems"`
}

func (p phoneCheckup) text() string {
	switch {
	case len(p.Problems) > 0:
		return p.Server + ": " + strings.Join(p.Problems, "; ")
	case p.Replies:
		return p.Server + " takes notifications and replies"
	}
	return p.Server + " takes notifications; replies are off"
}

type agentCheckup struct {
	Agent    event.Agent        `json:"agent"`
	Looked   []place            `json:"looked_in"`
	Sessions int                `json:"sessions"`
	Files    int                `json:"files"`
	Bytes    int64              `json:"bytes"`
	Channels []agent.Capability `json:"channels"`
	// Program is on the PATH, and says that it has Version. Checked is the version that reins was tested with.
	Program string `json:"program,omitempty"`
	Version string `json:"version,omitempty"`
	Checked string `json:"checked_version,omitempty"`
}

type place struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
}

// problemUnreadable is the one kind of problem whose bytes are not in the archive.
const problemUnreadable store.ProblemKind = "unreadable"

type problem struct {
	Kind    store.ProblemKind `json:"kind"`
	Path    string            `json:"path"`
	Line    int64             `json:"line,omitempty"`
	Offset  int64             `json:"offset,omitempty"`
	Count   int               `json:"count"`
	Detail  string            `json:"detail"`
	Session string            `json:"session,omitempty"`
}

func (c *cli) doctorCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "doctor [SESSION]",
		GroupID: groupSetUp,
		Short:   "Say what works, what to set up next, and where reins looked",
		Long: `It begins with a verdict, and then lists each agent's logs and channels, and what could not be read.
With a session, it says why reins shows that state, and which actions are possible through which channel.`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.withArchive(func(ctx context.Context, a *app.App, args []string) error {
			var report tail.Report
			err := a.Store.Health.Check(ctx)
			if err != nil {
				return err
			}
			if !c.cached {
				report, _, err = c.tryCatchUp(ctx, a.Tailer.CatchUp)
				if err != nil {
					return err
				}
			}
			if len(args) == 1 {
				session, err := a.ResolveLive(ctx, args[0])
				if err != nil {
					return err
				}
				return c.explainSession(ctx, a.Actions, session)
			}
			found := checkup{Archive: a.Store.Path(), Schema: store.SchemaVersion(), Config: config.Path(a.Env),
				Excluded: places(a.Config.Exclude.Folders(a.Env.Home)), Problems: []problem{}}
			found.Bytes, err = a.Store.Size(ctx)
			if err != nil {
				return err
			}
			named, err := a.Store.Ingest.Paths(ctx)
			if err != nil {
				return err
			}
			found.Paths = places(named)
			err = found.examine(ctx, a.Store.Health, a.Agents, report.Failures)
			if err != nil {
				return err
			}
			found.askVersions(ctx, a.Env)
			if ntfy := a.Config.Notify.Ntfy; ntfy.On() {
				found.Phone = &phoneCheckup{ntfy.Server, ntfy.ReplyTopic != "", append([]string{}, ntfy.Check(ctx)...)}
			}
			found.judge(ctx, a)
			found.Fleet = checkFleet(ctx, a, !c.cached)
			found.Fleet.judge(&found.Verdict)
			return printResult(c, found, "%s%s", found.Verdict.text(), found.text(a.Env.Home, all))
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "also list the folders and channels of the agents that were not found")
	return command
}

type healthReader interface {
	Holdings(context.Context) (map[event.Agent]store.Holding, error)
	Problems(context.Context) ([]store.Problem, error)
}

// examine adds what the archive holds of each agent, and the problems.
func (found *checkup) examine(ctx context.Context, health healthReader, agents []agent.Agent, failures []tail.Failure) error {
	holdings, err := health.Holdings(ctx)
	if err != nil {
		return err
	}
	for _, known := range agents {
		held := holdings[known.Name]
		found.Agents = append(found.Agents, agentCheckup{Agent: known.Name, Looked: places(app.Roots(known)),
			Sessions: held.Sessions, Files: held.Files, Bytes: held.Bytes, Channels: actions.Capabilities(known.Controller)})
	}
	for _, failure := range failures {
		found.Problems = append(found.Problems, problem{Kind: problemUnreadable, Path: failure.Path, Count: 1,
			Detail: strings.TrimPrefix(failure.Error(), failure.Path+": ")})
	}
	problems, err := health.Problems(ctx)
	for _, p := range problems {
		found.Problems = append(found.Problems, problem{p.Kind, p.Path, p.Line, p.Offset, p.Count, p.Detail, p.Session.ID})
	}
	return err
}

func places(paths []string) []place {
	all := make([]place, len(paths))
	for i, path := range paths {
		_, err := os.Stat(path)
		all[i] = place{Path: path, Exists: err == nil || strings.Contains(path, "://")}
	}
	return all
}

func (p place) text(home string) string {
	if p.Exists {
		return human.Path(p.Path, home)
	}
	return human.Path(p.Path, home) + " (not there)"
}

// absent reports whether this machine has no trace of the agent.
func (c agentCheckup) absent() bool {
	return c.Files == 0 && c.Sessions == 0 && c.Program == "" &&
		!slices.ContainsFunc(c.Looked, func(p place) bool { return p.Exists }) &&
		!slices.ContainsFunc(c.Channels, func(c agent.Capability) bool { return c.Channel == agent.ChannelCommand && c.When == "" })
}

// commandsByPath lists the config's commands for certain logs, which are no trace of any one agent.
func (found checkup) commandsByPath() (texts []string) {
	for _, one := range found.Agents {
		for _, capability := range one.Channels {
			if text := capabilityText(capability); capability.Channel == agent.ChannelCommand && capability.When != "" && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

func (found checkup) text(home string, all bool) string {
	var text strings.Builder
	line := func(label, value string) { fmt.Fprintf(&text, "%-16s %s\n", label, value) }
	line("archive", fmt.Sprintf("%s, %s, schema %d", human.Path(found.Archive, home), human.Bytes(found.Bytes), found.Schema))
	line("config", places([]string{found.Config})[0].text(home))
	if found.Phone != nil {
		line("phone", found.Phone.text())
	}
	if found.Fleet != nil {
		line("fleet", found.Fleet.text())
	}
	for _, path := range found.Paths {
		line("given path", path.text(home))
	}
	for _, folder := range found.Excluded {
		line("excluded", folder.text(home))
	}
	for _, command := range found.commandsByPath() {
		line("configured", command)
	}
	text.WriteString("\n")
	var absent []string
	for _, agent := range found.Agents {
		if agent.absent() && !all {
			absent = append(absent, string(agent.Agent))
			continue
		}
		held := "nothing found"
		if agent.Files > 0 {
			held = fmt.Sprintf("%s from %s, %s", human.Plural(agent.Sessions, "session"), human.Plural(agent.Files, "file"), human.Bytes(agent.Bytes))
		}
		line(string(agent.Agent), held)
		if version := agent.versionText(); version != "" {
			line("", version)
		}
		for _, looked := range agent.Looked {
			line("", "looks in "+looked.text(home))
		}
		for _, capability := range agent.Channels {
			line("", capabilityText(capability))
		}
		if len(agent.Channels) == 0 {
			line("", "no action is possible until the config gives it a channel")
		}
	}
	if len(absent) > 0 {
		const width = 79
		text.WriteString(ansi.Wordwrap("Not found: "+strings.Join(absent, ", ")+".", width, ""))
		text.WriteString("\n`reins doctor --all` says where it looked.\n")
	}
	if len(found.Problems) == 0 {
		return text.String() + "\nNothing is damaged, unreadable or not understood.\n"
	}
	fmt.Fprintf(&text, "\n%s. The bytes of every log that could be read are in the archive.\n", human.Plural(len(found.Problems), "problem"))
	for _, p := range found.Problems {
		text.WriteString(human.Path(p.Path, home))
		if p.Line > 0 {
			fmt.Fprintf(&text, ":%d", p.Line)
		}
		fmt.Fprintf(&text, ": %s: %s", strings.ReplaceAll(string(p.Kind), "_", " "), p.Detail)
		if p.Count > 1 {
			fmt.Fprintf(&text, " (and %d more like it)", p.Count-1)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func capabilityText(capability agent.Capability) string {
	verbs := make([]string, len(capability.Actions))
	for i, verb := range capability.Actions {
		verbs[i] = string(verb)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s by %s, %s", strings.Join(verbs, ", "), capability.Channel, capability.When), ", ")
}
