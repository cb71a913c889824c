- id: downwind-check
  name: downwind check
  description: Fail a commit that breaks a reader of your data.
  entry: downwind check
  language: python
  # A deleted file breaks readers too, and pre-commit does not list those.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: downwind-lint
  name: downwind lint
  description: Hold changed contracts to the standard.
  entry: downwind lint
  language: python
  files: \.odcs\.ya?ml$
  require_serial: true
