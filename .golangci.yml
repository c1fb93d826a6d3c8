version: "2"
run:
  build-tags: [torch, toolkits, load, cluster, published]
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, unconvert, unparam, wastedassign, copyloopvar]
  settings:
    misspell:
      ignore-rules: [specialised]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
