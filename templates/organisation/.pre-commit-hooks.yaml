# always_run, or a commit that deletes a settings file would skip the hook.
# verbose, or audit results and expiring exceptions would be hidden on a pass.
- id: enforce
  name: enforce agent policy
  description: Check the shared settings of AI coding agents against the policy.
  entry: enforce --policy pack:org --scope repo
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
- id: enforce-fix
  name: enforce agent policy (fix)
  description: Rewrite the shared settings of AI coding agents to follow the policy.
  entry: enforce --policy pack:org --scope repo --fix
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
- id: enforce-machine
  name: enforce agent policy (this machine)
  description: Check all that an agent started here would read, user and managed files included.
  entry: enforce --policy pack:org --scope machine
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
