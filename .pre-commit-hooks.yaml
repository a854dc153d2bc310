- id: prereg-check
  name: prereg check
  description: Stop a commit that would take a locked study off its plan.
  entry: prereg check --staged
  language: python
  # pre-commit never passes a deleted file, so a filter on names would miss a deletion.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
