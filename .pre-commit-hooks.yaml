- id: treeproof-run
  name: treeproof run
  description: Run the checks of .treeproof.toml, skipping those that have passed on this exact tree
  entry: treeproof run
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: treeproof-check
  name: treeproof check
  description: Prove that the work tree is exactly the commit
  entry: treeproof check
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: treeproof-gate
  name: treeproof gate
  description: Demand a clean tree, the required passes and a release branch
  entry: treeproof gate
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
  minimum_pre_commit_version: 3.2.0
