"""Synthetic volumes, a server for them on loopback, and the shipped study pointed at either."""

import json
import re
import threading
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from urllib.parse import unquote, urlsplit

import google_crc32c
import numpy as np
from prereg.spec.kinds.scan import ScanExperiment
from ruamel.yaml import YAML
from support import PROJECT

STUDIES = PROJECT / "prereg" / "studies"
BYTES = {"name": "bytes", "configuration": {"endian": "little"}}


@cache
def shipped():
    return YAML(typ="safe", pure=True).load(STUDIES / "scan" / "prereg" / "v1.yaml")


def registration(location, volumes, **changes):
    """The only way in which tests get the shipped study: never with its real address."""
    assert urlsplit(location).hostname in (None, "127.0.0.1")
    study = deepcopy(shipped())
    study["experiments"]["resample"] |= {"location": location, "volumes": volumes, **changes}
    return study


def experiment(location=".", volumes=("v",), **changes):
    study = registration(location, list(volumes), **changes)
    return ScanExperiment.model_validate(study["experiments"]["resample"])


def voxels(shape, seed=0, top=200):
    """Synthetic noise whose contrast varies with place, and a little saturation."""
    rng = np.random.default_rng(seed)
    contrast = rng.uniform(0.05, 1, (shape[0], 1, 1)) * rng.uniform(0.5, 1, (1, shape[1], 1))
    values = (1 + rng.random(shape) * contrast * top).astype(np.uint8)
    values[rng.random(shape) < 0.01] = 255
    values[rng.random(shape) < 0.12] = 0
    return values


def write_volume(folder, values, shard=8, chunk=4, codecs=(BYTES,), encode=bytes):
    """Written from the Zarr v3 specification, far faster than zarr does; empty chunks absent."""
    sharding = {
        "chunk_shape": [chunk] * 3,
        "codecs": list(codecs),
        "index_codecs": [BYTES, {"name": "crc32c"}],
    }
    metadata = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": values.shape,
        "data_type": "uint8",
        "fill_value": 0,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [shard] * 3}},
        "chunk_key_encoding": {"name": "default"},
        "codecs": [{"name": "sharding_indexed", "configuration": sharding}],
    }
    (folder / "0").mkdir(parents=True, exist_ok=True)
    (folder / "0" / "zarr.json").write_text(json.dumps(metadata))
    padded = np.pad(values, [(0, -side % shard) for side in values.shape])
    for at, block in blocks(padded, shard):
        if block.any():
            path = folder.joinpath("0", "c", *map(str, at))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(shard_bytes(block, chunk, encode))


def blocks(values, side):
    for at in product(*(range(n // side) for n in values.shape)):
        yield at, values[tuple(slice(i * side, (i + 1) * side) for i in at)]


def shard_bytes(values, chunk, encode):
    body, entries = b"", []
    for _, block in blocks(values, chunk):
        content = encode(block.tobytes()) if block.any() else b""
        entries += [len(body), len(content)] if content else [2**64 - 1] * 2
        body += content
    index = np.array(entries, "<u8").tobytes()
    return body + index + google_crc32c.value(index).to_bytes(4, "little")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, wanted = unquote(self.path)[1:], self.headers["Range"]
        self.server.requests.append((path, wanted))
        self.server.connections.add(self.client_address)
        file = self.server.folder / path
        self.content = file.read_bytes() if file.is_file() else None
        if self.server.fault and self.server.when(path, wanted):
            self.close_connection = True
            return self.server.fault(self)
        if self.content is None:
            return self.answer(404)
        return self.answer_range() if wanted else self.answer(200, self.content)

    def answer_range(self, shift=0, cut=0):
        first, last = re.fullmatch(r"bytes=(\d*)-(\d+)", self.headers["Range"]).groups()
        size = len(self.content)
        start, stop = (int(first), int(last) + 1) if first else (max(0, size - int(last)), size)
        start, stop = start + shift, min(stop, size)
        if start >= size:
            return self.answer(416)
        where = {"Content-Range": f"bytes {start}-{stop - 1}/{size}"}
        return self.answer(206, self.content[start:stop], where, cut)

    def answer(self, status, body=b"", headers=None, cut=0):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) - cut])

    def log_message(self, *arguments):
        pass


@contextmanager
def serve(folder):
    """`fault(handler)` answers in its place the requests for which `when(path, range)` holds."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.requests, server.connections = folder, [], set()
        server.fault, server.when = None, lambda path, wanted: "/c/" in path
        server.handle_error = lambda *arguments: None  # a client may hang up on a bad answer
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
