package demo

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// The long run: each change is made to each part of a shop's billing code.
const (
	billingProject = "shop"
	billingTitle   = "billing-migration"
	billingGoal    = "Move billing from the old balances table to the new ledger. Work through WORKPLAN.md one item at a time, " +
		"run the tests after each, and commit when they pass. Amounts must never be counted twice."
)

func billingParts() []string {
	return []string{"Invoice", "Coupon", "Tax", "Credit", "Payout", "Dispute", "Refund", "Charge", "Renewal", "Transfer"}
}

// change is one kind of work. In its texts, NAME and name stand for the part.
type change struct {
	todo, commit, thought string
	// The code is before, then becomes slip in a first try that fails, and at last is after.
	pattern, before, slip, after string
	test, failure, diagnosis     string
}

func billingChanges() []change {
	return []change{{
		todo: "Post names to the ledger", commit: "Post names to the ledger",
		thought: "name.go still updates the balance in place. It needs a debit and a credit that sum to zero.",
		pattern: "UpdateBalance",
		before:  "\tif err := s.db.UpdateBalance(ctx, n.Account, n.Amount); err != nil {\n\t\treturn err\n\t}",
		slip:    "\tentry := ledger.Entry{Debit: n.Account, Amount: n.Amount}\n\tif err := s.ledger.Post(ctx, entry); err != nil {\n\t\treturn fmt.Errorf(\"post name %s: %w\", n.ID, err)\n\t}",
		after:   "\tentry := ledger.Entry{\n\t\tDebit:  n.Account,\n\t\tCredit: ledger.NAMEs,\n\t\tAmount: n.Amount,\n\t}\n\tif err := s.ledger.Post(ctx, entry); err != nil {\n\t\treturn fmt.Errorf(\"post name %s: %w\", n.ID, err)\n\t}",
		test:    "TestNAMEBalances", failure: "ledger is off by 1999: debits 1999, credits 0",
		diagnosis: "The entry has a debit and no credit. Adding the `ledger.NAMEs` side.",
	}, {
		todo: "Keep name amounts in minor units", commit: "Keep name amounts in minor units",
		thought: "A float64 cannot hold 19.99. Money should be an integer with its currency.",
		pattern: "float64",
		before:  "\ttotal := float64(n.Quantity) * n.Price",
		slip:    "\ttotal := money.New(int64(n.Price*100), n.Currency).Times(n.Quantity)",
		after:   "\t// Yen have no cents, so the currency decides the scale.\n\tprice := money.FromDecimal(n.Price, n.Currency)\n\ttotal := price.Times(n.Quantity)",
		test:    "TestNAMETotal/JPY_請求書", failure: "got ¥120000, want ¥1200",
		diagnosis: "Multiplying by 100 is wrong for yen (円), which have no minor unit. Letting the currency decide.",
	}, {
		todo: "Give name calls a deadline", commit: "Give name calls a deadline",
		thought: "A slow gateway holds the row lock for as long as it likes. The call needs a deadline.",
		pattern: "context.Background",
		before:  "\tresp, err := s.gateway.NAME(context.Background(), req)",
		slip:    "\tctx, cancel := context.WithTimeout(ctx, gatewayTimeout)\n\tcancel()\n\tresp, err := s.gateway.NAME(ctx, req)",
		after:   "\tctx, cancel := context.WithTimeout(ctx, gatewayTimeout)\n\tdefer cancel()\n\tresp, err := s.gateway.NAME(ctx, req)",
		test:    "TestNAMESlowGateway", failure: "gateway: context canceled",
		diagnosis: "The context is cancelled before the call is made. That should be a `defer`.",
	}, {
		todo: "Retry failed names", commit: "Retry names when the gateway times out",
		thought: "Only the gateway call may be retried. The ledger entry must be posted once.",
		pattern: "gateway.NAME",
		before:  "\tresp, err := s.gateway.NAME(ctx, req)\n\tif err != nil {\n\t\treturn err\n\t}",
		slip:    "\terr := retry.Do(ctx, func() error {\n\t\treturn s.applyNAME(ctx, req)\n\t})",
		after:   "\tresp, err := retry.Get(ctx, func() (*gateway.Receipt, error) {\n\t\treturn s.gateway.NAME(ctx, req)\n\t})\n\tif err != nil {\n\t\treturn fmt.Errorf(\"name %s: %w\", n.ID, err)\n\t}",
		test:    "TestNAMERetry", failure: "ledger has 2 entries for one name, want 1",
		diagnosis: "The retry wraps the wrong call, so the entry is posted twice. Moving it around the gateway call alone.",
	}, {
		todo: "Make names idempotent", commit: "Send an idempotency key with each name",
		thought: "A retry after a timeout can reach the gateway twice. Both tries must carry the same key.",
		pattern: "IdempotencyKey",
		before:  "\treq := gateway.Request{Amount: total}",
		slip:    "\treq := gateway.Request{Amount: total}\n\treq.IdempotencyKey = uuid.NewString()",
		after:   "\treq := gateway.Request{Amount: total}\n\t// Every try of one order has the same key.\n\treq.IdempotencyKey = n.Order.Key(\"name\")",
		test:    "TestNAMEIdempotent", failure: "got 2 keys for one order",
		diagnosis: "A random key differs on every try. Taking the idempotency key from the order instead.",
	}, {
		todo: "Audit each name", commit: "Write an audit record for each name",
		thought: "The audit record must commit with the entry, or a crash leaves one without the other.",
		pattern: "audit.Record",
		before:  "\treturn tx.Commit()",
		slip:    "\tdefer s.audit.Record(ctx, tx, audit.NAME, n.ID)\n\treturn tx.Commit()",
		after:   "\tif err := s.audit.Record(ctx, tx, audit.NAME, n.ID); err != nil {\n\t\treturn err\n\t}\n\treturn tx.Commit()",
		test:    "TestNAMEAudit", failure: "sql: transaction has already been committed",
		diagnosis: "The deferred call runs after the commit. It belongs inside the transaction.",
	}}
}

