"""The GitHub Actions workflow that verifies a study on each push."""

from pathlib import Path

from ...guard.files import shown_path, write_whole
from ...guard.study import Study
from ...spec.errors import BadInput
from .init import is_taken

PATH = ".github/workflows/prereg.yml"
WORKFLOW = b"""\
# Verifies the study on each push. Set the repository variable PREREG_URL to prereg's git URL.
name: prereg
on: [push, pull_request]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      # Versions before 6.0.2 turn an annotated tag into a lightweight one, which is no lock.
      - uses: actions/checkout@v6.0.2
        with:
          fetch-depth: 0
          fetch-tags: true
          lfs: true
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install prereg
        run: pip install "prereg-engine[readstat] @ git+${PREREG_URL:?set this repository variable}"
        env:
          PREREG_URL: ${{ vars.PREREG_URL }}
      - name: Verify, or check the draft while nothing is locked
        run: |
          if [ -n "$(git tag --list 'prereg-v*')" ]; then prereg verify; else prereg check; fi
"""


def write_workflow(study: Study) -> Path:
    """GitHub looks in the top folder alone, and commands find the study from there."""
    if is_taken(file := study.git.top / PATH, WORKFLOW):
        raise BadInput(
            f"Your {shown_path(file)} is in the way. Move it aside, and run `prereg init --github`."
        )
    write_whole(file, WORKFLOW)
    return file
