"""Timestamps from an authority that runs on loopback, made of `openssl ts`."""

import shutil
import socket
import ssl
import subprocess
import sys
import threading
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prereg.guard.locks.timestamps import BadToken, attested_time
from trial import addendum, events

CONFIG = """\
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical, CA:true
[leaf]
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
"""


class Authority(HTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}/tsa"
        (folder / "config").write_text(CONFIG)
        for name in "root", "stranger":
            self.certificate(name, "-extensions root")
        self.certificate("middle", "-extensions root -CA root.pem -CAkey root.key")
        self.certificate("tsa", "-extensions leaf -CA middle.pem -CAkey middle.key")

    def openssl(self, command):
        arguments = ["openssl", *command.split()]
        return subprocess.run(arguments, cwd=self.folder, capture_output=True, check=True).stdout

    def certificate(self, name, options):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        self.openssl(f"req -x509 -config config {key} -subj /CN={name} -out {name}.pem {options}")

    def pem(self, name):
        return (self.folder / f"{name}.pem").read_bytes()

    def sign(self, query, chain=("middle", "root")):
        (self.folder / "query").write_bytes(query)
        (self.folder / "chain").write_bytes(b"".join(map(self.pem, chain)))
        return self.openssl("ts -reply -config config -queryfile query -chain chain")

    def token(self, data, digest="sha256", **options):
        (self.folder / "data").write_bytes(data)
        return self.sign(self.openssl(f"ts -query -data data -{digest} -cert"), **options)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        status, body = self.server.reply(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl program, which plays the timestamp authority")
    with Authority(tmp_path_factory.mktemp("authority")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def authority(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    server.asked, server.reply = [], lambda query: (200, server.sign(query))
    return server


def tag_object(repo):
    return subprocess.check_output(["git", "cat-file", "tag", "prereg-v1"], cwd=repo.path)


def test_a_reviewer_checks_the_token_offline(trial, authority, tmp_path):
    repo = trial("locked")
    secret = authority.url.replace("//", "//ada:s%40cret@") + "?key=hidden"
    assert "cret" not in repo.prereg("timestamp", "--authority", secret).text
    assert authority.asked == [("/tsa?key=hidden", f"Basic {b64encode(b'ada:s@cret').decode()}")]
    (event,) = events(repo, "timestamp")
    assert event["authority"] == authority.url

    shutil.copy(repo.path / next(iter(event["files"])), authority.folder / "stored")
    (authority.folder / "tag").write_bytes(tag_object(repo))
    assert b"OK" in authority.openssl("ts -verify -in stored -data tag -CAfile root.pem")

    repo.commit()
    clone = repo.clone(tmp_path / "review")
    assert "give --root" in clone.prereg("verify").out
    report = clone.prereg("verify", "--root", authority.folder / "root.pem", "--json").json
    time = datetime.fromisoformat(report["locks"][0]["witnesses"][-1].split()[-1])
    assert abs(datetime.now(UTC) - time) < timedelta(minutes=10)
    wrong = clone.prereg("verify", "--root", authority.folder / "stranger.pem", expect=1)
    assert "does not hold" in wrong.out
    assert "PEM or DER" in clone.prereg("verify", "--root", "protocol.md", expect=2).err
    assert len(authority.asked) == 1


def test_the_tag_is_the_highest_unless_it_is_named(trial, authority):
    repo = trial("draft")
    options = "--authority", authority.url
    assert "prereg lock" in repo.prereg("timestamp", *options, expect=1).err
    repo.prereg("lock", "--yes")
    repo.write("prereg/v2.yaml", addendum(2))
    repo.prereg("lock", "--yes")
    repo.prereg("timestamp", *options)
    repo.prereg("timestamp", "prereg-v1", *options)
    repo.prereg("timestamp", "prereg-v3", *options, expect=2)
    stamped = [event["stamped"] for event in events(repo, "timestamp")]
    assert stamped == repo.git("rev-parse", "prereg-v2", "prereg-v1").split()


@pytest.mark.parametrize("chain", [("middle",), ("middle", "root"), ("root", "middle")])
def test_a_token_holds_for_its_tag_and_root_alone(authority, chain):
    token, root = authority.token(b"a tag", chain=chain), authority.pem("root")
    der = ssl.PEM_cert_to_DER_cert(root.decode())
    roots = [root, der, root.replace(b"\n", b"\r\n"), authority.pem("stranger") + root]
    assert len({attested_time(token, b"a tag", each) for each in roots}) == 1
    with pytest.raises(BadToken):
        attested_time(token, b"another tag", root)
    with pytest.raises(BadToken):
        attested_time(token, b"a tag", authority.pem("stranger"))


def test_a_damaged_token_never_attests_another_time(authority):
    token, root = authority.token(b"a tag"), authority.pem("root")
    time = attested_time(token, b"a tag", root)

    @given(st.integers(0, len(token) - 1), st.integers(1, 255))
    def holds_or_is_bad(at, mask):
        damaged = token[:at] + bytes([token[at] ^ mask]) + token[at + 1 :]
        with pytest.raises(BadToken):
            attested_time(token[:at], b"a tag", root)
        with suppress(BadToken):
            assert attested_time(damaged, b"a tag", root) == time

    holds_or_is_bad()
    backdated = token.replace(time[:10].replace("-", "").encode(), b"20010101", 1)
    with pytest.raises(BadToken):
        attested_time(backdated, b"a tag", root)


def test_a_bad_reply_leaves_nothing_on_record(trial, authority):
    repo = trial("locked")
    replies = [
        (200, b"", "not an RFC 3161 reply"),
        (200, b"<html>Sign in</html>", "not an RFC 3161 reply"),
        (200, authority.token(b"another tag"), "something other than this tag"),
        (200, authority.token(tag_object(repo)), "answers another request"),
        (200, authority.token(b"a tag", "sha512"), "did not grant it"),
        (503, b"", "Service Unavailable"),
        (302, b"", "gave no timestamp"),
    ]
    for status, body, message in replies:
        authority.reply = lambda _, reply=(status, body): reply
        assert message in repo.prereg("timestamp", "--authority", authority.url, expect=2).err
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "try again later" in repo.prereg("timestamp", "--authority", down, expect=2).err
    for url in "127.0.0.1", "file:protocol.md", "http://127.0.0.1:port":
        assert "http or https" in repo.prereg("timestamp", "--authority", url, expect=2).err
    assert not (repo.path / "results").exists()


def test_the_missing_extra_is_named(trial, authority, monkeypatch):
    monkeypatch.setitem(sys.modules, "rfc3161_client", None)
    for name in (
        "prereg.guard.locks.timestamps",
        "prereg.workflow.timestamp",
        "prereg.commands.timestamp",
    ):
        monkeypatch.delitem(sys.modules, name, raising=False)
    ran = trial("locked").prereg("timestamp", "--authority", authority.url, expect=2)
    assert "pip install 'rfc3161-client" in ran.err
