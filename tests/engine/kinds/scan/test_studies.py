"""Both shipped studies through the command line; `scan` on synthetic volumes only."""

import csv
import json
import re
import shutil
from itertools import product
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
import scan_reference as reference
from ruamel.yaml import YAML
from scan_volumes import BYTES, STUDIES, registration, serve, voxels, write_volume
from scipy.stats import spearmanr
from support import PROJECT, Repo

PUBLISHED = json.loads((Path(__file__).parent / "published" / "expected.json").read_text())
REPORTED = {
    "rho": "spearman_rho",
    "mean_abs_diff": "mean_abs_diff",
    "shift": "mean_shift_b_minus_a",
    "shift_sd": "sd_shift",
    "top10": "top10_overlap",
}


def run(repo, *questions, expect=0):
    """Each question's one stratum, with its estimates' values beside the other keys."""
    results = repo.prereg("run", *(questions or ["--all"]), "--json", expect=expect).json
    results = results if isinstance(results, list) else [results]
    assert {result["standing"] for result in results} == {"registered"}
    strata = {result["question"]: result["strata"][0] for result in results}
    return {q: s | {k: e["value"] for k, e in s["estimates"].items()} for q, s in strata.items()}


def table(repo, name):
    rows = csv.DictReader(repo.read(f"results/H1/{name}.csv").splitlines())
    return {row.pop("volume"): {key: float(value) for key, value in row.items()} for row in rows}


def locked(path, study, text=None):
    repo = Repo.create(path, text and {"prereg/v1.yaml": text.encode()}, copy=STUDIES / study)
    repo.prereg("lock", "--yes")
    return repo


@pytest.fixture(scope="module")
def stability(tmp_path_factory):
    repo = locked(tmp_path_factory.mktemp("stability"), "stability")
    return repo, run(repo)


def test_the_published_verdict_recomputes(stability):
    repo, found = stability
    h1, published = found["H1"], PUBLISHED["v2"]
    assert (h1["verdict"], h1["n"], len(h1["excluded"])) == ("FAIL", 48, 16)
    for ours, theirs in REPORTED.items():
        assert h1[ours] == pytest.approx(published["primary"][theirs], abs=1e-12)
    assert table(repo, "rank_bands") == published["rank_bands"]
    assert len(published["rank_bands"]) == 48
    assert not (repo.path / "results/H1/ranking.csv").exists()
    assert found["H2"]["volumes"] == found["H2"]["n"] == published["secondary"]["eligible"]


def assert_the_earlier_figures(found):
    variance, earlier = found["variance"], found["earlier"]
    assert [round(variance[k], 2) for k in ("between", "within")] == [134.45, 406.30]
    assert round(variance["difference_sd_24"], 2) == 5.82
    for n, published in PUBLISHED["variance_components"]["iid_predicted_reliability"].items():
        assert round(variance[f"reliability_{n}"], 3) == published
    digits = {"rho": 5, "linear": 3, "mean_abs_diff": 2, "shift": 2, "shift_sd": 1, "top10": 0}
    assert [round(earlier[k], n) for k, n in digits.items()] == [
        0.62814,
        0.609,
        7.95,
        5.46,
        10.1,
        4,
    ]


def test_the_earlier_figures_recompute(stability):
    assert_the_earlier_figures(stability[1])


def test_a_lower_gate_gives_another_verdict(tmp_path):
    text = (STUDIES / "stability/prereg/v1.yaml").read_text()
    repo = locked(tmp_path, "stability", text.replace("0.85", "0.7").replace("0.8499", "0.69"))
    assert run(repo, "H1")["H1"]["verdict"] == "PASS"
    assert sorted(row["rank"] for row in table(repo, "ranking").values()) == list(range(1, 49))


def test_the_scan_study_lists_the_published_volumes():
    lines = (STUDIES / "scan/prereg/v1.yaml").read_text().splitlines()
    listed = [line.split()[-1] for line in lines if line.endswith(".zarr")]
    rows = csv.DictReader((STUDIES / "stability/data/scores.csv").read_text().splitlines())
    assert listed == sorted({row["volume"] for row in rows})
    assert len(listed) == 64


