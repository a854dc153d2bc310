"""The folder that a cell runs in."""

import errno
import os

from prereg.engine.own.folder import link


def test_data_are_copied_where_they_cannot_be_linked(tmp_path, monkeypatch):
    def across_drives(*_):
        raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))

    monkeypatch.setattr(os, "link", across_drives)
    monkeypatch.setattr(os, "symlink", across_drives)
    (tmp_path / "data").write_text("1,2")
    link(tmp_path / "data", tmp_path / "seen")
    assert (tmp_path / "seen").read_text() == "1,2"
