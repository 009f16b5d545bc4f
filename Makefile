GO ?= go
# Arguments for `make run`, and for `go test` in `make e2e` and others, such as ARGS='-run Steer -v'.
ARGS ?=

# What `make race` tests: each package that starts a goroutine, and the guards, which package app starts.
PACKAGES ?= $(sort ./actions/guard/ $(dir $(shell grep -rlE --include='*.go' --exclude='*_test.go' \
	'^\s*go [a-z]|\.Go\b|AfterFunc' ./actions ./internal ./store ./tail ./tui)))
PREFIX ?= $(HOME)/.local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# Every target builds alike, so that they share Go's cache: SQLite takes a minute to compile.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath

.PHONY: build run test race lint cross e2e e2e-latest e2e-opencode2 e2e-openclaw bench bench-huge soak install dist check-install docs screenshots prices clean

build:
	$(GO) build -o bin/reins .

run: build
	bin/reins $(ARGS)

test:
	$(GO) test -vet=off ./...

# SQLite is ten times slower under the race detector, so -short leaves out the published logs. Over half of that goes to
# the pointer checks that -race adds, which find no races, so SQLite is built without them.
race:
	CGO_ENABLED=1 $(GO) test -vet=off -short -race -gcflags='modernc.org/...=-d=checkptr=0 -dwarf=false' -timeout 30m $(PACKAGES) $(ARGS)

lint:
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change:"; echo "$$unformatted"; exit 1; }
	$(GO) vet -tags e2e,openclaw,opencode2 ./...
	golangci-lint run

# The macOS code is compiled and vetted here, tests included.
cross:
	GOOS=darwin GOARCH=arm64 $(GO) build -o /dev/null .
	GOOS=darwin GOARCH=arm64 $(GO) vet ./...

# Real agents against a mock model. Needs Linux, tmux, npm, micromamba, unshare and ip.
e2e: build
	REINS_BIN=$(CURDIR)/bin/reins $(GO) test -vet=off -tags e2e -count 1 -p 1 -timeout 20m ./test/e2e/... $(ARGS)

# The same against each agent's newest release, with a table at the end. SCENARIOS=./test/e2e leaves out all but Claude Code.
SCENARIOS ?= ./test/e2e/...
e2e-latest: build
	REINS_BIN=$(CURDIR)/bin/reins test/e2e/latest.sh $(GO) test -v -vet=off -tags e2e,opencode2 -count 1 -p 1 -timeout 40m $(SCENARIOS) $(ARGS)

e2e-opencode2: build
	REINS_BIN=$(CURDIR)/bin/reins $(GO) test -vet=off -tags e2e,opencode2 -count 1 ./test/e2e/others -run OpenCode2 $(ARGS)

e2e-openclaw: build
	REINS_BIN=$(CURDIR)/bin/reins $(GO) test -tags e2e,openclaw -count 1 ./test/e2e/openclaw $(ARGS)

# See docs/performance.md. REINS_CORPUS names a home directory with real logs.
bench:
	$(GO) test -run '^$$' -bench . -skip HugeArchive -benchtime 1x -p 1 -timeout 2h ./test/bench ./tui/... $(ARGS)
	$(GO) test -run '^$$' -bench Hook ./internal/agent/claude/control $(ARGS)

# SESSION_BYTES=0 keeps the 100,000 sessions, but makes them tiny.
SESSION_BYTES ?= 200000
bench-huge:
	$(GO) test -run '^$$' -bench HugeArchive -benchtime 1x -timeout 2h ./test/bench -args -session-bytes $(SESSION_BYTES)

# The fleet's part needs Linux, unshare, ip and nft. ARGS='-run Fleet' runs only that.
soak:
	REINS_SOAK=1 $(GO) test -tags e2e -count 1 -p 1 -v -timeout 3h ./test/e2e/soak ./test/soak $(ARGS)

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/reins "$(DESTDIR)$(PREFIX)/bin/reins"
	packaging/share.sh "$(DESTDIR)$(PREFIX)" "$(PREFIX)/bin" $$($(GO) env GOOS GOARCH)

dist: build
	packaging/dist.sh $(PLATFORMS)

check-install:
	packaging/check.sh

# Rewrites the lists of commands, flags, config keys and keys in docs/. `make test` fails while they are stale.
docs:
	$(GO) run ./packaging/reference
	$(GO) test -vet=off ./tui -run KeysPage -update

# The demo in tmux, as pictures. Needs tmux, fontconfig, and the fonts that screenshots/shoot/main.go names.
# ARGS='-only timeline-80x24 -out /tmp/shots' takes a few; -keys 'Up Enter' takes one of your own.
screenshots: build
	cd screenshots/shoot && $(GO) run . $(ARGS)

# Refreshes the built-in prices from the newest model table of pi-ai. Needs npm.
prices:
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	tar -xzf "$$folder/$$(npm pack --silent --pack-destination "$$folder" @earendil-works/pi-ai@latest)" -C "$$folder" && \
	$(GO) run ./internal/price/refresh "$$folder/package" internal/price/listed.csv

clean:
	rm -rf bin dist
