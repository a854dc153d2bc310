"""What a scan experiment registers, and what it refuses."""

import json
from copy import deepcopy

import pytest
from prereg.engine.execution.work import Setup
from prereg.engine.kinds import scan
from prereg.engine.kinds.scan.resample import resample
from prereg.spec.errors import BadInput
from prereg.spec.load import load_plan
from prereg.spec.plan.cells import cells_of
from scan_volumes import experiment, registration, serve, voxels, write_volume


def setup_of(root, location=".", volumes=("a", "b"), **changes):
    study = registration(location, list(volumes), **changes)
    return Setup(root, load_plan({"prereg/v1.yaml": json.dumps(study).encode()}), {}, {}, root)


SHIPPED = experiment().model_dump()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"location": "ftp://127.0.0.1/scans"}, "http:// or https://"),
        ({"location": "http://ada:secret@127.0.0.1"}, "no password"),
        ({"location": "/scans"}, "from the study's folder"),
        ({"volumes": ["a", "a"]}, "listed twice"),
        ({"volumes": ["a", "a/"]}, "path under"),
        ({"volumes": ["../a"]}, "path under"),
        ({"array": "/0"}, "inside each volume"),
        ({"sampling": SHIPPED["sampling"] | {"bases": [2, 3, 4]}}, "no common factor"),
        ({"score": SHIPPED["score"] | {"clamp": [100, 0]}}, "lower number first"),
        ({"metrics": SHIPPED["metrics"] | {"percentiles": [99, 1]}}, "lower number first"),
        ({"sampling": {"spread": 7}}, "per_shard"),
    ],
)
def test_mistakes_are_refused(tmp_path, changes, message):
    with pytest.raises(BadInput, match=message):
        setup_of(tmp_path, **changes)


def test_inspect_makes_no_request(tmp_path):
    with serve(tmp_path) as server:
        design = scan.inspect(setup_of(tmp_path, server.url), "resample")
    assert (server.requests, design.warnings, len(design.outline)) == ([], [], 2 * 2 * 3)


def test_inspect_finds_an_arm_that_cannot_be_filled(tmp_path):
    setup = setup_of(tmp_path, chunks=[24, 48, 342, 343])
    (flaw,) = scan.inspect(setup, "resample").warnings
    assert "343 chunks" in flaw


def test_inspect_names_a_missing_folder_or_extra(tmp_path, monkeypatch):
    with pytest.raises(BadInput, match="no folder scans"):
        scan.inspect(setup_of(tmp_path, "scans"), "resample")
    monkeypatch.setattr(scan, "find_spec", lambda name: name != "zarr")
    with pytest.raises(BadInput, match=r"needs zarr.*`scan` extra"):
        scan.inspect(setup_of(tmp_path), "resample")


def test_the_arms_of_a_volume_share_one_task(tmp_path):
    setup = setup_of(tmp_path)
    jobs = scan.jobs(setup, cells_of(setup.plan, "resample"))
    a48, a24, b48, b24 = (next(job.steps)[0].key for job in jobs)
    assert a48 == a24 != b48 == b24


def test_more_volumes_or_arms_leave_a_cell_as_it_was(tmp_path):
    plans = [setup_of(tmp_path).plan, setup_of(tmp_path, ".", "abc", chunks=[96, 48, 24]).plan]
    old, new = (
        p.experiments["resample"].settings(p.data, {"volume": "a", "chunks": 48}) for p in plans
    )
    assert old == new
    assert {"location", "array", "sampling", "metrics", "score"} <= old.keys()


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    root = tmp_path_factory.mktemp("volumes")
    values = voxels((64, 16, 16), top=16)
    values[1::16] = values[:, 4:8, 4:8] = 0  # dead planes and absent chunks
    write_volume(root / "v", values)
    return root, scores(root)


def scores(root, **changes):
    cell = resample(root, experiment(**changes), "v", [5])[5]
    return [(row["score"], row["score_std"], row["range"]) for row in cell.rows["runs"]]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("sampling.spread", 3),
        ("sampling.bases", [3, 2, 5]),
        ("sampling.min_present", 0.9),
        ("sampling.tries", 3),
        ("sampling.per_shard", 1),
        ("metrics.saturated", 3),
        ("metrics.percentiles", [25, 75]),
        ("metrics.dead_neighbours", 1.0),
        ("metrics.dead_chunk", 1.0),
        ("metrics.decimals", 0),
        ("score.clamp", [90, 100]),
        ("score.decimals", 3),
        *((f"score.terms.{n}.weight", 5) for n in range(5)),
        *((f"score.terms.{n}.full_at", 500) for n in range(5)),
    ],
)
def test_every_registered_number_changes_the_result(measured, path, value):
    root, before = measured
    section, *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    changed = parent = deepcopy(SHIPPED[section])
    for step in steps:
        parent = parent[step]
    parent[last] = value
    assert scores(root, **{section: changed}) != before