def scan_study(path, location, volumes, *, gradient_weight=30):
    """The shipped registration on a few volumes, of which four must be eligible."""
    study = registration(location, list(volumes))
    study["constants"]["min_eligible"] = 4
    study["rules"]["gate"]["examples"] = []
    study["experiments"]["resample"] |= {"workers": 1}
    study["questions"]["read"] = {
        "hypothesis": "Each scored chunk has a row.",
        "experiment": "resample",
        "rows": "chunks",
        "estimates": {"scored": "count(score)"},
    }
    study["experiments"]["resample"]["score"]["terms"][1]["weight"] = gradient_weight
    return locked(path, "scan", json.dumps(study, indent=1))


@pytest.fixture(scope="module")
def volumes(tmp_path_factory):
    """Five full volumes, and one that can fill only the arm of 24 chunks."""
    folder = tmp_path_factory.mktemp("volumes")
    made = {f"full {n}.zarr": voxels((32, 32, 32), seed=n, top=10 + 9 * n) for n in range(5)}
    made["small.zarr"] = voxels((32, 32, 16), top=30)
    for name, values in made.items():
        write_volume(folder / name, values)
    return folder, made


def plain_scores(made, size):
    scores = {}
    for name, values in made.items():
        taken = [reference.sample(values, 8, 4, run, size)[0] for run in "AB"]
        a, b = (reference.summary(chunks.values()) for chunks in taken)
        if a["decoded"] == b["decoded"] == size:
            scores[name] = (a["score"], b["score"], reference.pooled(a, b))
    return scores


def test_the_scan_study_over_http_through_an_outage(tmp_path, volumes):
    folder, made = volumes
    with serve(folder) as server:
        repo = scan_study(tmp_path, server.url, [*made, "gone.zarr"])
        repo.prereg("plan")
        assert server.requests == []

        server.fault = lambda handler: handler.answer(503)
        server.when = lambda path, wanted: path == "full 2.zarr/0/c/1/1/1"
        assert run(repo, "H1", expect=4)["H1"]["verdict"] == "not_computed"
        server.fault = None
        again = len(server.requests) - len(set(server.requests))
        assert again == 2  # once for both arms; a zarr.json and an index vouch for the server

        server.requests.clear()
        repo.prereg("retry", "resample", "--reason", "The server was down.")
        found = run(repo)
        assert len(server.requests) == 1 + 48 + 96  # only the volume that failed

    for question, size, n in [("H1", 48, 5), ("H2", 24, 6)]:
        a, b, _ = np.array(list(plain_scores(made, size).values())).T
        assert found[question]["n"] == len(a) == n
        assert found[question]["rho"] == pytest.approx(spearmanr(a, b).statistic)
        assert found[question]["shift"] == pytest.approx((b - a).mean())
    assert found["H2"]["over_earlier"] == pytest.approx(found["H2"]["rho"] - 0.628)
    assert (found["H1"]["verdict"], found["overlap"]["shared"]) == ("PASS", 0)
    pooled = {name: scores[2] for name, scores in plain_scores(made, 48).items()}
    ranks = enumerate(sorted(pooled, key=pooled.get, reverse=True), 1)
    assert table(repo, "ranking") == {name: {"rank": rank} for rank, name in ranks}
    listed = {json.dumps(e["unit"]): e["values"] for e in found["H1"]["excluded"]}
    gone, small = (listed[unit] for unit in sorted(listed))
    assert (gone["A.error"], small["A.decoded"]) == ("zarr.json is missing", 32)
    assert found["read"]["scored"] == 2 * (5 * 48 + 32 + 6 * 24)
    assert_the_earlier_figures(found)


def test_a_score_weight_changes_the_result_and_a_changed_volume_shows(tmp_path, volumes):
    folder, made = volumes
    shutil.copytree(folder, tmp_path / "volumes")
    repo = scan_study(tmp_path / "study", "../volumes", made, gradient_weight=-30)
    found = run(repo, "H1")["H1"]
    registered = plain_scores(made, 48)
    a, b, _ = np.array(list(registered.values())).T
    assert found["shift"] != pytest.approx((b - a).mean())
    published = table(repo, "ranking" if found["verdict"] == "PASS" else "rank_bands")
    assert min(published[max(registered, key=registered.get)].values()) > 1

    repo.commit()
    shard = tmp_path / "volumes/small.zarr/0/c/0/0/0"
    shard.write_bytes(bytes([shard.read_bytes()[0] ^ 1]) + shard.read_bytes()[1:])
    assert "small.zarr" in repo.prereg("verify", "--rerun", expect=1).text


