GO ?= go
# Arguments for `make run`, and for `go test` in `make e2e`, such as ARGS='-run Steer -v'.
ARGS ?=

.PHONY: build run test lint e2e screenshots clean

build:
	CGO_ENABLED=0 $(GO) build -o bin/reins .

run: build
	bin/reins $(ARGS)

test:
	$(GO) test -race ./...

lint:
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change:"; echo "$$unformatted"; exit 1; }
	$(GO) vet -tags e2e ./...
	golangci-lint run

# Real agents against a mock model. Needs Linux, tmux, npm, unshare and ip.
e2e: build
	REINS_BIN=$(CURDIR)/bin/reins CGO_ENABLED=0 $(GO) test -tags e2e -count 1 -p 1 -timeout 20m ./e2e/... $(ARGS)

# The demo in tmux, as pictures. Needs tmux, fontconfig, and the fonts that screenshots/shoot/main.go names.
# ARGS='-only timeline-80x24 -out /tmp/shots' takes a few; -keys 'Up Enter' takes one of your own.
screenshots: build
	cd screenshots/shoot && $(GO) run . $(ARGS)

clean:
	rm -rf bin dist
