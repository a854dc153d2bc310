"""The study as it is shipped, on synthetic files laid out like the two downloads."""

import json

from small_study import write_downloads
from support import Repo

ADR = "prereg/decisions/ADR-0009.yaml"


def test_the_four_versions_lock_in_turn(tmp_path):
    repo = Repo.create(tmp_path)
    repo.prereg("init", "--from", "driftwatch")
    missing = repo.prereg("lock", "--yes", expect=2).text
    assert "IQSeC-Lab/LAMDA" in missing and "1Uf-LebLWyi9eCv97iBal7kL1NgiGEsv_" in missing
    assert not repo.git("tag")

    write_downloads(tmp_path, per_slot=1_500, months=16)
    for version in (1, 2, 3, 4):
        assert f"Locked as prereg-v{version}" in repo.prereg("lock", "--yes").out
        holds_the_record = ADR in json.dumps(json.loads(repo.read(f"prereg/v{version}.lock")))
        assert holds_the_record == (version == 2)
    repo.prereg("check")
