version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        # It changes the error and returns it, so that calls can be chained.
        - (*github.com/pgchute/pgchute/preprocess/internal/fault.Error).WithHint
    revive:
      rules:
        - name: exported
        - name: package-comments
  exclusions:
    presets:
      # Unchecked Close, Flush, Fprint and os.Remove.
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
