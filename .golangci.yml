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
