import hashlib
from unittest import mock

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prereg.guard import files
from prereg.guard.locks.pins import covers


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([b"a", b"\r", b"\n", b"\r\n"])).map(b"".join), st.integers(1, 5))
def test_crlf_is_read_as_lf_wherever_the_chunks_end(tmp_path, content, chunk):
    (tmp_path / "file").write_bytes(content)
    with mock.patch.object(files, "CHUNK", chunk):
        digest = files.file_digest(tmp_path / "file")
    assert digest == hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
    assert digest == files.content_digest(content)


def test_binary_files_are_hashed_as_they_are():
    assert files.content_digest(b"\0\r\n") == hashlib.sha256(b"\0\r\n").hexdigest()


def test_patterns_match_as_glob_does(tmp_path):
    names = ["a/x.csv", "a/b/x.csv", "a/b/c/y.csv", "a/b/y.txt", "ab/x.csv", "x.csv"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for pattern in ["a/*.csv", "a/*/*.csv", "a/**/*.csv", "**/x.csv", "a?/[xy].csv", "*.csv"]:
        expected = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob(pattern)}
        assert {name for name in names if covers(pattern, name)} == expected
