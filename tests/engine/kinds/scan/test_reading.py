"""Sampling synthetic volumes from a folder and over loopback HTTP."""

import gzip
import json
import shutil
import socket
import time

import numpy as np
import pytest
import scan_reference as reference
import zarr
from failing import cell_fails
from prereg.engine.kinds.scan import resample as module
from prereg.engine.kinds.scan import sources
from scan_volumes import BYTES, experiment, serve, voxels, write_volume
from zarr.codecs import ShardingCodec, ZstdCodec

SHARD, CHUNK = 12, 4
GZIP = {"name": "gzip", "configuration": {"level": 1}}


def read(root, sizes=(4,), **changes):
    return module.resample(root, experiment(**changes), "v", sizes)


def runs_of(cell):
    return {row["run"]: row for row in cell.rows["runs"]}


def chunks_of(cell, run):
    return [row["chunk"] for row in cell.rows["chunks"] if row["run"] == run]


@pytest.fixture(scope="module")
def ragged(tmp_path_factory):
    """Edge shards and chunks on all axes, missing and sparse shards, holes and a dead plane."""
    values = voxels((110, 45, 37), top=60)
    holes = np.random.default_rng(1).random((28, 12, 10)) < 0.3
    values[np.kron(holes, np.ones((CHUNK,) * 3, bool))[:110, :45, :37]] = 0
    values[24:36] = values[48:60, :24] = values[73, 12:24, :12] = 0
    values[48:60:12, 0:24:12, ::12] = 7  # one chunk of 27
    root = tmp_path_factory.mktemp("ragged")
    write_volume(root / "v", values, SHARD, CHUNK)
    return root, values, read(root, [24, 48, 500])


@pytest.fixture
def small(tmp_path):
    write_volume(tmp_path / "v", voxels((16, 16, 16)))
    return tmp_path


def first_shard(root, run="A"):
    return root.joinpath("v", "0", "c", *map(str, reference.runs((2, 2, 2))[run][0]))


def test_zarr_reads_the_tests_volumes_alike(small):
    assert (zarr.open_array(small / "v" / "0")[...] == voxels((16, 16, 16))).all()


@pytest.mark.parametrize("size", [24, 48, 500])
def test_runs_match_the_plain_computation(ragged, size):
    _, values, cells = ragged
    rows, plain = runs_of(cells[size]), {}
    for run in "AB":
        taken, _ = reference.sample(values, SHARD, CHUNK, run, size)
        plain[run] = reference.summary(taken.values())
        assert chunks_of(cells[size], run) == list(taken)
        ours = {name: rows[run][name] for name in plain[run]}
        assert ours == pytest.approx(plain[run], abs=1.01e-4)  # one step of the stored means
        assert (rows[run]["shared_chunks"], rows[run]["error"]) == (0, None)
    assert rows["pooled"]["score"] == (reference.pooled(*plain.values()) if size < 500 else None)


def test_skipped_shards_are_counted_by_kind(ragged):
    root, _, cells = ragged
    pooled = runs_of(cells[500])["pooled"]
    stored = [root.joinpath("v/0/c", *map(str, s)).exists() for s in reference.order((10, 4, 4))]
    assert pooled["missing_shards"] == stored.count(False) >= 16
    # The two shards that end the last axis have 9 chunks, so their one is enough.
    assert (pooled["sparse_shards"], pooled["malformed_shards"]) == (6, 0)


def test_both_arms_read_each_index_and_scored_chunk_once(ragged):
    root, values, cells = ragged
    with serve(root) as server:
        assert read(root, [24, 48], location=server.url) == {24: cells[24], 48: cells[48]}
    visited = [s for run in "AB" for s in reference.sample(values, SHARD, CHUNK, run, 48)[1]]
    indexes = [path for path, wanted in server.requests if wanted == f"bytes=-{27 * 16 + 4}"]
    assert indexes == list(dict.fromkeys(indexes))
    assert sorted(indexes) == sorted(f"v/0/{shard}" for shard in visited)
    assert len(server.requests) == len(set(server.requests)) == 1 + len(visited) + 96
    assert len(server.connections) == 1


def test_an_arm_is_the_same_when_read_alone(ragged):
    root, _, cells = ragged
    assert read(root, [24]) == {24: cells[24]}


@pytest.mark.parametrize("index_location", ["start", "end"])
def test_a_compressed_volume_that_zarr_wrote(small, index_location):
    codec = ShardingCodec(
        chunk_shape=(4, 4, 4), codecs=[BYTES, ZstdCodec()], index_location=index_location
    )
    zarr.create_array(
        small / "other" / "v",
        data=voxels((16, 16, 16)),
        chunks=(8, 8, 8),
        serializer=codec,
        compressors=None,
    )
    ours, plain = read(small / "other", array="")[4], read(small)[4]
    assert ours.rows["chunks"] == plain.rows["chunks"] != []


