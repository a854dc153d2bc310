- id: prereg-check
  name: prereg check
  description: Stop a commit that would take a locked study off its plan.
  entry: prereg check --staged
  language: python
  # These are pip's arguments. `check` needs few of the project's libraries, and all take 500 MiB.
  additional_dependencies:
    - --no-deps
    - --constraint=constraints.txt
    - annotated-types
    - pydantic
    - pydantic-core
    - ruamel.yaml
    - typing-extensions
    - typing-inspection
  # pre-commit never passes a deleted file, so a filter on names would miss a deletion.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
