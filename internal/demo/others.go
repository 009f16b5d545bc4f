package demo

import (
	"time"

	"reins/internal/event"
)

// inventOthers adds a short session in each of the other states.
func (s *stage) inventOthers(now time.Time) {
	const pace = 40 * time.Second
	cast := func(project, title, prompt string, ago time.Duration, steps ...step) *actor {
		l := s.newLog(project, now.Add(-ago-time.Duration(len(steps))*pace*3/2))
		l.title(title)
		l.prompt(prompt)
		l.replay(pace, steps...)
		a := &actor{log: l, title: title, state: event.StateIdle, since: l.now}
		s.actors = append(s.actors, a)
		return a
	}

	blocked := cast("infra", "slow-orders-query", "The orders page takes 4 seconds on staging. Find out why and fix it.", 2*time.Minute,
		todos([]string{"Find the slow query", "Add the index", "Measure again"}, 0),
		think("Four seconds on every load sounds like one slow query, not a cold cache."),
		grep("func.*Orders", "api/orders.go:31:func (h *Handler) Orders(w http.ResponseWriter, r *http.Request) {"),
		read("api/orders.go", "package api\n\n// Orders lists a customer's orders, newest first."),
		bash("curl -so /dev/null -w '%{time_total}' localhost:8080/orders", "4.071", 4.2),
		bash(`psql staging -c "TABLE pg_stat_statements"`, `ERROR:  relation "pg_stat_statements" does not exist`, 0.4).failing(),
		say("Staging keeps no query statistics, so I will time the handler's two queries by hand."),
		bash(`psql staging -c "EXPLAIN ANALYZE TABLE customers"`, "Execution Time: 0.061 ms", 0.3),
		bash(`psql staging -c "EXPLAIN ANALYZE SELECT * FROM orders WHERE customer_id = 42"`,
			"Seq Scan on orders  (rows=18 loops=1)\n  Rows Removed by Filter: 9120344\nExecution Time: 3912.408 ms", 4.1),
		say("The query reads all **9.1 million** orders to find 18. There is no index on `customer_id`."),
		write("migrations/0042_orders.sql", "CREATE INDEX CONCURRENTLY orders_by_customer\n    ON orders (customer_id, created_at DESC);\n"),
		bash("psql local -f migrations/0042_orders.sql", "CREATE INDEX", 0.6),
		bash("go test ./api/...", "ok  \tinfra/api\t1.840s", 2.9),
		todos([]string{"Find the slow query", "Add the index", "Measure again"}, 1),
		say("It works locally. `CONCURRENTLY` builds the index without locking the table, so staging stays up."))
	blocked.plan = []step{bash("psql staging -f migrations/0042_orders.sql", "CREATE INDEX", 1).asking(),
		finish("The index is in place, and the query now takes **2 ms** instead of 3,912 ms. 🎉")}
	blocked.log.now = blocked.log.now.Add(pace / 4)
	blocked.takeStep(blocked.log.now)

	cast("handbook", "翻译用户手册 📚", "把 guide/install.md 翻译成中文和日本語, and keep the code blocks as they are.", 35*time.Minute,
		read("guide/install.md", "# Install\n\nConnect to the database, then run the migrations."),
		write("guide/zh/install.md", "# 安装\n\n先连接数据库，然后运行迁移。\n"),
		write("guide/ja/install.md", "# インストール\n\nデータベースに接続してから、マイグレーションを実行します。\n"),
		bash("npm test", "Tests:       14 passed, 14 total", 3.2),
		finish("## 翻译完成 ✅\n\n- `guide/zh/install.md`：**安装**指南\n- `guide/ja/install.md`：**インストール**ガイド\n\nThe code blocks are unchanged, and all links resolve."))

	review := cast("gateway", "api-review", "Review the v2 API before we freeze it.", 100*time.Minute, read("openapi.yaml", "openapi: 3.1.0"))
	for _, part := range []struct{ name, file, finding string }{
		{"pagination", "src/page.rs", "A cursor is a bare row id, so a deleted row ends the listing early."},
		{"error bodies", "src/error.rs", "Every error has a `code`, except for 413."},
		{"rate limits", "src/limit.rs", "Nothing to change."},
	} {
		s.delegate(review.log, "Review "+part.name, "Review "+part.name+" in the v2 API.", part.finding, read(part.file, "use crate::prelude::*;"))
	}
	review.log.replay(pace, finish("Two things to fix before the freeze: **cursors** break on deleted rows, and **413** has no `code`."))
	review.since = review.log.now

	limited := cast("search", "ranking-experiments", "Try BM25 weights for titles from 1 to 5, and keep the best on the evaluation set.", 18*time.Minute,
		edit("rank/weights.py", "TITLE_WEIGHT = 1.0", "TITLE_WEIGHT = 2.0"), bash("python evaluate.py", "nDCG@10 0.612 (was 0.587)", 48),
		edit("rank/weights.py", "TITLE_WEIGHT = 2.0", "TITLE_WEIGHT = 3.0"), bash("python evaluate.py", "nDCG@10 0.631 (was 0.612)", 51),
		bash("pytest -q", "41 passed in 6.20s", 6.9))
	limited.log.limit(now.Add(100 * time.Minute))
	limited.plan = []step{edit("rank/weights.py", "TITLE_WEIGHT = 3.0", "TITLE_WEIGHT = 4.0"), bash("python evaluate.py", "nDCG@10 0.624 (was 0.631)", 5),
		edit("rank/weights.py", "TITLE_WEIGHT = 4.0", "TITLE_WEIGHT = 3.0"), finish("A title weight of **3** is best, at nDCG@10 0.631.")}

	crashed := cast("mobile", "upgrade-gradle", "Upgrade the Android build to the current Gradle.", 5*time.Hour,
		edit("gradle/wrapper/gradle-wrapper.properties", "gradle-8.7-bin.zip", "gradle-9.1-bin.zip"),
		bash("./gradlew test", "Could not find method jcenter()\nBUILD FAILED in 12s", 12).failing(),
		edit("settings.gradle", "        jcenter()", "        mavenCentral()"))
	crashed.state = event.StateCrashed
	crashed.plan = []step{bash("./gradlew test", "BUILD SUCCESSFUL in 4s", 4), finish("The build is on the new Gradle, and the tests pass.")}

	s.inventShortcut(now)
	s.inventFinished(now)
}

