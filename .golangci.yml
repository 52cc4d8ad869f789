version: "2"

run:
  build-tags: [e2e, node]

linters:
  default: standard
  enable:
  - bidichk
  - bodyclose
  - containedctx
  - copyloopvar
  - durationcheck
  - errname
  - errorlint
  - exhaustive
  - forbidigo
  - gocheckcompilerdirectives
  - gochecknoinits
  - gocritic
  - gocyclo
  - godot
  - intrange
  - misspell
  - modernize
  - nilerr
  - nilnesserr
  - noctx
  - nolintlint
  - predeclared
  - reassign
  - revive
  - thelper
  - unconvert
  - unparam
  - usestdlibvars
  - usetesting
  - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
      - pattern: ^(fmt\.Print(f|ln)?|print(ln)?)$
        msg: write to the stream that was passed in
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    goimports:
      local-prefixes: [github.com/tiersecret/kubectl-tiersecret]
    golines:
      max-len: 120

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