// task is one change to one part.
type task struct {
	change
	part string
}

func billingTasks() []task {
	var tasks []task
	for _, part := range billingParts() {
		for _, c := range billingChanges() {
			tasks = append(tasks, task{c, part})
		}
	}
	return tasks
}

func (t task) fill(text string) string {
	return strings.NewReplacer("NAME", t.part, "name", strings.ToLower(t.part)).Replace(text)
}

// steps does the task, with this many failing test runs on the way.
func (t task) steps(failures int) []step {
	const test = "go test ./billing/..."
	var items []string
	for _, c := range billingChanges() {
		items = append(items, t.fill(c.todo))
	}
	inFunction := func(code string) string {
		return t.fill("func (s *Service) NAME(ctx context.Context, n NAME) error {\n\tif err := n.Validate(); err != nil {\n\t\treturn err\n\t}\n" + code)
	}
	file, before, slip, after := t.fill("billing/name.go"), inFunction(t.before), inFunction(t.slip), inFunction(t.after)
	sum := crc32.ChecksumIEEE([]byte(t.fill(t.commit)))
	seconds := 2.5 + float64(sum%30)/10
	steps := []step{todos(items, slices.Index(items, t.fill(t.todo))), think(t.fill(t.thought)),
		grep(t.fill(t.pattern), fmt.Sprintf("%s:%d:%s", file, 40+sum%50, t.fill(strings.Split(t.before, "\n")[0]))),
		read(file, t.fill("package billing\n\n// NAME settles one name.\n")+before+"\n}")}
	if failures > 0 {
		failure := bash(test, t.fill(fmt.Sprintf("--- FAIL: %s (0.04s)\n    name_test.go:%d: %s\nFAIL\nFAIL\tshop/billing\t%.3fs\n",
			t.test, 30+sum%90, t.failure, seconds-1)), seconds).failing()
		steps = slices.Concat(steps, []step{edit(file, before, slip), failure},
			slices.Repeat([]step{say("That may be a flaky test. Running it again."), failure}, failures-1), []step{say(t.fill(t.diagnosis))})
		before = slip
	}
	return append(steps, edit(file, before, after),
		bash(test, fmt.Sprintf("ok  \tshop/billing/ledger\t(cached)\nok  \tshop/billing\t%.3fs\n", seconds-1), seconds),
		bash(fmt.Sprintf("git commit -am %q", t.fill(t.commit)), fmt.Sprintf("[ledger %07x] %s\n 1 file changed", sum>>4, t.fill(t.commit)), 0.3))
}

// billingSummary is what a compaction leaves when so many tasks are done.
func billingSummary(done int) string {
	tasks := billingTasks()
	text := fmt.Sprintf("## Goal\n\nMove billing from the balances table to the ledger, one item of WORKPLAN.md at a time.\n\n"+
		"## State\n\n- **%d of %d** items are done and committed.\n- Last commit: %s.\n- Next: %s.\n\n"+
		"## To remember\n\n- Test with `go test ./billing/...`.\n- Amounts must never be counted twice.\n\n## What went wrong\n\n",
		done, len(tasks), tasks[done-1].fill(tasks[done-1].commit), tasks[done].fill(tasks[done].todo))
	for _, t := range tasks[done-len(billingChanges()) : done-1] {
		text += t.fill("- `" + t.test + "`: " + t.diagnosis + "\n")
	}
	return text
}

// billingProgress is the reply when so many tasks are done, at the end of one part.
func billingProgress(done int) string {
	parts, each := billingParts(), len(billingChanges())
	finished := done / each
	text := fmt.Sprintf("## %ss are on the ledger\n\n**%d of %d** items are done, each in its own commit, and all tests pass.\n\n",
		parts[finished-1], done, len(parts)*each)
	text += "| Part | File | Items | State |\n|---|---|---|---|\n"
	for i := max(finished-3, 0); i < min(finished+1, len(parts)); i++ {
		items, state := each, "✅ done"
		if i == finished {
			items, state = 0, "**next**"
		}
		text += fmt.Sprintf("| %s | `billing/%s.go` | %d/%d | %s |\n", parts[i], strings.ToLower(parts[i]), items, each, state)
	}
	text += "\n### What changed, and why\n\n"
	for _, t := range billingTasks()[done-each : done] {
		text += t.fill("- [x] **" + t.commit + ".** " + t.thought + "\n")
	}
	return text + "\n> The old balances table is still written by the parts that have not moved, so do not drop it yet. " +
		"The nightly job reads it too, and needs to be pointed at the ledger last.\n" +
		"\nTo check that nothing is counted twice:\n\n```sql\nSELECT account, sum(amount) FROM entries\nGROUP BY account HAVING sum(amount) <> 0;\n```"
}