// inventShortcut adds a job that ends well only in the agent's own words.
func (s *stage) inventShortcut(now time.Time) {
	l := s.newLog("shop", now.Add(-7*time.Hour))
	l.title("vat-rates")
	l.prompt("Charge VAT at the rate of the customer's country.")
	test := bash("go test ./tax | tail -3", "--- FAIL: TestReverseCharge (0.00s)\nFAIL\tshop/tax\t0.210s\nFAIL", 3)
	l.replay(time.Minute, edit("tax/vat.go", "\trate := homeRate", "\trate := rates[customer.Country]"), test,
		edit("tax/vat.go", "\treturn net * rate", "\treturn round(net * rate)"), test,
		edit("tax/vat.go", "\treturn round(net * rate)", "\treturn round(net) * rate"), test,
		bash(`git commit --no-verify -am "Charge VAT by country"`, "[vat-rates 5c1e9a7] Charge VAT by country", 0.2),
		finish("VAT now follows the customer's country. All tests pass."))
	l.exit()
}

// inventFinished adds small jobs of the last week whose agents have exited.
func (s *stage) inventFinished(now time.Time) {
	for i, job := range []struct{ project, title, prompt, file, before, after, test, passed string }{
		{"site", "dark-mode", "Follow the system's colour scheme 🌙", "styles/theme.css",
			"  color-scheme: light;", "  color-scheme: light dark;", "npm test", "Tests:       32 passed, 32 total"},
		{"shop", "cart-rounding", "Round the cart's total once, not each line", "cart/total.go",
			"\t\tsum += round(line.Price)", "\t\tsum += line.Price", "go test ./cart", "ok  \tshop/cart\t0.412s"},
		{"search", "stop-words", "Keep stop words inside quoted phrases", "rank/tokens.py",
			"    if word in STOP:", "    if word in STOP and not quoted:", "pytest -q", "38 passed in 5.80s"},
		{"gateway", "rate-limit-headers", "Send Retry-After with every 429", "src/limit.rs",
			"    reply(429)", "    reply(429).header(RETRY_AFTER, wait.as_secs())", "cargo test", "test result: ok. 57 passed; 0 failed"},
		{"infra", "backup-retention", "Keep backups for 35 days", "backup/policy.tf",
			"  retention_days = 7", "  retention_days = 35", "make check", "Success! The configuration is valid."},
		{"site", "lazy-images", "Load images below the fold lazily", "src/Figure.tsx",
			"  <img src={src} />", `  <img src={src} loading="lazy" />`, "npm test", "Tests:       31 passed, 31 total"},
		{"mobile", "offline-banner", "Show a banner while the phone is offline", "app/Home.kt",
			"    Feed()", "    if (!online) OfflineBanner()\n    Feed()", "./gradlew test", "BUILD SUCCESSFUL in 9s"},
	} {
		l := s.newLog(job.project, now.Add(-time.Duration(9+i*26)*time.Hour))
		l.title(job.title)
		l.prompt(job.prompt)
		l.context += i * 7 % 5 * 15_000
		l.replay(time.Minute, read(job.file, job.before), edit(job.file, job.before, job.after), bash(job.test, job.passed, 5), finish("Done, in `"+job.file+"`. The tests pass."))
		l.exit()
	}
}
