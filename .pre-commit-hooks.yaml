- id: policy-engine-lint
  name: policy-engine lint
  description: Report errors and likely mistakes in policy files.
  entry: policy-engine lint
  language: python
  files: '\.policy(\.ya?ml)?$'
  require_serial: true

- id: policy-engine-fmt
  name: policy-engine fmt
  description: Give policy files the canonical layout.
  entry: policy-engine fmt
  language: python
  files: '\.policy(\.ya?ml)?$'

- id: policy-engine-check
  name: policy-engine check
  description: Judge the project against a gate of its policy.
  # Before a push, pre-commit names what is pushed, which need not be what the work tree holds.
  entry: >-
    sh -c 'pushed=${PRE_COMMIT_TO_REF:-$PRE_COMMIT_LOCAL_BRANCH};
    exec policy-engine check ${pushed:+--commit "$pushed"} "$@"' --
  args: [--gate, merge]
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
