"""Byte ranges of a volume's files, from a folder or over HTTP.

A negative start counts from the end of the file.

`None` means that the file does not exist, and a short answer that the file ends there. Whatever
leaves either in doubt fails the cell: a shard skipped by mistake would change the sample. zarr's
own HTTP store is not used, since it cannot be held to that. A file that is there and is not given
is `Denied`, which may be the fault of this volume alone.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter

from ....spec.kinds.scan import ScanExperiment
from ....spec.reasons import quoting
from ...execution.work import CellFailed

TIMEOUT = 60  # seconds of silence
RECONNECTS = 2  # servers close kept connections when they like
UNSATISFIABLE = 416
AS_STORED = {"Accept-Encoding": "identity"}
DENIALS = (400, 401, 403, 423, 451, 500)  # unlike 429 or 503, these may be about one file


class Denied(Exception):
    """`what` is the same on every machine; `failure` is for when no volume can be read."""

    def __init__(self, what: str, failure: CellFailed) -> None:
        super().__init__(what)
        self.failure = failure


@dataclass(frozen=True)
class Folder:
    location: Path
    path: str

    def read(self, key: str, start: int, length: int) -> bytes | None:
        file = self.location / self.path / key
        try:
            with file.open("rb") as stream:
                size = stream.seek(0, os.SEEK_END)
                stream.seek(span(start, length, size).start)
                return stream.read(length)
        except OSError as error:
            absent = isinstance(error, FileNotFoundError | NotADirectoryError)
            if absent and not self.is_cut_off(file):
                return None
            detail = (
                f"{error.strerror}. Check the disk, its links and its permissions, "
                "then `prereg retry`."
            )
            failure = CellFailed(quoting("failed", f"Cannot read {self.path}/{key}", detail))
            why = "a link to it is broken" if absent else error.strerror
            raise Denied(f"{key} cannot be read: {why}", failure) from error

    def is_cut_off(self, file: Path) -> bool:
        """A disk that is not mounted leaves a broken link, or no volumes at all."""
        broken = any(path.is_symlink() and not path.exists() for path in (file, *file.parents))
        return broken or not any(self.location.glob("*"))


@dataclass(frozen=True)
class Server:
    session: requests.Session
    url: str

    def read(self, key: str, start: int, length: int) -> bytes | None:
        url = f"{self.url}/{key}"
        try:
            with self.get(url, start, length) as response:
                if response.status_code != UNSATISFIABLE:
                    return body_of(response, start, length)
            # The file may end before the range, or the server may want only exact ones.
            if not (exact := span(start, length, self.size(url, response))):
                return b""
            with self.get(url, exact.start, len(exact)) as response:
                return body_of(response, exact.start, len(exact))
        except (requests.RequestException, BadAnswer) as error:
            detail = f"{cause_of(error)}. Once the network or the server is mended, `prereg retry`."
            failure = CellFailed(quoting("failed", f"Cannot read {url}", detail), log=str(error))
            if isinstance(error, Refusal):
                raise Denied(f"{key} cannot be read: {error}", failure) from error
            raise failure from error

    def get(self, url: str, start: int, length: int) -> requests.Response:
        wanted = f"{start}" if start < 0 else f"{start}-{start + length - 1}"
        headers = {"Range": f"bytes={wanted}", **AS_STORED}
        return self.session.get(url, headers=headers, stream=True, timeout=TIMEOUT)

    def size(self, url: str, refusal: requests.Response) -> int:
        if stated := re.fullmatch(r"bytes \*/(\d+)", refusal.headers.get("Content-Range", "")):
            return int(stated[1])
        with self.session.get(url, headers=AS_STORED, stream=True, timeout=TIMEOUT) as whole:
            if whole.status_code != 200:
                raise BadAnswer(f"the server answered HTTP 416, and then HTTP {whole.status_code}")
            return span_sent(whole)[1]  # its body is never read


ByteSource = Folder | Server


@contextmanager
def open_source(root: Path, scan: ScanExperiment, volume: str) -> Iterator[ByteSource]:
    path = f"{volume}/{scan.array}".rstrip("/")
    if scan.is_remote:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RECONNECTS))
            yield Server(session, f"{scan.location.rstrip('/')}/{quote(path)}")
    else:
        yield Folder(root / scan.location, path)


class BadAnswer(Exception):
    """The server answered, but not with the bytes asked for."""


class Refusal(BadAnswer):
    """With one of the `DENIALS`."""


def body_of(response: requests.Response, start: int, length: int) -> bytes | None:
    status = response.status_code
    if status in (404, 410):
        response.raw.drain_conn()  # keeps the connection for the next request
        return None
    if status not in (200, 206):
        raise (Refusal if status in DENIALS else BadAnswer)(f"the server answered HTTP {status}")
    if response.headers.get("Content-Type", "").startswith("text/html"):
        raise BadAnswer("the server sent a web page, such as a login form")
    sent, size = span_sent(response)
    if sent != span(start, length, size):
        raise BadAnswer("the server does not honour Range requests")
    if len(response.content) != len(sent):
        raise BadAnswer("the answer was cut short")
    return response.content


def span_sent(response: requests.Response) -> tuple[range, int]:
    """The bytes that the headers announce, and the size of the file."""
    headers = response.headers
    if response.status_code == 200 and (whole := headers.get("Content-Length", "")).isdecimal():
        return range(int(whole)), int(whole)
    if part := re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", headers.get("Content-Range", "")):
        first, last, size = map(int, part.groups())
        return range(first, last + 1), size
    raise BadAnswer("the server does not honour Range requests")


def span(start: int, length: int, size: int) -> range:
    """The part of a file of this size that a request covers."""
    return range(size)[start:][:length]


def cause_of(error: BaseException) -> str:
    """The innermost error says it plainly: "Connection refused", "timed out"."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error) or type(error).__name__