@pytest.mark.parametrize(("stored", "sparse"), [(2, 0), (1, 1)])
def test_a_shard_of_exactly_five_percent_stays(tmp_path, stored, sparse):
    values = np.zeros((2, 4, 5), np.uint8)
    values.flat[:stored] = 9
    write_volume(tmp_path / "v", values, shard=5, chunk=1)
    pooled = runs_of(read(tmp_path)[4])["pooled"]
    assert (pooled["sparse_shards"], pooled["decoded"]) == (sparse, 1 - sparse)


def test_the_digest_follows_the_bytes_that_the_run_read(small):
    before = runs_of(read(small)[4])
    content = bytearray(first_shard(small).read_bytes())
    content[3 * 64] ^= 1  # the fourth chunk, which is not read
    first_shard(small).write_bytes(content)
    assert runs_of(read(small)[4]) == before
    content[0] ^= 1
    first_shard(small).write_bytes(content)
    after = runs_of(read(small)[4])
    assert after["A"]["digest"] != before["A"]["digest"]
    assert after["B"] == before["B"]


def test_shared_chunks_are_counted(small, monkeypatch):
    monkeypatch.setattr(module, "deal", lambda order: (order, order[1:]))
    assert runs_of(read(small)[4])["A"]["shared_chunks"] == 2


@pytest.mark.parametrize("damage", [lambda b: b[:-1] + b"?", lambda b: b[:20], lambda b: b""])
def test_a_malformed_index_skips_its_shard(small, damage):
    first_shard(small).write_bytes(damage(first_shard(small).read_bytes()))
    cells = read(small)
    a = runs_of(cells[4])["A"]
    assert (a["malformed_shards"], a["missing_shards"], a["decoded"]) == (1, 0, 4)
    with serve(small) as server:
        assert read(small, location=server.url) == cells


def test_a_corrupt_chunk_is_passed_over(tmp_path):
    write_volume(tmp_path / "v", voxels((16, 16, 16)), codecs=[BYTES, GZIP], encode=gzip.compress)
    first_shard(tmp_path).write_bytes(b"??" + first_shard(tmp_path).read_bytes()[2:])
    cell = read(tmp_path)[4]
    assert runs_of(cell)["A"]["undecodable_chunks"] == 1
    assert [name.split("#")[1] for name in chunks_of(cell, "A")] == ["1", "3", "0", "1"]


def edit_metadata(root, **changes):
    path = root / "v" / "0" / "zarr.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "error"),
    [
        (lambda root: (root / "v/0/zarr.json").unlink(), "zarr.json is missing"),
        (lambda root: (root / "v/0/zarr.json").write_text("{"), "does not describe"),
        (lambda root: (root / "v/0/zarr.json").write_text("[]"), "does not describe"),
        (lambda root: edit_metadata(root, shape=[-16, 16, 16]), "does not describe"),
        (lambda root: edit_metadata(root, shape=[16.0, 16, 16]), "does not describe"),
        (lambda root: edit_metadata(root, data_type="uint16"), "uint8"),
        (lambda root: edit_metadata(root, codecs=[BYTES]), "sharding_indexed"),
        (lambda root: shutil.rmtree(root / "v/0/c"), "no chunk decoded, missing shards: 4"),
        (
            lambda root: write_volume(root / "v", voxels((16, 16, 16)), codecs=[BYTES, GZIP]),
            "no chunk decoded, undecodable chunks: 24",
        ),
    ],
)
def test_an_unreadable_volume_is_a_result(small, damage, error):
    damage(small)
    cells = read(small)
    rows = runs_of(cells[4])
    assert error in rows["A"]["error"] and error in rows["B"]["error"]
    assert [(row["decoded"], row["score"]) for row in rows.values()] == [(0, None)] * 3
    with serve(small) as server:
        assert read(small, location=server.url) == cells