def test_a_chunk_shared_in_any_arm_or_volume_overrides_the_verdict(tmp_path):
    """The sampler cannot share one, so a table of made-up rows stands in for it."""
    study = registration(".", ["unused"])
    study["data"]["rows"] = {"path": "rows.csv"}
    study["experiments"]["resample"] = {"kind": "table", "data": "rows"}
    rows = ["volume,chunks,run,decoded,score,shared_chunks,error"]
    for n, size, name in product(range(48), (48, 24), ("A", "B", "pooled")):
        rows.append(f"v{n},{size},{name},{size},{n},0,")
    for size, name in product((48, 24), ("A", "B", "pooled")):
        rows.append(f"ineligible,{size},{name},3,1,{int(size == 24)},short")
    (tmp_path / "rows.csv").write_text("\n".join(rows))
    repo = locked(tmp_path, "scan", json.dumps(study, indent=1))
    found = run(repo, "H1")["H1"]
    assert (found["verdict"], found["n"], found["rho"]) == ("PROTOCOL_VIOLATION", 48, 1)
    assert not list(repo.path.glob("results/H1/rank*.csv"))


def test_the_manuals_example_with_no_readable_volume(tmp_path):
    example = re.search(r"```yaml\n(.*?)```", (PROJECT / "docs/scan.md").read_text(), re.DOTALL)
    study = registration(".", [])
    study["experiments"] |= YAML(typ="safe").load(example[1])["experiments"]
    (tmp_path / "volumes" / "a.zarr").mkdir(parents=True)
    repo = locked(tmp_path, "scan", json.dumps(study, indent=1))
    assert run(repo, "H1", expect=4)["H1"]["verdict"] == "not_computed"

    write_volume(tmp_path / "volumes" / "a.zarr", voxels((8, 8, 8)))
    repo.prereg("retry", "resample", "--reason", "One volume is there now.")
    found = run(repo, "H1")["H1"]
    assert (found["verdict"], found["n"], found["rho"]) == ("INSUFFICIENT", 0, None)
    errors = [unit["values"]["B.error"] for unit in found["excluded"]]
    assert errors.count("zarr.json is missing") == 2


PLUGIN = {
    "mirror_codec.py": """
        from dataclasses import dataclass
        from zarr.abc.codec import BytesBytesCodec

        @dataclass(frozen=True)
        class Mirror(BytesBytesCodec):
            is_fixed_size = True
            from_dict = classmethod(lambda cls, data: cls())
            to_dict = lambda self: {"name": "mirror"}
            compute_encoded_size = lambda self, size, spec: size

            async def _decode_single(self, content, spec):
                return spec.prototype.buffer.from_bytes(content.to_bytes()[::-1])
        """,
    "mirror_codec-1.dist-info/METADATA": "Name: mirror-codec\nVersion: 1\n",
    "mirror_codec-1.dist-info/entry_points.txt": "[zarr.codecs]\nmirror = mirror_codec:Mirror\n",
}


def test_a_missing_codec_gives_no_verdict_until_it_is_installed(tmp_path, volumes, monkeypatch):
    made = dict(list(volumes[1].items())[:3])
    for name, values in made.items():
        codecs = [BYTES, {"name": "mirror"}]
        write_volume(tmp_path / name, values, codecs=codecs, encode=lambda b: b[::-1])
    repo = scan_study(tmp_path / "study", "..", made)
    ran = repo.prereg("run", "H1", expect=4)
    assert "stock zarr-python lacks" in " ".join(ran.text.split())
    assert run(repo, "H1", expect=4)["H1"]["verdict"] == "not_computed"

    for name, text in PLUGIN.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(dedent(text))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    repo.prereg("retry", "resample", "--reason", "Installed the codec.")
    (found,) = repo.spawn("run", "H1", "--json").json["strata"]
    a, b, _ = np.array(list(plain_scores(made, 48).values())).T
    assert found["estimates"]["shift"]["value"] == pytest.approx((b - a).mean())
    assert (found["verdict"], found["n"]) == ("INSUFFICIENT", 3)  # now truly: four are needed
    assert table(repo, "rank_bands").keys() == made.keys()
