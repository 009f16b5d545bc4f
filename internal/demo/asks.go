package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/event"
)

const planTool = "ExitPlanMode"

const tokensPlan = `# Move sessions from cookies to tokens

1. Add a table of tokens, with a hash of each and when it expires.
2. Issue a token at sign-in, **beside** the cookie.
3. Accept either in the middleware, and count which one each request used.
4. Move the mobile app and the command line client to tokens.
5. Drop the cookie once it has not been used for 30 days.

## Risks

- A token in a log is a password in a log, so the logger must mask the header first.
- Signing out everywhere has to revoke both kinds while both exist.

## Checks

- Each step ships alone, behind a flag.
- The sign-in tests run with the flag on and off.
`

// inventAsks adds an agent that waits with a question, and one that waits with a plan.
func (s *stage) inventAsks(now time.Time) {
	wait := func(project, title, prompt string, ago time.Duration, looked step, plan ...step) {
		l := s.newLog(project, now.Add(-ago-time.Minute))
		l.title(title)
		l.prompt(prompt)
		l.replay(20*time.Second, looked)
		a := &actor{log: l, title: title, plan: plan}
		a.takeStep(l.now)
		s.actors = append(s.actors, a)
	}
	question := object{"question": "Which database should the ledger use?", "header": "Database", "multiSelect": false, "options": []object{
		{"label": "Postgres", "description": "the orders are there already"}, {"label": "SQLite", "description": "no server to run"}}}
	wait("ledger", "refund-ledger", "Keep a ledger of every refund.", 50*time.Second,
		grep("sql.Open", `db/db.go:14:	return sql.Open("pgx", url)`),
		quick("AskUserQuestion", object{"questions": []object{question}}, "").asking(),
		write("ledger/schema.sql", "CREATE TABLE refunds (id bigint PRIMARY KEY, cents bigint NOT NULL);\n"),
		finish("The ledger has its table, in the database that you chose."))
	wait("accounts", "token-sessions", "Plan the move from cookies to tokens.", 0,
		read("auth/session.go", "package auth\n\n// Session is kept in a signed cookie."),
		quick(planTool, object{"plan": tokensPlan}, "User has approved your plan.").asking(),
		write("migrations/0007_tokens.sql", "CREATE TABLE tokens (hash bytea PRIMARY KEY, expires_at timestamptz NOT NULL);\n"),
		finish("Step 1 of the plan is done: the `tokens` table exists."))
}

// ask is what a blocked actor waits for.
func (a *actor) ask() agent.Ask {
	data, _ := json.Marshal(a.open.input) // only text and lists of it
	input := gjson.ParseBytes(data)
	ask := agent.Ask{ID: a.call, Kind: agent.AskPermission, Tool: a.open.tool, Text: input.Get("command").Str}
	if a.open.tool == planTool {
		ask.Kind, ask.Text = agent.AskPlan, input.Get("plan").Str
	}
	return ask.WithQuestions(input.Get("questions"))
}

// answer treats "always" as a plain yes, since no script asks twice.
func (a *actor) answer(call string, answer agent.Answer, now time.Time) error {
	if a.state != event.StateBlocked || a.call != call {
		return errors.New("that request is no longer open")
	}
	if !answer.Approve && len(answer.Choices) == 0 {
		a.plan = nil // the rest relied on a yes
		a.interrupt(now)
		return nil
	}
	for i, question := range a.ask().Questions() {
		a.open.output += fmt.Sprintf("The user answered: %q=%q", question.Text, answer.Choices[i])
	}
	a.become(event.StateWorking, now)
	a.due = now.Add(a.open.takes)
	return nil
}