FAULTS = {
    "HTTP 503": lambda h: h.answer(503),
    "HTTP 403": lambda h: h.answer(403),
    "HTTP 429": lambda h: h.answer(429),
    "IncompleteRead": lambda h: h.answer_range(cut=3),
    "does not honour Range": lambda h: h.answer_range(shift=1),
    "closed connection": lambda h: None,
    "web page": lambda h: h.answer(200, b"<p>Log in", {"Content-Type": "text/html"}),
}
STAGES = {
    "metadata": lambda path, wanted: path.endswith("zarr.json"),
    "index": lambda path, wanted: wanted.startswith("bytes=-"),
    "chunk": lambda path, wanted: wanted == "bytes=64-127",
}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("reason", FAULTS)
def test_a_network_fault_fails_the_cell(small, reason, stage):
    with serve(small) as server, cell_fails(reason):
        server.fault, server.when = FAULTS[reason], STAGES[stage]
        read(small, location=server.url)


@pytest.fixture
def two(small):
    shutil.copytree(small / "v", small / "w")
    return small


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("status", [401, 403, 500])
def test_a_volume_that_is_refused_alone_is_a_result(two, status, stage):
    with serve(two) as server:
        server.fault = lambda h: h.answer(status)
        server.when = lambda path, wanted: path.startswith("v/") and STAGES[stage](path, wanted)
        a = runs_of(read(two, location=server.url, volumes="vw")[4])["A"]
    assert f"cannot be read: the server answered HTTP {status}" in a["error"]
    assert a["decoded"] == (stage == "chunk")


@pytest.mark.parametrize(
    ("status", "stage", "whose"),
    [(403, "metadata", "vw"), (403, "index", "vw"), (404, "metadata", "vw"), (503, "index", "v")],
)
def test_a_fault_of_the_server_is_not_blamed_on_a_volume(two, status, stage, whose):
    with serve(two) as server, cell_fails("`prereg retry`"):
        server.fault = lambda h: h.answer(status)
        server.when = lambda path, wanted: path[0] in whose and STAGES[stage](path, wanted)
        read(two, location=server.url, volumes="vw")


def test_a_refusal_that_passes_leaves_no_trace(two):
    with serve(two) as server:
        server.fault, server.when = lambda h: h.answer(403), lambda *_: len(server.requests) == 3
        assert read(two, location=server.url, volumes="vw") == read(two)


def test_a_broken_link_is_the_volumes_fault_while_another_can_be_read(small):
    (small / "v").rename(small / "w")
    (small / "v").symlink_to("moved")
    error = runs_of(read(small, volumes="vw")[4])["B"]["error"]
    assert error == "zarr.json cannot be read: a link to it is broken"
    (small / "w").rename(small / "gone")
    with cell_fails("Check the disk"):
        read(small, volumes="vw")


def test_a_server_that_ignores_range_fails_the_cell(small):
    with serve(small) as server, cell_fails("does not honour Range"):
        server.fault, server.when = lambda h: h.answer(200, h.content), lambda *request: True
        read(small, location=server.url)
    assert server.requests[-1][0] != "v/0/zarr.json"  # for which the whole file is a right answer


def test_a_shard_that_vanishes_fails_the_cell(small):
    with serve(small) as server, cell_fails("vanished"):
        server.fault, server.when = lambda h: h.answer(404), STAGES["chunk"]
        read(small, location=server.url)


def test_a_silent_server_fails_the_cell(small, monkeypatch):
    monkeypatch.setattr(sources, "TIMEOUT", 0.1)
    with serve(small) as server, cell_fails("timed out"):
        server.fault = lambda h: time.sleep(1)
        read(small, location=server.url)


def test_a_refused_connection_fails_the_cell(small):
    with socket.socket() as ours, cell_fails(r"refused|timed out"):
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        read(small, location=f"http://127.0.0.1:{ours.getsockname()[1]}")


def test_a_disk_that_is_not_mounted_fails_the_cell(tmp_path):
    with cell_fails("Check the disk"):
        read(tmp_path)
    (tmp_path / "v").symlink_to(tmp_path / "elsewhere")
    with cell_fails("Check the disk") as failure:
        read(tmp_path)
    assert str(tmp_path) not in failure.value.reason.in_full()


def test_a_missing_codec_fails_the_cell(tmp_path):
    write_volume(tmp_path / "v", voxels((8, 8, 8)), codecs=[{"name": "volcomp"}])
    with cell_fails("'volcomp', which stock zarr-python lacks"):
        read(tmp_path)


@pytest.mark.parametrize("error", [ImportError, OSError, RuntimeError])
def test_a_codec_that_cannot_run_fails_the_cell(tmp_path, monkeypatch, error):
    async def broken(*arguments):
        raise error("the native library is missing")

    write_volume(tmp_path / "v", voxels((8, 8, 8)), codecs=[BYTES, GZIP], encode=gzip.compress)
    monkeypatch.setattr(zarr.codecs.GzipCodec, "decode", broken)
    with cell_fails("does not run on this machine"):
        read(tmp_path)
