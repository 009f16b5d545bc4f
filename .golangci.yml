version: "2"

run:
  build-tags: [e2e, openclaw, opencode2]
  timeout: 10m
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - makezero
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gocognit]
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: file-length-limit
          arguments: [{max: 500}]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    # Data flows one way: log → tail → store → tui, cli, mcp, guard → actions → agent → log.
    depguard:
      rules:
        event:
          files: ["**/internal/event/**", "!$test"]
          allow: [$gostd]
        store:
          files: ["**/store/**", "!$test"]
          deny:
            - {pkg: reins/internal/agent, desc: the store is handed the decoders that it needs}
            - {pkg: reins/internal/config, desc: the store is handed its settings}
            - {pkg: reins/internal/session, desc: package session reads the store}
            - {pkg: reins/tail, desc: tail writes to the store}
            - {pkg: reins/actions, desc: actions use the store}
        tail:
          files: ["**/tail/**", "!$test"]
          deny:
            - {pkg: reins/actions, desc: watching changes nothing}
        actions:
          files: ["**/actions/*.go", "!$test"]
          deny:
            - {pkg: reins/actions/guard, desc: guards use actions}
            - {pkg: reins/actions/loop, desc: runs use actions}
        spawn:
          files: ["**/actions/spawn/**", "!$test"]
          allow: [$gostd, golang.org/x/sys/unix, reins/actions/spawn/, reins/internal/agent$, reins/internal/lease, reins/internal/outside,
            reins/internal/poll, reins/internal/proc, reins/internal/safetext, reins/internal/secret, reins/internal/tmux]
        only-spawn-starts-agents:
          files: ["**/actions/*.go", "**/actions/loop/*.go", "**/actions/guard/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: package spawn starts processes}
            - {pkg: reins/actions/spawn/keeper, desc: use spawn.Keeper}
        tmux:
          files: ["**/internal/tmux/**", "!$test"]
          allow: [$gostd, reins/internal/lease, reins/internal/outside, reins/internal/poll, reins/internal/proc, reins/internal/safetext]
        agents:
          files: ["**/internal/agent/**", "!**/internal/agent/conformance/**", "!$test"]
          deny:
            - {pkg: reins/store$, desc: an agent's package knows nothing of the archive}
            - {pkg: reins/tail, desc: tail uses the agents' sources}
            - {pkg: reins/actions$, desc: actions use the agents' controllers}
        no-agent-by-name:
          files: ["**/store/**", "**/tail/**", "**/actions/**", "**/tui/**", "**/internal/mcp/**", "!$test"]
          deny:
            - {pkg: reins/internal/agent/, desc: only the interfaces of package agent are used here}
        no-front-end:
          files: ["**/store/**", "**/tail/**", "**/actions/**", "**/internal/agent/**", "!$test"]
          deny:
            - {pkg: reins/tui, desc: front ends use the core}
            - {pkg: reins/internal/cli, desc: front ends use the core}
            - {pkg: reins/internal/mcp, desc: front ends use the core}
            - {pkg: reins/internal/app, desc: package app wires the core together}
        tui:
          files: ["**/tui/**", "!$test"]
          deny:
            - {pkg: reins/internal/app, desc: the UI is handed its services}
            - {pkg: reins/internal/cli, desc: the commands start the UI}
        screens:
          files: ["**/tui/**", "!**/tui/*.go"]
          list-mode: lax
          allow: [reins/tui/ui$, reins/tui/uitest$, reins/tui/catalog$, reins/tui/history$, reins/tui/look$, reins/tui/render$, reins/tui/terminal/noquery$]
          deny:
            - {pkg: reins/tui, desc: a screen reaches the shell and other screens only by a ui.Message}
            - {pkg: reins/internal/app, desc: a screen declares the reads that it needs}
        readers:
          files: ["**/internal/insight/**", "**/internal/export/**", "!$test"]
          deny:
            - {pkg: reins/internal/app, desc: a reader is handed the few reads that it declares}
            - {pkg: reins/internal/cli, desc: front ends use the readers}
            - {pkg: reins/internal/mcp, desc: front ends use the readers}
            - {pkg: reins/tui, desc: front ends use the readers}
            - {pkg: reins/tail, desc: a reader sees only the archive}
        mcp:
          files: ["**/internal/mcp/**", "!$test"]
          deny:
            - {pkg: reins/actions/guard, desc: the server only reads}
            - {pkg: reins/actions/loop, desc: the server only reads}
            - {pkg: reins/actions/spawn, desc: the server only reads}
            - {pkg: reins/internal/tmux, desc: the server only reads}
            - {pkg: reins/internal/cli, desc: a command starts the server}
            - {pkg: reins/internal/app, desc: the server is handed its Sources}
        query:
          files: ["**/store/query/**", "!$test"]
          deny:
            - {pkg: reins/store$, desc: the store runs queries}
        leaves:
          files: ["**/internal/secret/**", "**/internal/calendar/**", "**/internal/human/**", "**/internal/clock/**",
            "**/internal/outside/**", "!$test"]
          allow: [$gostd]
        poll:
          files: ["**/internal/poll/**", "!$test"]
          allow: [$gostd, reins/internal/clock]
        observe:
          files: ["**/actions/observe/**", "!$test"]
          allow: [$gostd, reins/actions/spawn$, reins/internal/agent$, reins/internal/event, reins/internal/outside, reins/internal/poll,
            reins/internal/proc, reins/internal/tmux, reins/store$]
        lease:
          files: ["**/internal/lease/**", "!$test"]
          allow: [$gostd, golang.org/x/sys/unix, reins/internal/poll, reins/internal/proc]
        roles-are-leases:
          files: ["$all", "!**/store/*.go", "!**/actions/loop/tree.go", "!**/internal/fleet/hub/hub.go", "!**/test/**", "!$test"]
          deny:
            - {pkg: github.com/gofrs/flock, desc: a suspended process keeps a plain lock; use Store.Lease}
        session:
          files: ["**/internal/session/**", "!$test"]
          allow: [$gostd, reins/internal/event, reins/internal/repository, reins/internal/safetext, reins/store$]
        guard:
          files: ["**/actions/guard/**", "!$test"]
          deny:
            - {pkg: reins/actions/loop, desc: a guard reaches a run only by an action}
            - {pkg: reins/actions/spawn, desc: a guard responds only by an action}
            - {pkg: reins/internal/tmux, desc: a guard responds only by an action}
            - {pkg: reins/tail, desc: a guard reads only the archive}
        sql:
          files: ["$all", "!**/store/**", "!**/internal/agent/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: all SQL on the archive is in package store}
