"""A server or a zarr.json that is unusual, but sound, gives the same sample."""

import json

import pytest
from failing import cell_fails
from prereg.engine.kinds.scan.resample import resample
from scan_volumes import experiment, serve, voxels, write_volume


@pytest.fixture
def folder(tmp_path):
    write_volume(tmp_path / "v", voxels((16, 16, 16)))
    return tmp_path


def rows(folder, **changes):
    return resample(folder, experiment(**changes), "v", (4,))[4].rows


def refusal(handler):
    handler.answer(416, headers={"Content-Range": f"bytes */{len(handler.content)}"})


@pytest.mark.parametrize("fault", [refusal, lambda handler: handler.answer(416)])
@pytest.mark.parametrize("refused", ["bytes=-", "bytes=0-16777215"])
def test_a_server_that_wants_exact_ranges(folder, fault, refused):
    with serve(folder) as server:
        server.fault, server.when = fault, lambda _, wanted: (wanted or "").startswith(refused)
        assert rows(folder, location=server.url) == rows(folder)


@pytest.mark.parametrize("fault", [refusal, lambda handler: handler.answer(416)])
def test_a_server_that_refuses_every_range_fails_the_cell(folder, fault):
    with serve(folder) as server, cell_fails("416"):
        server.fault = fault
        rows(folder, location=server.url)


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ('{"name": "crc32c"}', '"crc32c"'),
        ('{"name": "crc32c"}', '{"name": "crc32c", "must_understand": true}'),
        ('{"name": "default"}', '"default"'),
        ('"uint8"', '{"name": "uint8"}'),
        ('"fill_value"', '"note": {"name": "x", "must_understand": false}, "fill_value"'),
    ],
)
def test_other_spellings_of_the_metadata(folder, usual, other):
    expected, file = rows(folder)["chunks"], folder / "v/0/zarr.json"
    assert expected and usual in file.read_text()
    file.write_text(json.dumps(json.loads(file.read_text().replace(usual, other))))
    assert rows(folder)["chunks"] == expected
