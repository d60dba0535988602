version: "2"

run:
  allow-parallel-runners: true
  build-tags: [goolm]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/greenroom/greenroom]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - usetesting
  exclusions:
    # Closing what was only read, and printing to a terminal, have no failure worth handling.
    presets: [std-error-handling]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        gorm-stays-in-store:
          files: ["!**/venues/internal/store/**"]
          deny:
            - {pkg: gorm.io, desc: only the store speaks SQL}
        sdks-stay-in-adapters:
          files: ["!**/adapters/*/**", "!**/cmd/greenroom/e2e/**"]
          deny:
            - {pkg: github.com/bwmarrin/discordgo, desc: belongs to adapters/discord}
            - {pkg: github.com/slack-go, desc: belongs to adapters/slack}
            - {pkg: github.com/PaulSonOfLars/gotgbot, desc: belongs to adapters/telegram}
            - {pkg: maunium.net/go/mautrix, desc: belongs to adapters/matrix}
            - {pkg: github.com/google/go-github, desc: belongs to adapters/github}
            - {pkg: github.com/openai, desc: belongs to adapters/openai}
            - {pkg: github.com/anthropics, desc: belongs to adapters/anthropic}
            - {pkg: github.com/modelcontextprotocol, desc: belongs to adapters/mcp and adapters/acp}
            - {pkg: github.com/coder/acp-go-sdk, desc: belongs to adapters/acp}
        a2a-stays-in-its-adapter:
          files: ["!**/adapters/a2a/*.go"]
          deny:
            - {pkg: github.com/a2aproject, desc: belongs to adapters/a2a}
        river-stays-in-jobs:
          files: ["!**/venues/internal/jobs/**"]
          deny:
            - {pkg: github.com/riverqueue, desc: belongs to venues/internal/jobs}
        no-grpc:
          deny:
            - {pkg: github.com/a2aproject/a2a-go/v2/a2agrpc, desc: links gRPC into the binary}
            - {pkg: github.com/a2aproject/a2a-go/v2/a2acompat, desc: links gRPC into the binary}
        only-cmd-picks-adapters:
          files: ["**/venues/**", "**/config/**", "**/agents/**", "!$test"]
          list-mode: lax
          allow: [github.com/greenroom/greenroom/adapters/envelope, github.com/greenroom/greenroom/adapters/mask]
          deny:
            - {pkg: github.com/greenroom/greenroom/adapters/, desc: depend on the contracts}
        adapters-know-no-gateway:
          files: ["**/adapters/**", "**/agents/**", "!$test"]
          deny:
            - {pkg: github.com/greenroom/greenroom/config, desc: an adapter takes its own Options}
            - {pkg: github.com/greenroom/greenroom/venues, desc: imports point at the contracts}
        core-is-pure:
          files:
            - "**/venues/internal/engagement/*.go"
            - "**/venues/internal/engagement/event/*.go"
            - "**/venues/internal/engagement/guard/*.go"
            - "**/venues/internal/engagement/ledger/*.go"
            - "**/venues/internal/engagement/authority/*.go"
            - "!$test"
          list-mode: strict
          allow:
            - cmp
            - encoding/json
            - errors
            - fmt
            - iter
            - maps
            - math$
            - path$
            - slices
            - sort
            - strconv
            - strings
            - sync/atomic
            - time
            - unicode
            - unique
            - github.com/greenroom/greenroom/adapters$
            - github.com/greenroom/greenroom/agents$
            - github.com/greenroom/greenroom/venues/internal/engagement/authority
            - github.com/greenroom/greenroom/venues/internal/engagement/event
            - github.com/greenroom/greenroom/venues/internal/engagement/guard
            - github.com/greenroom/greenroom/venues/internal/engagement/ledger
        views-are-pure:
          files:
            - "**/venues/internal/intake/address/*.go"
            - "**/venues/internal/intake/chatcmd/*.go"
            - "**/venues/internal/chat/projection/*.go"
            - "**/venues/internal/github/record/*.go"
            - "**/venues/internal/timeline/*.go"
            - "!$test"
          deny:
            - {pkg: github.com/greenroom/greenroom/venues/internal/store, desc: views do no I/O}
            - {pkg: github.com/greenroom/greenroom/venues/internal/chat/delivery, desc: views do no I/O}
            - {pkg: github.com/greenroom/greenroom/venues/internal/engine, desc: views do no I/O}
